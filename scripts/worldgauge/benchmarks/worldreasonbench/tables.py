"""WorldReasonBench's tables, by file name."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from worldgauge.benchmarks.worldreasonbench.categories import CATEGORIES
from worldgauge.benchmarks.worldreasonbench.elo import NO_INTERVAL, PUBLISHED_GAP
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.display.score_table import metric_table, score_frame, score_table
from worldgauge.display.standings import Standings
from worldgauge.display.table import LEGEND, Column, Table, numbers_in
from worldgauge.notes import Note
from worldgauge.outputs import read_csv


def _score_pr_table(standings: Standings) -> Table:
    rows = [
        (entry.name, row["category"], row["score_pr"])
        for entry in standings.entries
        for row in entry.card.details.get("by_category", [])
    ]
    scores = _by_category(standings, "score_pr", rows)
    return _category_table(standings, "WorldReasonBench: Score PR (%) by category", 100 * scores)


def _pointwise_table(standings: Standings) -> Table:
    rows = [
        (entry.name, sample.labels.get("category"), sample.values["pointwise_score"])
        for entry in standings.entries
        for sample in entry.samples
        if "pointwise_score" in sample.values
    ]
    scores = _by_category(standings, "pointwise_score", rows)
    title = "WorldReasonBench: point-wise score as (S - 1) / 4 (%), as in the paper; scorecards have S / 5"
    return _category_table(standings, title, 100 * (scores - 1) / 4)


def _by_category(standings: Standings, metric: str, rows: Sequence[tuple[str, Any, Any]]) -> pd.DataFrame:
    """From (generator, category, value): each generator's overall score, then its mean in each category."""
    values = pd.DataFrame(rows, columns=["generator", "category", "value"]).astype({"value": float})
    means = values.groupby(["generator", "category"])["value"].mean().unstack()
    others = sorted(set(means.columns) - {*CATEGORIES, ""})
    overall = score_frame(standings, [METRICS[metric]])
    return pd.concat([overall, means.reindex(index=overall.index, columns=[*CATEGORIES, *others])], axis="columns")


def _category_table(standings: Standings, title: str, cells: pd.DataFrame) -> Table:
    return score_table(standings, title, cells, [Column(label) for label in ["Overall", *cells.columns[1:]]])


def _diagnostics_table(standings: Standings) -> Table:
    metrics = [metric for metric in METRICS.values() if metric.group == "qa"]
    return metric_table(standings, "WorldReasonBench: QA diagnostics", metrics)


def people_table(elo_file: Path) -> Table:
    ratings = pd.DataFrame(read_csv(elo_file)).set_index("generator")
    columns = {
        "elo": Column("Elo", 0),
        "low": Column.unmarked("95% low"),
        "high": Column.unmarked("95% high"),
        "pairs": Column.unmarked("Pairs"),
        "elo_davidson": Column("Davidson Elo", 0),
        "davidson_low": Column.unmarked("Davidson 95% low"),
        "davidson_high": Column.unmarked("Davidson 95% high"),
    }
    notes = [LEGEND, Note(PUBLISHED_GAP), *(Note(f"Note: {note}.") for note in ratings["note"].unique() if note)]
    cells = numbers_in(ratings[list(columns)])
    if cells.isna().any(axis=None):
        notes.append(Note(NO_INTERVAL))
    return Table("WorldRewardBench: people's Elo ratings", cells, list(columns.values()), notes)


TABLES: dict[str, Callable[[Standings], Table]] = {
    "worldreasonbench": _score_pr_table,
    "worldreasonbench_pointwise": _pointwise_table,
    "worldreasonbench_diagnostics": _diagnostics_table,
}
