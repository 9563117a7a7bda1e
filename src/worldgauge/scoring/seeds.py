"""Intervals and tests for a score that is averaged over seeds.

All seeds make the same clips, so the two are crossed. The variance of the mean is then that between clips, plus what
the seeds differ by beyond the noise of single videos. Each part gets Student's t with its own degrees of freedom
(Banerjee's interval), since Satterthwaite's pooled ones cover too little with few seeds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from worldgauge.scoring.bootstrap import FEWEST_UNITS, Bounds, UnitTable, has_width, part_columns
from worldgauge.scoring.metrics import with_derived
from worldgauge.scoring.paired_tests import LEVEL, NO_DIFFERENCE, SMALLEST_P, STEP, smallest_p


@dataclass(frozen=True)
class _Variance:
    """One part of a mean's variance."""

    size: float
    degrees_of_freedom: int


@dataclass(frozen=True)
class SeedEstimate:
    """A mean over seeds, or the difference of two, with the parts of its variance."""

    value: float
    parts: list[_Variance]
    units: int
    fewest_units: int  # behind any one part of the metric

    @property
    def interval(self) -> Bounds | None:
        if self.fewest_units < FEWEST_UNITS:
            return None
        margin = self._margin(LEVEL)
        bounds = (self.value - margin, self.value + margin)
        return bounds if has_width(bounds) else None

    @property
    def p(self) -> float | None:
        """The p-value against zero: the level at which the interval just reaches zero."""
        if self.fewest_units < FEWEST_UNITS:
            return None
        if abs(self.value) <= NO_DIFFERENCE:
            return 1.0
        low, high = SMALLEST_P, 1.0
        for _ in range(40):
            middle = math.sqrt(low * high)
            if self._margin(middle) > abs(self.value):
                low = middle
            else:
                high = middle
        return max(high, smallest_p(self.fewest_units))

    def _margin(self, level: float) -> float:
        from scipy.special import stdtrit

        return math.sqrt(sum(part.size * stdtrit(part.degrees_of_freedom, level / 2) ** 2 for part in self.parts))


@dataclass(frozen=True)
class _Spread:
    """One model's score, taken apart."""

    value: float
    by_unit: np.ndarray  # what each unit adds to the mean's error
    seed_parts: list[_Variance]
    fewest_units: int


def mean_over_seeds(seeds: Sequence[UnitTable], metric: str) -> SeedEstimate | None:
    """None if no seed has the metric item by item."""
    units = _units_with(seeds, metric)
    spread = _spread([_on_units(table, units) for table in seeds], metric)
    if spread is None:
        return None
    return SeedEstimate(
        spread.value, [_between_units(spread.by_unit), *spread.seed_parts], len(units), spread.fewest_units
    )


def difference_over_seeds(first: Sequence[UnitTable], second: Sequence[UnitTable], metric: str) -> SeedEstimate | None:
    """First minus second, on the items that both have. Clips are paired; the two models' seeds are not."""
    units = sorted(set(_units_with(first, metric)) & set(_units_with(second, metric)))
    sides = [[_on_units(table, units) for table in side] for side in (first, second)]
    shared = np.all([np.any([table.counts > 0 for table in side], axis=0) for side in sides], axis=0)
    own, other = (
        _spread([replace(table, sums=table.sums * shared, counts=table.counts * shared) for table in side], metric)
        for side in sides
    )
    if own is None or other is None:
        return None
    parts = [_between_units(own.by_unit - other.by_unit), *own.seed_parts, *other.seed_parts]
    return SeedEstimate(own.value - other.value, parts, len(units), min(own.fewest_units, other.fewest_units))


def _units_with(seeds: Sequence[UnitTable], metric: str) -> list[str]:
    units = set()
    for table in seeds:
        rows = np.flatnonzero(table.counts[:, part_columns(table.metrics, metric)].sum(axis=1))
        units |= {table.units[row] for row in rows}
    return sorted(units)


def _on_units(table: UnitTable, units: list[str]) -> UnitTable:
    """With a row of zeros for each unit that it lacks."""
    row_of = {unit: row for row, unit in enumerate(table.units)}
    rows = [row_of.get(unit, -1) for unit in units]
    empty = np.zeros((1, len(table.metrics)))
    return UnitTable(table.metrics, units, np.vstack([table.sums, empty])[rows], np.vstack([table.counts, empty])[rows])


def _spread(tables: Sequence[UnitTable], metric: str) -> _Spread | None:
    scored = [table for table in tables if not math.isnan(table.overall()[metric])]
    if not scored:
        return None
    values = np.array([table.overall()[metric] for table in scored])
    influences = np.stack([_influence(table, metric) for table in scored])
    by_unit = influences.mean(axis=0)
    seeds, units = influences.shape
    seed_parts = []
    if seeds > 1 and units > 1:
        noise = ((influences - by_unit) ** 2).sum() * units / ((units - 1) * (seeds - 1) * seeds)
        seed_parts.append(_Variance(max(0.0, values.var(ddof=1) / seeds - noise), seeds - 1))
    fewest = min(table.fewest_units_behind(metric) for table in scored)
    return _Spread(float(values.mean()), by_unit, seed_parts, fewest)


def _influence(table: UnitTable, metric: str) -> np.ndarray:
    """What each unit adds to the error of one seed's score. A derived score is replaced by its tangent."""
    means = {name: np.array(value) for name, value in table.overall().items()}
    influence = np.zeros(len(table.units))
    for column in part_columns(table.metrics, metric):
        part, count = list(table.metrics)[column], table.counts[:, column].sum()
        if count:
            slope = (with_derived(table.metrics, means | {part: means[part] + STEP})[metric] - means[metric]) / STEP
            influence += slope * (table.sums[:, column] - means[part] * table.counts[:, column]) / count
    return influence


def _between_units(by_unit: np.ndarray) -> _Variance:
    degrees = max(1, len(by_unit) - 1)
    return _Variance(float((by_unit**2).sum()) * len(by_unit) / degrees, degrees)
