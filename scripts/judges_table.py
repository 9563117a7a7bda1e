from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.report.tables_folder import write_judges_table
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        figures, folder = path(snakemake.input.figures), path(snakemake.output.csv[0]).parent
        write_judges_table(BENCHMARKS[snakemake.params.target], figures, settings.layout(), folder)
