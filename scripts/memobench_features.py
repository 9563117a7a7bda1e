from typing import Any

from worldgauge.benchmarks.memobench.extraction import extract_shard
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        extract_shard(
            settings,
            snakemake.wildcards.backbone,
            paths(snakemake.input.shards),
            paths(snakemake.input.weights),
            path(snakemake.output.features),
            snakemake.threads,
        )
