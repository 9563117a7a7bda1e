from typing import Any

from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.benchmarks.worldreasonbench.data import ReasonCase
from worldgauge.benchmarks.worldreasonbench.judge_figures import write_judge_figures
from worldgauge.benchmarks.worldreasonbench.judge_verdicts import JudgeVerdicts
from worldgauge.io.records import read_record
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        own = read_generator_clips(path(snakemake.input.clips), ReasonCase)
        files = zip(snakemake.params.names, paths(snakemake.input.verdicts), strict=True)
        verdicts = {name: read_record(file, JudgeVerdicts) for name, file in files}
        write_judge_figures(settings, own, verdicts, path(snakemake.output.figures), path(snakemake.output.summary))
