from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.reporting.exhibits import read_exhibit_inputs, write_figure
from worldgauge.workflow.job import job, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        benchmark = BENCHMARKS[snakemake.params.target]
        inputs = read_exhibit_inputs(benchmark, {name: paths(files) for name, files in snakemake.input.items()})
        write_figure(benchmark, snakemake.wildcards.figure, inputs, paths(snakemake.output.forms))
