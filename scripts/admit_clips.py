from typing import Any

from worldgauge.stages.check import admit_clips
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        admit_clips(path(snakemake.input.report), snakemake.params.strict, path(snakemake.output.summary))
