"""People's ratings as a table."""

from pathlib import Path

import pandas as pd

from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
from worldgauge.io.outputs import read_csv
from worldgauge.leaderboard.score_table import column_of
from worldgauge.leaderboard.table import LEGEND, Table, span_of
from worldgauge.notes import Note


def people_table(means_file: Path) -> Table:
    ratings = pd.DataFrame(read_csv(means_file)).astype({"mean": float, "n": int})
    means = ratings.pivot(index="generator", columns="dimension", values="mean")
    cells = means[[dimension.key for dimension in DIMENSIONS]]
    columns = [column_of(dimension.metric) for dimension in DIMENSIONS]
    count = Note(f"Each mean rests on {span_of(ratings['n'].tolist())} ratings.", "legend")
    return Table("VideoScience-Bench: people's mean ratings", cells, columns, [LEGEND, count])
