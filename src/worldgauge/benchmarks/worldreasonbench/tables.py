"""WorldReasonBench's tables, by file name."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from worldgauge.benchmarks.worldreasonbench.categories import CATEGORIES
from worldgauge.benchmarks.worldreasonbench.diagnostics import grouped
from worldgauge.benchmarks.worldreasonbench.elo import NO_INTERVAL, PUBLISHED_GAP
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.io.outputs import read_csv
from worldgauge.leaderboard.ranking import Standings
from worldgauge.leaderboard.score_table import metric_table, score_frame, score_table
from worldgauge.leaderboard.table import LEGEND, Column, Table, numbers_in
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import UnitTable
from worldgauge.scoring.checkpoints import interval_within
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric


def _score_pr_table(standings: Standings) -> Table:
    rows = _stated_by_category(standings.runs, "score_pr")
    for run in [run for run in standings.runs if "by_category" not in run.card.details]:
        for category, samples in grouped(run.samples, lambda sample: sample.labels.get("category", "")).items():
            rows.append((run.name, category, UnitTable.of(METRICS, samples).overall()["score_pr"]))
    title = "WorldReasonBench: Score PR (%) by category"
    return _category_table(standings, title, METRICS["score_pr"], rows, lambda score: 100 * score)


def _pointwise_table(standings: Standings) -> Table:
    rows = [
        (run.name, sample.labels.get("category"), sample.values["pointwise_score"])
        for run in standings.runs
        for sample in run.samples
        if "pointwise_score" in sample.values
    ]
    rows += _stated_by_category(standings.published, "pointwise_score")
    title = "WorldReasonBench: point-wise score as (S - 1) / 4 (%), as in the paper; scorecards have S / 5"
    return _category_table(standings, title, METRICS["pointwise_score"], rows, lambda score: 100 * (score - 1) / 4)


def _stated_by_category(runs: Sequence[Entry], metric: str) -> list[tuple[str, Any, Any]]:
    return [(run.name, row["category"], row[metric]) for run in runs for row in run.card.details.get("by_category", [])]


def _category_table(
    standings: Standings, title: str, metric: Metric, rows: Sequence[tuple[str, Any, Any]], scaled: Callable[[Any], Any]
) -> Table:
    """From (generator, category, value): each generator's overall score, then its mean in each category."""
    values = pd.DataFrame(rows, columns=["generator", "category", "value"]).astype({"value": float})
    means = values.groupby(["generator", "category"])["value"].mean().unstack()
    categories = [*CATEGORIES, *sorted(set(means.columns) - {*CATEGORIES, ""})]
    overall = score_frame(standings, [metric])
    cells = pd.concat([overall, means.reindex(index=overall.index, columns=categories)], axis="columns")

    def interval_of(entry: Entry, key: str) -> list[float] | None:
        if key == metric.id:
            bounds: Sequence[float] | None = entry.interval(metric)
        else:
            bounds = interval_within(standings.scheme, entry, metric, "category", key)
        return [scaled(bound) for bound in bounds] if bounds else None

    columns = [Column("Overall", metric=metric.id), *map(Column, categories)]
    return score_table(standings, title, scaled(cells), columns, interval_of=interval_of)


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
