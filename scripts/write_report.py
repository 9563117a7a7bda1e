from typing import Any

from worldgauge.display.entries import read_entries
from worldgauge.reporting.page.index import write_index
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        write_index(
            read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples)),
            comparison_files=dict(zip(snakemake.params.scored, paths(snakemake.input.comparisons), strict=True)),
            rating_files=dict(zip(snakemake.params.rated, paths(snakemake.input.ratings), strict=True)),
            agreement_files=dict(zip(snakemake.params.rated, paths(snakemake.input.agreements), strict=True)),
            output=path(snakemake.output.index),
        )
