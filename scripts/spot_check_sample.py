from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.spot_check import SampleFiles, draw_sample
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        files = SampleFiles(path(snakemake.output.key), path(snakemake.output.videos), path(snakemake.output.summary))
        benchmark = BENCHMARKS[snakemake.wildcards.target]
        draw_sample(settings, benchmark, paths(snakemake.input.clips), files, snakemake.threads)
