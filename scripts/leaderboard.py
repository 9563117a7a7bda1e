from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.leaderboard.files import LeaderboardFiles, write_leaderboard
from worldgauge.scoring.entries import read_entries
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        entries = read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples))
        files = LeaderboardFiles(
            csv=path(snakemake.output.csv),
            for_reading=paths([snakemake.output.markdown, snakemake.output.latex]),
            comparisons=path(snakemake.output.comparisons),
            summary=path(snakemake.output.summary),
        )
        write_leaderboard(
            BENCHMARKS[snakemake.wildcards.target], entries, snakemake.params.ranked, snakemake.params.strict, files
        )
