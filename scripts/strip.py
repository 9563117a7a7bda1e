from typing import Any

from worldgauge.leaderboard.plotting import save_figure
from worldgauge.report.strip_figure import strip_figure
from worldgauge.report.strip_frames import strip_of
from worldgauge.workflow.job import job, paths
from worldgauge.workflow.report_inputs import results_by_benchmark

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        [results] = results_by_benchmark(snakemake, settings)
        figure = strip_figure(strip_of(results, settings), settings.figures)
        save_figure(figure, settings.figures, paths(snakemake.output))
