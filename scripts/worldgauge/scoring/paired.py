"""Which generators are really apart: paired permutation tests on the units that both have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from worldgauge.scoring.resampling import SEED, UnitTable

PERMUTATIONS = 9_999
LEVEL = 0.05


@dataclass(frozen=True)
class Comparison:
    metric: str
    first: str
    second: str
    units: int
    difference: float  # first minus second, on the raw scale
    p: float
    p_holm: float = 1.0

    @property
    def apart(self) -> bool:
        return self.p_holm < LEVEL


def compare_all(tables: Mapping[str, UnitTable], permutations: int = PERMUTATIONS) -> list[Comparison]:
    """Every pair on every metric, with Holm's correction over the pairs of each metric."""
    pairs = list(combinations(tables, 2))
    # Enough permutations that the smallest p-value can still pass the correction.
    permutations = max(permutations, 100 * len(pairs))
    most_units = max((len(table.units) for table in tables.values()), default=0)
    swaps = np.random.default_rng(SEED).integers(0, 2, (permutations, most_units), dtype=np.int8).astype(float)
    by_metric: dict[str, list[Comparison]] = {}
    for first, second in pairs:
        for metric, units, difference, p in _compare(tables[first], tables[second], swaps):
            by_metric.setdefault(metric, []).append(Comparison(metric, first, second, units, difference, p))
    return [
        replace(comparison, p_holm=adjusted)
        for family in by_metric.values()
        for comparison, adjusted in zip(family, holm([comparison.p for comparison in family]), strict=True)
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted[np.argsort(order)].tolist()


def _compare(first: UnitTable, second: UnitTable, swaps: np.ndarray) -> list[tuple[str, int, float, float]]:
    """Swaps whole units between the two and recomputes each score, so that non-linear ones are tested rightly."""
    units, own, other = np.intersect1d(first.units, second.units, return_indices=True)
    if not len(units):
        return []
    both = (first.counts[own] > 0) & (second.counts[other] > 0)
    a, b = (np.stack([table.sums[rows], table.counts[rows]]) * both for table, rows in ((first, own), (second, other)))
    # The first row swaps nothing, and gives the observed difference.
    moved = np.concatenate([np.zeros((2, 1, both.shape[1])), swaps[:, : len(units)] @ (b - a)], axis=1)
    left, right = first.scores(*(a.sum(1)[:, None] + moved)), first.scores(*(b.sum(1)[:, None] - moved))
    common, results = UnitTable(first.metrics, list(units), a[0], a[1]), []
    for metric in first.metrics:
        differences = left[metric] - right[metric]
        if not np.isnan(differences[0]):
            p = float(np.mean(~(np.abs(differences) < abs(differences[0]) - 1e-9)))
            results.append((metric, common.units_behind(metric), float(differences[0]), p))
    return results
