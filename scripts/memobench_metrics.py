from typing import Any

from worldgauge.benchmarks.memobench.group_table import write_group
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        write_group(settings, snakemake.params.group, snakemake.input.shards, snakemake.input.features)
