from typing import Any

from worldgauge.report.hidden_paths import hider_for
from worldgauge.report.html.index import IndexInputs, write_index
from worldgauge.scoring.entries import read_entries
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        inputs = IndexInputs(
            read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples)),
            comparisons=dict(zip(snakemake.params.scored, paths(snakemake.input.comparisons), strict=True)),
            ratings=dict(zip(snakemake.params.rated, paths(snakemake.input.ratings), strict=True)),
            agreements=dict(zip(snakemake.params.rated, paths(snakemake.input.agreements), strict=True)),
            figures=paths(snakemake.input.figures),
        )
        write_index(
            inputs, settings.layout(), hider_for(settings), path(snakemake.output.index), path(snakemake.output.figures)
        )
