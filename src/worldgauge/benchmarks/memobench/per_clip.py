"""The metric values in one row of a per-clip file, whether the reference wrote it or we did."""

from worldgauge.benchmarks.memobench.groups.vqa import DIMENSIONS
from worldgauge.benchmarks.memobench.metrics import METRICS
from worldgauge.io.rows import Row

# Per clip these run from 0 to 1, though the leaderboard shows them from 0 to 100.
SHARE_COLUMNS = {"object_revisit_score": "ors"} | {metric: dimension for dimension, metric in DIMENSIONS.items()}


def clip_values(row: Row) -> dict[str, float]:
    values = {}
    for metric in METRICS.values():
        if metric.id in SHARE_COLUMNS:
            share = row.number(SHARE_COLUMNS[metric.id], low=0, high=1)
            value = None if share is None else round(share * 100, 8)
        elif metric.parts:
            continue
        else:
            # Older files hold some scores on other scales; where a `_pct` column exists, it decides.
            column = f"{metric.column}_pct" if row.has(f"{metric.column}_pct") else metric.column
            value = row.number(column, low=metric.low, high=metric.high)
        if value is not None:
            values[metric.id] = value
    return values
