"""Leaderboard columns in the paper's percentages, which for ratings are not a scorecard's S / 5."""

from functools import partial

from worldgauge.benchmarks.worldreasonbench.metrics import METRICS, SCHEME
from worldgauge.io.documents import as_row
from worldgauge.io.rows import Row
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.importing import METRIC_LIST, raw_value, stated_values
from worldgauge.scoring.metrics import Metric
from worldgauge.scoring.result_formats import Found

_NAMES = {name: (f"{name}_pct",) for name in METRICS} | {"pointwise_score": ("pointwise_score_pct", "S(v)")}
PERCENT_COLUMNS = [column for columns in _NAMES.values() for column in columns]


def leaderboard_values(row: Row) -> dict[str, float]:
    """Raw values. A percentage is told by its column's name or its own sign, never by its size."""
    return stated_values(SCHEME, partial(_value, row))


def note_scale(summary: Evaluation, found: Found) -> None:
    """In a table of metric ids, a published percentage passes for S / 5."""
    lists = [str(file.path) for file in found.get(METRIC_LIST, []) if not file.rows[0].has("raw_score")]
    source = summary.imported.get("pointwise_score")
    if source in lists:
        rating = summary.totals["pointwise_score"].value
        summary.remark(
            f"pointwise_score in {source} is read as S / 5, so S is {rating:.2f}, and {25 * (rating - 1):.1f}% on the "
            "paper's scale. To enter a percentage from the paper, use a table of Model and pointwise_score_pct."
        )


def _value(row: Row, metric: Metric) -> float | None:
    column = next((name for name in _NAMES[metric.id] if row.text(name)), None)
    if column is None and not row.text(metric.id).endswith("%"):
        return raw_value(row, metric)
    column = column or metric.id
    cell = as_row({column: row.text(column).removesuffix("%")}, row.where)
    if metric.group == "pointwise":
        percent = cell.number(column, low=0, high=100)
        return None if percent is None else metric.low + percent / 100 * (metric.high - metric.low)
    percent = cell.number(column, low=100 * metric.low, high=100 * metric.high)
    return None if percent is None else percent / 100
