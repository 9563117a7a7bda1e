"""Paired permutation tests between generators, on the units that both have.

With few generators, each test swaps units between the two at random. With many, Holm's correction needs smaller
p-values than random swaps can give, so a sign-flip test counts over all swaps instead.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from worldgauge.scoring.bootstrap import SEED, UnitTable, part_columns, scores_from
from worldgauge.scoring.metrics import Metric, with_derived

LEVEL = 0.05
PERMUTATIONS = 9_999
MOST_SAMPLED_PAIRS = 100  # with more pairs, the sign-flip test is used
NO_DIFFERENCE = 1e-9
STEP = 1e-6  # of a numerical derivative
SMALLEST_P = 1e-12  # below it lie the rounding errors of the computation

# The sign-flip test rounds its terms to whole steps. That depends on no sign, so the test stays exact.
STEPS_IN_MEAN = 8
MOST_STEPS = 255  # in one term, which bounds the work
FLOAT_NOISE = 1e-9  # relative to a row's largest term


@dataclass(frozen=True)
class PairedTest:
    metric: str
    first: str
    second: str
    units: int
    difference: float  # first minus second, on the raw scale
    p: float
    p_holm: float = 1.0  # after Holm's correction
    fewest_units: int | None = None  # behind any one part of the metric

    @property
    def is_significant(self) -> bool:
        return self.p_holm < LEVEL


def compare_all(tables: Mapping[str, UnitTable], permutations: int = PERMUTATIONS) -> list[PairedTest]:
    """Every pair on every metric, with Holm's correction over the pairs of each metric."""
    swaps = None
    if len(tables) * (len(tables) - 1) // 2 <= MOST_SAMPLED_PAIRS:
        most_units = max((len(table.units) for table in tables.values()), default=0)
        swaps = np.random.default_rng(SEED).integers(0, 2, (permutations, most_units), dtype=np.int8).astype(float)
    by_metric: dict[str, list[PairedTest]] = {}
    for pairs in _pairs(tables):
        p_values = _linearised_p(pairs) if swaps is None else _sampled_p(pairs, swaps)
        for metric, p in p_values.items():
            by_metric.setdefault(metric, []).extend(_tests_of(pairs, metric, p))
    return [
        replace(test, p_holm=adjusted)
        for family in by_metric.values()
        for test, adjusted in zip(family, holm([test.p for test in family]), strict=True)
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values after Holm's correction for testing them all, in the same order."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted[np.argsort(order)].tolist()


def smallest_p(units: int) -> float:
    """The least p that so many units can give: swapping none and swapping all are always as extreme as the data."""
    return min(1.0, 2.0 ** (1 - units))


def sign_flip_p(terms: np.ndarray) -> np.ndarray:
    """By row, the share of all choices of signs whose sum is as far from zero; 1 unless the sum is positive.

    The sum of randomly signed whole numbers has a product of cosines as its characteristic function. Weighting that
    with the Dirichlet kernel gives the chance that the sum lies nearer to zero than the one that was seen.
    """
    steps = _in_steps(terms)
    sizes, observed = np.abs(steps), steps.sum(axis=1)
    occurrences = np.stack([np.bincount(row, minlength=MOST_STEPS + 1) for row in sizes]).astype(float)
    used = np.flatnonzero(occurrences.any(axis=0))
    # More points than the sum has values, and an odd number, so that no cosine is zero.
    points = 2 * (int(sizes.sum(axis=1).max()) // 2) + 3
    angles = np.pi * np.arange(1, points // 2 + 1) / points
    cosines = np.cos(np.outer(used, angles))
    magnitudes = np.exp(occurrences[:, used] @ np.log(np.abs(cosines)))
    negative_factors = (occurrences[:, used] @ (cosines < 0)).astype(int)
    characteristic = np.where(negative_factors & 1, -magnitudes, magnitudes)
    nearer_values = np.maximum(observed - 1, 0)
    kernel = np.sin(np.outer(nearer_values, angles)) / np.sin(angles)
    nearer = (nearer_values + 2 * (characteristic * kernel).sum(axis=1)) / points
    return np.clip((1 - nearer).round(12), SMALLEST_P, 1)


def _in_steps(terms: np.ndarray) -> np.ndarray:
    sizes = np.abs(terms)
    nonzero = (sizes > FLOAT_NOISE * sizes.max(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
    step = sizes.sum(axis=1, keepdims=True) / np.maximum(nonzero, 1) / STEPS_IN_MEAN
    steps = np.divide(terms, step, out=np.zeros(terms.shape), where=step > 0)
    return np.clip(np.rint(steps), -MOST_STEPS, MOST_STEPS).astype(int)


@dataclass(frozen=True)
class _Pairs:
    """One generator against several rivals."""

    metrics: Mapping[str, Metric]
    first: str
    rivals: list[str]
    # By sum or count, rival, unit and metric. Both are zero wherever either generator has no value.
    own: np.ndarray
    other: np.ndarray
    shared_units: np.ndarray  # by rival and unit
    shared_metrics: np.ndarray  # by rival and metric: both have it, on whichever units

    @cached_property
    def differences(self) -> dict[str, np.ndarray]:
        """By rival, for the metrics that some pair has."""
        left, right = (scores_from(self.metrics, *side.sum(axis=2)) for side in (self.own, self.other))
        differences = {metric: left[metric] - right[metric] for metric in self.metrics}
        return {metric: values for metric, values in differences.items() if not np.isnan(values).all()}


def _pairs(tables: Mapping[str, UnitTable]) -> Iterator[_Pairs]:
    names = list(tables)
    if len(names) < 2:
        return
    metrics = tables[names[0]].metrics
    units = sorted({unit for table in tables.values() for unit in table.units})
    row_of = {unit: row for row, unit in enumerate(units)}
    totals = np.zeros((2, len(names), len(units), len(metrics)))
    for index, table in enumerate(tables.values()):
        rows = [row_of[unit] for unit in table.units]
        totals[0, index, rows], totals[1, index, rows] = table.sums, table.counts
    has_value = totals[1] > 0
    has_unit, has_metric = has_value.any(axis=2), has_value.any(axis=1)
    for index, name in enumerate(names[:-1]):
        own, rivals = slice(index, index + 1), slice(index + 1, None)
        both = has_value[own] & has_value[rivals]
        shared = has_unit[own] & has_unit[rivals], has_metric[own] & has_metric[rivals]
        yield _Pairs(metrics, name, names[rivals], totals[:, own] * both, totals[:, rivals] * both, *shared)


def _tests_of(pairs: _Pairs, metric: str, p_values: np.ndarray) -> Iterator[PairedTest]:
    """A p-value is held to what the part with the fewest units allows, however many units the other parts have."""
    columns = part_columns(pairs.metrics, metric)
    has_value = pairs.own[1][:, :, columns] > 0
    units = has_value.any(axis=2).sum(axis=1)
    fewest = np.where(pairs.shared_metrics[:, columns], has_value.sum(axis=1), units[:, None]).min(axis=1)
    for row, (rival, difference) in enumerate(zip(pairs.rivals, pairs.differences[metric].tolist(), strict=True)):
        if not np.isnan(difference):
            p = max(float(p_values[row]), smallest_p(int(fewest[row])))
            yield PairedTest(metric, pairs.first, rival, int(units[row]), difference, p, fewest_units=int(fewest[row]))


def _sampled_p(pairs: _Pairs, swaps: np.ndarray) -> dict[str, np.ndarray]:
    """Swaps whole units between the two at random and recomputes each score."""
    p_values = {metric: np.ones(len(pairs.rivals)) for metric in pairs.differences}
    for row, units in enumerate(pairs.shared_units):
        a, b = pairs.own[:, row, units], pairs.other[:, row, units]
        moved = swaps[:, : units.sum()] @ (b - a)
        left = scores_from(pairs.metrics, *(a.sum(1)[:, None] + moved))
        right = scores_from(pairs.metrics, *(b.sum(1)[:, None] - moved))
        for metric, observed in pairs.differences.items():
            smaller = np.abs(left[metric] - right[metric]) < abs(observed[row]) - NO_DIFFERENCE
            p_values[metric][row] = (1 + np.sum(~smaller)) / (1 + len(swaps))
    return p_values


def _linearised_p(pairs: _Pairs) -> dict[str, np.ndarray]:
    """Counts over all swaps, with each score replaced by its tangent at the two generators' pooled means.

    No swap moves those means, so swapping a unit only flips the sign of its term. The test is therefore exact for
    any number of units, however curved the score is; the curvature can only cost power.
    """
    pooled_sums, pooled_counts = pairs.own.sum(axis=2) + pairs.other.sum(axis=2)
    divisors = np.maximum(pooled_counts, 1)
    sum_gaps, count_gaps = pairs.own - pairs.other
    terms = (sum_gaps - (pooled_sums / divisors)[:, None] * count_gaps) / divisors[:, None]
    pooled = scores_from(pairs.metrics, pooled_sums, pooled_counts)
    nudged = [with_derived(pairs.metrics, pooled | {part: pooled[part] + STEP}) for part in pairs.metrics]
    p_values = {}
    for metric, observed in pairs.differences.items():
        columns = part_columns(pairs.metrics, metric)
        slopes = np.stack([(nudged[column][metric] - pooled[metric]) / STEP for column in columns], axis=1)
        by_unit = np.einsum("rup,rp->ru", terms[:, :, columns], np.nan_to_num(slopes))
        direction = np.where(np.abs(observed) > NO_DIFFERENCE, np.sign(observed), 0)
        p_values[metric] = sign_flip_p(by_unit * direction[:, None])
    return p_values
