from typing import Any

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.judge.runner import JudgeResources
from worldgauge.stages.judging import judge_generator
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        judge_generator(
            settings,
            BENCHMARKS[snakemake.wildcards.target],
            path(snakemake.input.clips),
            JudgeFolder(path(snakemake.output.folder)),
            paths(snakemake.input.features),
            JudgeResources(snakemake.threads, snakemake.wildcards.role, paths(snakemake.input.weights)),
        )
