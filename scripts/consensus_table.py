from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.display.standings import Standings, read_entries
from worldgauge.reporting.consensus import consensus_table
from worldgauge.workflow.job import job, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        entries = read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples))
        benchmarks = [Standings(BENCHMARKS[target].scheme, entries) for target in snakemake.params.targets]
        consensus_table(benchmarks).write(paths(snakemake.output.forms), label="consensus")
