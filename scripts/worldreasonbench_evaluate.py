from typing import Any

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.worldreasonbench.evaluate import evaluate
from worldgauge.workflow.job import job_without_settings, path

snakemake: Any

if __name__ == "__main__":
    with job_without_settings(snakemake):
        outputs = {name: path(file) for name, file in snakemake.output.items()}
        evaluate(
            snakemake.params.protocols,
            path(snakemake.input.clips),
            path(snakemake.input.check),
            JudgeFolder(path(snakemake.input.judge)),
            outputs,
        )
