from typing import Any

from worldgauge.report.bundle import write_bundle
from worldgauge.workflow.job import job, path
from worldgauge.workflow.report_inputs import results_by_benchmark

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        write_bundle(results_by_benchmark(snakemake, settings), settings, path(snakemake.output.bundle))
