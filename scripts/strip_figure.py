from typing import Any

from worldgauge.io.records import read_record
from worldgauge.leaderboard.plotting import save_figure
from worldgauge.report.strip_figure import strip_figure
from worldgauge.report.strip_frames import Strip
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        strip = read_record(path(snakemake.input.frames), Strip)
        save_figure(strip_figure(strip, settings.figures), settings.figures, paths(snakemake.output))
