from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.report.tables import read_exhibit_inputs, write_table
from worldgauge.workflow.job import job, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        benchmark, name = BENCHMARKS[snakemake.params.target], snakemake.wildcards.table
        files = {kind: paths(files) for kind, files in snakemake.input.items()}
        inputs = read_exhibit_inputs(benchmark, name, files, settings.layout())
        write_table(benchmark, name, inputs, paths(snakemake.output.forms))
