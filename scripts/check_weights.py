from typing import Any

from worldgauge.stages.weight_files import check_weights
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        check_weights(settings, snakemake.wildcards.target, snakemake.params.uses_conda, path(snakemake.output.listing))
