"""95% intervals by a seeded bootstrap.

The bootstrap draws whole units, such as a clip or a prompt, since the samples of one unit are not independent.
`UnitTable` holds a generator's values by unit, and the other statistics work on it too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.metrics import Metric, leaves, with_derived

SEED = 0
RESAMPLES = 2_000
FEWEST_UNITS = 8  # with fewer, a 95% interval of skewed scores covers the truth in under 90% of simulated trials
NO_WIDTH = 1e-9

Bounds = tuple[float, float]


@dataclass(frozen=True)
class UnitTable:
    """Per unit (row) and metric (column): the sum of the samples' values, and how many there are."""

    metrics: Mapping[str, Metric]
    units: list[str]
    sums: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, metrics: Mapping[str, Metric], samples: Sequence[Sample]) -> "UnitTable":
        units = sorted({sample.unit for sample in samples if sample.values})
        rows = {unit: row for row, unit in enumerate(units)}
        columns = {metric: column for column, metric in enumerate(metrics)}
        sums, counts = np.zeros((2, len(units), len(metrics)))
        for sample in sorted(samples, key=lambda sample: sample.id):
            for metric in sample.values.keys() & columns.keys():  # a stored result may have a removed metric
                sums[rows[sample.unit], columns[metric]] += sample.values[metric]
                counts[rows[sample.unit], columns[metric]] += 1
        return cls(metrics, units, sums, counts)

    def overall(self) -> dict[str, float]:
        """Every metric over all units; NaN where there is no value."""
        scores = scores_from(self.metrics, self.sums.sum(0), self.counts.sum(0))
        return {name: float(value) for name, value in scores.items()}

    def units_behind(self, metric: str) -> int:
        """How many units have a value for any part of the metric."""
        return int(self.counts[:, part_columns(self.metrics, metric)].any(axis=1).sum())

    def fewest_units_behind(self, metric: str) -> int:
        """The units of the metric's part that has the fewest, leaving out parts that have none."""
        return min(filter(None, map(self.units_behind, leaves(self.metrics, metric))), default=0)


def scores_from(metrics: Mapping[str, Metric], sums: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
    """Every metric from totals over some choice of units. Leading axes are resamples."""
    means = np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)
    return with_derived(metrics, {metric: means[..., i] for i, metric in enumerate(metrics)})


def part_columns(metrics: Mapping[str, Metric], metric: str) -> list[int]:
    """The columns of a `UnitTable` that a metric is computed from."""
    return [list(metrics).index(part) for part in leaves(metrics, metric)]


def intervals(table: UnitTable) -> dict[str, Bounds]:
    """95% intervals on the raw scale, for each metric whose units are enough for one."""
    if len(table.units) < FEWEST_UNITS:
        return {}
    draws = unit_draws(len(table.units))
    sums, counts = draws @ table.sums, draws @ table.counts
    # A resample that misses all units of a metric keeps its overall value, so averages keep their components.
    missed = counts == 0
    sums, counts = np.where(missed, table.sums.sum(0), sums), np.where(missed, table.counts.sum(0), counts)
    found = {}
    for metric, values in scores_from(table.metrics, sums, counts).items():
        # The part with the fewest units decides how far the resamples can be trusted.
        units = table.fewest_units_behind(metric)
        if units >= FEWEST_UNITS and not np.isnan(values).any():
            found[metric] = percentile_interval(values, units)
    return {metric: bounds for metric, bounds in found.items() if has_width(bounds)}


def has_width(bounds: Bounds) -> bool:
    """Equal items give an interval of no width, which would claim that the next item cannot differ."""
    return bounds[1] - bounds[0] > NO_WIDTH


@lru_cache(maxsize=1)  # drawing is most of an interval's time, and a table's rows mostly have as many units
def unit_draws(units: int, resamples: int = RESAMPLES) -> np.ndarray:
    """How often each unit is drawn in each resample."""
    draws = np.random.default_rng(SEED).multinomial(units, np.full(units, 1 / units), resamples).astype(float)
    draws.flags.writeable = False
    return draws


def percentile_interval(values: np.ndarray, units: int) -> Bounds:
    """The expanded percentile interval: widened by Student's t, since the plain one is too short for few units."""
    from scipy.special import stdtrit

    tail = NormalDist().cdf((units / (units - 1)) ** 0.5 * stdtrit(units - 1, 0.025))
    low, high = np.quantile(values, [tail, 1 - tail])
    return float(low), float(high)
