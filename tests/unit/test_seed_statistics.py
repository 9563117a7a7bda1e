"""Intervals and tests over seeds and clips, against simulations with a known truth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from worldgauge.scoring.bootstrap import UnitTable
from worldgauge.scoring.metrics import Metric
from worldgauge.scoring.seeds import difference_over_seeds, mean_over_seeds

METRICS = {
    "a": Metric("a", "a", ""),
    "b": Metric("b", "b", ""),
    "product": Metric("product", "", "", parts=("a", "b"), combine=lambda v: abs(v["a"]) ** 0.8 * abs(v["b"]) ** 0.2),
}
TRIALS = 2_000


def tables(a, b=None, present=True):
    """From values by seed and clip."""
    values = np.stack([a, a if b is None else b, 0 * a], axis=-1)
    counts = np.broadcast_to(present, a.shape)[..., None] * np.array([1.0, 1, 0])
    units = [f"c{n:03d}" for n in range(a.shape[1])]
    return [UnitTable(METRICS, units, own * count, count) for own, count in zip(values, counts, strict=True)]


def scores(random, seeds, clips, seed_spread, clip_effects=None):
    by_clip = random.normal(0, 1, clips) if clip_effects is None else clip_effects
    return by_clip + random.normal(0, seed_spread, (seeds, 1)) + random.normal(0, 1, (seeds, clips))


def covers(estimate, truth):
    return estimate.interval[0] <= truth <= estimate.interval[1]


@pytest.mark.parametrize(
    ("seeds", "clips", "seed_spread"), [(2, 30, 0), (2, 30, 0.3), (3, 12, 0.3), (3, 60, 1), (5, 60, 0.3)]
)
def test_the_interval_covers_the_truth_about_95_times_in_100(seeds, clips, seed_spread):
    random = np.random.default_rng(0)
    hits = [covers(mean_over_seeds(tables(scores(random, seeds, clips, seed_spread)), "a"), 0) for _ in range(TRIALS)]
    assert 0.925 <= np.mean(hits) <= 0.98


def test_an_interval_over_clips_alone_would_not():
    random = np.random.default_rng(0)
    means = [scores(random, 3, 60, 1).mean(axis=0, keepdims=True) for _ in range(200)]
    assert np.mean([covers(mean_over_seeds(tables(each), "a"), 0) for each in means]) < 0.6


def test_so_does_that_of_a_derived_score_of_right_answers_with_clips_missing():
    random, hits = np.random.default_rng(0), []
    for _ in range(TRIALS):
        chance = random.uniform(0.2, 0.6, 50) + random.uniform(-0.1, 0.1, (3, 1))
        right = tables(1.0 * (random.random((3, 50)) < chance), chance / 2, random.random((3, 50)) < 0.85)
        hits.append(covers(mean_over_seeds(right, "product"), 0.4**0.8 * 0.2**0.2))
    assert 0.925 <= np.mean(hits) <= 0.98


@pytest.mark.parametrize(
    ("gap", "seed_spread", "fewest", "most"), [(0, 0.5, 0.01, 0.07), (0, 0, 0.01, 0.07), (1, 0.1, 0.9, 1)]
)
def test_the_paired_test_keeps_its_level_and_finds_a_real_gap(gap, seed_spread, fewest, most):
    random, found = np.random.default_rng(0), []
    for _ in range(300):
        clips = random.normal(0, 5, 40)  # which pairing must cancel
        first, second = (scores(random, 3, 40, seed_spread, clips) for _ in range(2))
        estimate = difference_over_seeds(tables(first + gap), tables(second), "a")
        found.append(estimate.p < 0.05)
        assert found[-1] != covers(estimate, 0)
    assert fewest <= np.mean(found) <= most


def test_with_one_seed_each_it_is_students_paired_test_on_the_shared_clips():
    first, second = np.random.default_rng(0).normal(0, 1, (2, 1, 20))
    [fewer] = tables(second[:, 5:])
    estimate = difference_over_seeds(tables(first), [replace(fewer, units=tables(first)[0].units[5:])], "a")
    expected = stats.ttest_rel(first[0, 5:], second[0, 5:])
    assert (estimate.units, estimate.p) == (15, pytest.approx(expected.pvalue))
    assert estimate.interval == pytest.approx(expected.confidence_interval())


def test_too_few_clips_give_no_interval_and_no_test():
    estimate = mean_over_seeds(tables(scores(np.random.default_rng(0), 5, 7, 1)), "a")
    assert (estimate.interval, estimate.p) == (None, None)
