from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.views import ExhibitInputs
from worldgauge.display.standings import Standings, read_entries
from worldgauge.reporting.exhibits import write_figure
from worldgauge.workflow.job import job, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        benchmark = BENCHMARKS[snakemake.params.target]
        entries = read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples))
        inputs = ExhibitInputs(
            Standings(benchmark.scheme, entries), paths(snakemake.input.clips), paths(snakemake.input.features)
        )
        write_figure(benchmark, snakemake.wildcards.figure, inputs, paths(snakemake.output.forms))
