from typing import Any

from worldgauge.reporting.page.report import write_report
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        write_report(settings, snakemake.params.ranked, dict(snakemake.input.items()))
