from typing import Any

from worldgauge.reporting.tables import write_tables
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        write_tables(settings, snakemake.params.ranked, snakemake.input.shards, snakemake.input.features)
