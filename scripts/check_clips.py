from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.check import check_clips
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        check_clips(settings, BENCHMARKS[snakemake.params.target], snakemake.input.shards)
