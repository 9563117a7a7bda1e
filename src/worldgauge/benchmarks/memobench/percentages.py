"""The reference's ways of rounding a score and turning it into a percentage."""

import numpy as np

from worldgauge.benchmarks.memobench.group import Columns


def percent(raw: float, top: float = 1.0) -> float:
    """NumPy's rounding, as in pandas: Python's `round` differs on about 3% of values."""
    return float(np.round(np.clip(raw / top * 100, 0, 100), 1))


def with_percent(name: str, raw: float, top: float = 1.0) -> dict[str, float]:
    rounded = round(raw, 4)
    return {name: rounded, f"{name}_pct": percent(rounded, top)}


def overwritten_by_percent(name: str, raw: float) -> Columns:
    share = percent(round(raw, 4))
    return {name: share, f"{name}_pct": share}


def mean_and_minimum(prefix: str, mean: float, minimum: float, combined: str) -> Columns:
    columns: Columns = {f"{prefix}Mean": round(mean, 4), f"{prefix}Min": round(minimum, 4)}
    mean_percent, minimum_percent = percent(round(mean, 4)), percent(round(minimum, 4))
    columns |= {f"{prefix}Mean_pct": mean_percent, f"{prefix}Min_pct": minimum_percent}
    columns[combined] = float(np.round(0.7 * mean_percent + 0.3 * minimum_percent, 2))
    return columns
