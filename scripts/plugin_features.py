from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.plugins.measuring import measure_shard
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        measure_shard(
            settings,
            BENCHMARKS[snakemake.wildcards.target],
            paths(snakemake.input.shards),
            path(snakemake.output.features),
        )
