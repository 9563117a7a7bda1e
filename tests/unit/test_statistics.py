"""Seeded simulations, in which the truth is known."""

from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from worldgauge.benchmarks.worldreasonbench.elo import fit
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.reporting.consensus import kemeny
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.paired import compare_all, holm
from worldgauge.scoring.resampling import UnitTable, intervals

QA = {name: metric for name, metric in METRICS.items() if metric.group == "qa"}


def simulated(random, ease, skill=0.0):
    """Five questions a case. Cases differ in ease, and half of them lack a reasoning question."""
    samples = []
    for case, chance in enumerate(np.clip(ease + skill, 0, 1)):
        right = (random.random(5) < chance).astype(float)
        values = {"qa_accuracy": right.mean(), "process_score": right[0]} | (
            {"mechanism_score": right[1]} if case % 2 else {}
        )
        samples.append(Sample(str(case), str(case), values))
    return UnitTable.of(QA, samples)


@pytest.mark.parametrize("cases", [20, 160])
def test_intervals_cover_the_truth_about_95_percent_of_the_time(cases):
    random, trials = np.random.default_rng(1), 600
    found = [intervals(simulated(random, random.beta(2, 3, cases))) for _ in range(trials)]
    for metric in ("qa_accuracy", "score_pr"):  # both are 0.4, the mean ease
        covered = np.mean([bounds[metric][0] <= 0.4 <= bounds[metric][1] for bounds in found])
        print(f"{cases} cases, {metric}: {covered:.3f}")
        assert 0.925 <= covered <= 0.975


def test_the_paired_test_holds_its_error_rate_over_all_pairs_and_finds_a_real_gap():
    random = np.random.default_rng(2)

    def any_apart(skills):
        ease = random.beta(2, 3, 40)
        tables = {str(index): simulated(random, ease, skill) for index, skill in enumerate(skills)}
        return any(c.apart for c in compare_all(tables, permutations=999) if c.metric == "score_pr")

    false_alarms, found = (
        np.mean([any_apart([0] * 4) for _ in range(600)]),
        np.mean([any_apart([0, 0.25]) for _ in range(50)]),
    )
    print(f"false alarms {false_alarms:.3f}, found {found:.2f}")
    assert 0.015 <= false_alarms <= 0.07  # 5%, give or take the simulation's own error
    assert found > 0.9


def test_a_comparison_uses_only_the_units_that_both_have():
    def table(values):
        return UnitTable.of(QA, [Sample(name, name, {"qa_accuracy": value}) for name, value in values.items()])

    [comparison] = compare_all({"a": table({"x": 0.5, "y": 0.7, "z": 1}), "b": table({"x": 0.4, "y": 0.6, "w": 0})})
    assert (comparison.units, comparison.difference, comparison.apart) == (2, pytest.approx(0.1), False)
    assert intervals(table({"x": 0.5})) == {}
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_elo_recovers_known_odds_and_stays_finite_for_the_unbeaten():
    assert fit(np.array([[0, 10.0], [1, 0]])) == pytest.approx([1200, 800])
    strengths = np.array([1.0, 2, 8])
    expected_wins = 100 * strengths[:, None] / (strengths[:, None] + strengths) * (1 - np.eye(3))
    assert np.diff(fit(expected_wins)) == pytest.approx(400 * np.log10([2, 4]))
    assert 1000 < fit(np.array([[0, 5.0], [0, 0]]))[0] < 1500


@settings(max_examples=15)
@given(st.lists(st.permutations("abcde").map(lambda order: order[:4]), min_size=1, max_size=4))
def test_the_consensus_is_as_good_as_the_best_of_all_orders(orders):
    rankings = [{name: place for place, name in enumerate(order, start=1)} for order in orders]

    def reversals(order):
        return sum(r[a] > r[b] for a, b in combinations(order, 2) for r in rankings if a in r and b in r)

    consensus = kemeny(rankings)
    assert reversals(consensus) == min(map(reversals, permutations(consensus)))
