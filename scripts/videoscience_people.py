from typing import Any

from worldgauge.benchmarks.videoscience.people import write_people
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        write_people(settings, snakemake.params.generators)
