from typing import Any

from worldgauge.benchmarks.memobench.vqa_tables import write_vqa_tables
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        write_vqa_tables(settings.layout("memobench"), snakemake.params.generators)
