"""Scores as data frames."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Results:
    """Values are on the scales of the leaderboards. What is unscored has no row."""

    path: Path
    """The results folder or the bundle."""
    scores: "pd.DataFrame"
    """One row per generator and metric: benchmark, generator, model, step, seed, metric, value, low, high, n."""
    items: "pd.DataFrame"
    """One row per clip or question and metric: benchmark, generator, model, step, seed, item, category, question,
    question_type, difficulty, metric, value. A question's metric is `question_correct`."""


def load(path: str | os.PathLike[str] = "results") -> Results:
    """Reads a results folder or a bundle. Raises UserError if it is neither, or is damaged."""
    from worldgauge.api.frames import results_of
    from worldgauge.api.sources import entries_in

    return results_of(Path(path), entries_in(Path(path)))
