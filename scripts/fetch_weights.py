from typing import Any

from worldgauge.stages.weight_files import fetch_weights
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        fetch_weights(settings, snakemake.wildcards.target, snakemake.wildcards.name, path(snakemake.output.weights))
