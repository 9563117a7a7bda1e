from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.leaderboard.model_scores import ModelFiles, write_model_scores
from worldgauge.leaderboard.writing import LeaderboardFiles, require_all_scored, write_leaderboard
from worldgauge.scoring.entries import read_entries
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        entries = read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples))
        if snakemake.params.strict:
            require_all_scored(entries)
        metric_set, output = BENCHMARKS[snakemake.wildcards.target].metric_set, snakemake.output
        ranked = [entry for entry in entries if entry.name in snakemake.params.ranked]

        for_reading = paths([output.markdown, output.latex])
        files = LeaderboardFiles(path(output.csv), for_reading, path(output.comparisons), path(output.summary))
        write_leaderboard(metric_set, ranked, files)
        model_files = ModelFiles(
            *paths([output.models, output.model_comparisons, output.model_summary, output.step_comparisons])
        )
        write_model_scores(metric_set, ranked, settings.layout(), model_files)
