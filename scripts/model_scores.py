from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.leaderboard.files import ModelFiles, write_model_scores
from worldgauge.scoring.entries import read_entries
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        entries = read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples))
        files = ModelFiles(
            path(snakemake.output.scores), path(snakemake.output.comparisons), path(snakemake.output.summary)
        )
        write_model_scores(BENCHMARKS[snakemake.wildcards.target].metric_set, entries, settings.layout(), files)
