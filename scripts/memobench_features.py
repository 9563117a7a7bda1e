from pathlib import Path
from typing import Any

from worldgauge.benchmarks.memobench.extraction import extract_shard
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        output = Path(snakemake.output[0])
        extract_shard(settings, snakemake.wildcards.backbone, snakemake.input.shards, output, snakemake.threads)
