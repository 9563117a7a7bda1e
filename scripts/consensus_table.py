from typing import Any

from worldgauge.report.consensus import write_consensus
from worldgauge.scoring.entries import read_entries
from worldgauge.workflow.job import job, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        entries = read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples))
        write_consensus(snakemake.params.targets, entries, settings.layout(), paths(snakemake.output.forms))
