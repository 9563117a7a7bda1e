"""The metric values in one row of a per-clip file, whether the reference wrote it or we did."""

from worldgauge.benchmarks.memobench.metrics import METRICS
from worldgauge.inputs.rows import Row


def clip_values(row: Row) -> dict[str, float]:
    values = {}
    for metric in METRICS.values():
        if metric.parts:
            continue
        # Older files hold some scores on other scales; where a `_pct` column exists, it decides.
        value = row.number(f"{metric.column}_pct", metric.column, low=metric.low, high=metric.high)
        if value is not None:
            values[metric.id] = value
    return values
