from typing import Any

from worldgauge.stages.check import enforce_check
from worldgauge.workflow.job import job_without_settings, path

snakemake: Any

if __name__ == "__main__":
    with job_without_settings(snakemake):
        enforce_check(path(snakemake.input.report), snakemake.params.strict, path(snakemake.output.summary))
