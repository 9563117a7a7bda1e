from typing import Any

from worldgauge.benchmarks.memobench.controls import make_controls
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        make_controls(
            settings, path(snakemake.input.shard), path(snakemake.output.shard), path(snakemake.output.videos)
        )
