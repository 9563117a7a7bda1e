from typing import Any

from worldgauge.report.html.pages import write_report
from worldgauge.workflow.job import job, path, paths
from worldgauge.workflow.report_inputs import results_by_benchmark

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        folder = path(snakemake.output.index).parent
        write_report(results_by_benchmark(snakemake, settings), paths(snakemake.input.figures), settings, folder)
