from typing import Any

from worldgauge.stages.check import admit_clips
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        admit_clips(settings.layout(snakemake.wildcards.target), snakemake.params.strict)
