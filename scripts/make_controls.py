from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.control_clips import make_controls
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        make_controls(
            settings,
            BENCHMARKS[snakemake.wildcards.target],
            path(snakemake.input.shard),
            path(snakemake.output.shard),
            path(snakemake.output.videos),
        )
