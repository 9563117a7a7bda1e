from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.probing import probe_shard
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        probe_shard(
            settings,
            BENCHMARKS[snakemake.wildcards.target],
            snakemake.wildcards.shard,
            path(snakemake.output.shard),
            snakemake.threads,
        )
