"""A metric declares its range, its direction and how it is normalised."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Values = Mapping[str, np.ndarray]  # metric id to raw values, NaN where unavailable


@dataclass(frozen=True)
class Metric:
    id: str
    name: str
    group: str
    low: float = 0.0
    high: float = 1.0
    higher_is_better: bool = True  # of the raw score
    zero: float = 0.0  # the raw value that is normalised to 0
    one: float = 1.0  # and the one that is normalised to 1
    column: str = ""  # its name in leaderboard.csv, if not the id
    short: str = ""  # its name in the paper
    digits: int = 3
    parts: tuple[str, ...] = ()  # for a derived metric: the metrics whose totals it combines
    combine: Callable[[Values], np.ndarray] | None = None

    def normalised(self, raw: Any) -> Any:
        return (raw - self.zero) / (self.one - self.zero)

    def raw(self, normalised: float) -> float:
        return self.zero + normalised * (self.one - self.zero)


def with_derived(metrics: Mapping[str, Metric], means: Values) -> dict[str, np.ndarray]:
    """Adds the derived metrics, elementwise, so that one call serves a score and all of its resamples."""
    values = dict(means)
    for metric in metrics.values():
        if metric.combine:
            values[metric.id] = metric.combine({part: values[part] for part in metric.parts})
    return values
