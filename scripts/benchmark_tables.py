from typing import Any

from worldgauge.report.tables_folder import write_benchmark_tables
from worldgauge.workflow.job import WarningsAtTheEnd, job, log, path
from worldgauge.workflow.report_inputs import results_by_benchmark

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        log.addHandler(WarningsAtTheEnd(settings.run_state()))
        [results] = results_by_benchmark(snakemake, settings)
        write_benchmark_tables(results, settings.layout(), path(snakemake.output.csv[0]).parent)
