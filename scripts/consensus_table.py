from typing import Any

from worldgauge.display.entries import read_entries
from worldgauge.reporting.consensus import write_consensus
from worldgauge.workflow.job import job, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        entries = read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples))
        write_consensus(snakemake.params.targets, entries, settings.layout(), paths(snakemake.output.forms))
