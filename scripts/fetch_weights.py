from typing import Any

from worldgauge.stages.weights import fetch_weights
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        fetch_weights(settings, snakemake.wildcards.target, snakemake.wildcards.name)
