from typing import Any

from worldgauge.report.tables_folder import write_consensus_and_contents
from worldgauge.workflow.job import job, path
from worldgauge.workflow.report_inputs import results_by_benchmark

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        folder = path(snakemake.output.contents).parent
        write_consensus_and_contents(results_by_benchmark(snakemake, settings), settings.layout(), folder)
