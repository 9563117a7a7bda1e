"""Seeded simulations, in which the truth is known."""

from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.benchmarks.worldreasonbench.people import fit_bradley_terry
from worldgauge.report import consensus as search
from worldgauge.report.consensus import kemeny
from worldgauge.scoring import bootstrap
from worldgauge.scoring import paired_tests as paired
from worldgauge.scoring.bootstrap import FEWEST_UNITS, UnitTable, intervals
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.paired_tests import compare_all, holm, sign_flip_p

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


@pytest.mark.parametrize(("cases", "is_enough"), [(4, False), (FEWEST_UNITS, True)])
def test_intervals_start_where_they_cover_even_a_skewed_score_nine_times_in_ten(cases, is_enough):
    scores = np.random.default_rng(0).exponential(size=(1500, cases))
    means = scores @ bootstrap.unit_draws(cases).T / cases
    lows, highs = np.transpose([bootstrap.percentile_interval(each, cases) for each in means])
    assert (np.mean((lows <= 1) & (highs >= 1)) >= 0.9) == is_enough


def field(random, skills, cases):
    """As `simulated`, for many generators at once. Some cases are missing, and some have several runs."""
    ease, names = random.beta(2, 3, cases), list(QA)
    counts = np.zeros((len(skills), cases, len(QA)))
    for name, share in {"qa_accuracy": 1, "process_score": 0.95, "mechanism_score": 0.9}.items():
        counts[..., names.index(name)] = random.integers(1, 3, counts.shape[:2]) * (
            random.random(counts.shape[:2]) < share
        )
    chances = np.clip(ease + np.array(skills)[:, None], 0, 1)[..., None]
    sums = random.binomial(5 * counts.astype(int), chances) / 5
    units = [f"{case:03d}" for case in range(cases)]
    return {str(index): UnitTable(QA, units, sums[index], counts[index]) for index in range(len(skills))}


def test_the_counted_p_value_equals_that_of_listing_every_flip():
    terms = np.array([[9, 7, -3, 12, 8, 8, -1, 16], [8] * 8, [-8] * 8, [0] * 8, [8, 8, 8, -8, 0, 0, 0, 0]], dtype=float)
    sums = np.array(list(product((-1, 1), repeat=8))) @ terms.T
    listed = np.mean(np.abs(sums) >= terms.sum(axis=1), axis=0)
    assert sign_flip_p(terms / 3) == pytest.approx(listed, abs=1e-11)
    assert sign_flip_p(np.ones((1, 30))) == pytest.approx([2**-29], rel=1e-3)


def test_the_test_for_many_generators_agrees_with_that_for_few(monkeypatch):
    tables = field(np.random.default_rng(3), np.linspace(0, 0.06, 5), 160)
    sampled = compare_all(tables)
    monkeypatch.setattr(paired, "MOST_SAMPLED_PAIRS", 0)
    counted = compare_all(tables)
    assert [(c.metric, c.units, c.difference) for c in counted] == [(c.metric, c.units, c.difference) for c in sampled]
    assert [c.p for c in counted] == pytest.approx([c.p for c in sampled], abs=0.05)
    assert min(c.p for c in counted) < 0.01 < 0.5 < max(c.p for c in counted)


def test_the_test_for_many_generators_is_exact_on_a_curved_score_with_few_units(monkeypatch):
    """If two generators are equal, each way to swap their units is as likely as any other."""
    monkeypatch.setattr(paired, "MOST_SAMPLED_PAIRS", 0)
    a, b = field(np.random.default_rng(4), [0, 0], 8).values()
    p_values = []
    for swapped in np.array(list(product((False, True), repeat=8)))[..., None]:
        tables = {
            name: UnitTable(QA, a.units, np.where(swapped, y.sums, x.sums), np.where(swapped, y.counts, x.counts))
            for name, (x, y) in {"a": (a, b), "b": (b, a)}.items()
        }
        p_values += [c.p for c in compare_all(tables) if c.metric == "score_pr"]
    for level in (0.05, 0.1, 0.2):
        assert level / 2 < np.mean(np.array(p_values) <= level) <= level


def test_the_test_for_many_generators_holds_its_error_rate_over_all_pairs():
    random = np.random.default_rng(4)
    trials = [compare_all(field(random, [0] * 15, 20)) for _ in range(80)]
    false_alarms = np.mean([any(c.is_significant for c in trial if c.metric == "score_pr") for trial in trials])
    assert false_alarms <= 0.07  # 5%, give or take the simulation's own error


def test_eighty_generators_are_still_told_apart_after_the_correction():
    found = [
        c for c in compare_all(field(np.random.default_rng(5), [0.2] * 40 + [0] * 40, 100)) if c.metric == "score_pr"
    ]
    real = [c.is_significant for c in found if int(c.first) < 40 <= int(c.second)]
    assert len(found) == 3160 and np.mean(real) > 0.95
    assert sum(c.is_significant for c in found) == sum(real)


@pytest.mark.parametrize("most_sampled_pairs", [0, 100])
@pytest.mark.parametrize(("with_process", "is_apart"), [(1, False), (5, False), (30, True)])
def test_a_score_is_no_surer_than_its_thinnest_part(monkeypatch, most_sampled_pairs, with_process, is_apart):
    def table(level):
        values = [{"qa_accuracy": level, "mechanism_score": level} for _ in range(30)]
        for each in values[:with_process]:
            each["process_score"] = level
        return UnitTable.of(QA, [Sample(str(case), str(case), each) for case, each in enumerate(values)])

    monkeypatch.setattr(paired, "MOST_SAMPLED_PAIRS", most_sampled_pairs)
    found = {c.metric: c for c in compare_all({"a": table(0.6), "b": table(0.5)})}
    assert found["qa_accuracy"].is_significant
    assert (found["score_pr"].is_significant, found["score_pr"].fewest_units) == (is_apart, with_process)


def test_the_paired_test_holds_its_error_rate_over_all_pairs_and_finds_a_real_gap():
    random = np.random.default_rng(2)

    def any_apart(skills):
        ease = random.beta(2, 3, 40)
        tables = {str(index): simulated(random, ease, skill) for index, skill in enumerate(skills)}
        return any(c.is_significant for c in compare_all(tables, permutations=999) if c.metric == "score_pr")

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
    assert (comparison.units, comparison.difference, comparison.is_significant) == (2, pytest.approx(0.1), False)
    assert intervals(table({"x": 0.5})) == {}
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_elo_recovers_known_odds_and_stays_finite_for_the_unbeaten():
    assert fit_bradley_terry(np.array([[0, 10.0], [1, 0]])) == pytest.approx([1200, 800])
    strengths = np.array([1.0, 2, 8])
    expected_wins = 100 * strengths[:, None] / (strengths[:, None] + strengths) * (1 - np.eye(3))
    assert np.diff(fit_bradley_terry(expected_wins)) == pytest.approx(400 * np.log10([2, 4]))
    assert 1000 < fit_bradley_terry(np.array([[0, 5.0], [0, 0]]))[0] < 1500


@settings(max_examples=15)
@given(st.lists(st.permutations("abcde").map(lambda order: order[:4]), min_size=1, max_size=4))
def test_the_consensus_is_as_good_as_the_best_of_all_orders(orders):
    rankings = [{name: place for place, name in enumerate(order, start=1)} for order in orders]

    consensus = kemeny(rankings)
    assert consensus.is_exact
    assert reversals(rankings, consensus.order) == min(
        reversals(rankings, order) for order in permutations(consensus.order)
    )


def reversals(rankings, order):
    return sum(r[a] > r[b] for a, b in combinations(order, 2) for r in rankings if a in r and b in r)


def shuffled_rankings(generators, benchmarks):
    random = np.random.default_rng(6)
    return [
        {f"g{n}": int(rank) + 1 for n, rank in enumerate(random.permutation(generators))} for _ in range(benchmarks)
    ]


def test_a_bounded_search_comes_close_and_says_that_it_is_not_exact(monkeypatch):
    rankings = shuffled_rankings(14, 3)
    exact = kemeny(rankings)
    monkeypatch.setattr(search, "MOST_EXACT", 2)
    bounded = kemeny(rankings)
    assert (exact.is_exact, bounded.is_exact) == (True, False)
    assert 1 <= reversals(rankings, bounded.order) / reversals(rankings, exact.order) < 1.05


def test_eighty_generators_have_an_exact_consensus_unless_the_preferences_run_in_a_long_cycle():
    first, second, third = shuffled_rankings(80, 3)
    assert kemeny([first, second]).is_exact
    assert kemeny([first, second, first]) == search.Consensus(sorted(first, key=first.get), is_exact=True, tied=[])
    found = kemeny([first, second, third])
    assert not found.is_exact and sorted(found.order) == sorted(first)


def test_a_consensus_says_when_another_order_is_as_good():
    cycle = [{"a": 1, "b": 2, "c": 3}, {"b": 1, "c": 2, "a": 3}, {"c": 1, "a": 2, "b": 3}]
    assert len(kemeny(cycle).tied) >= 2
    assert kemeny([{"a": 1, "b": 2, "c": 3}, {"b": 1, "a": 2, "c": 3}]).tied == ["a", "b"]
    assert kemeny([cycle[0]] * 2).tied == []
    assert kemeny([{"a": 1, "b": 2, "c": 3}, {"b": 1, "a": 2, "c": 3}]).places == {"a": 1, "b": 1, "c": 3}
    assert set(kemeny(cycle).places.values()) == {1} and kemeny([cycle[0]] * 2).places == cycle[0]


def test_of_equally_good_orders_the_consensus_takes_the_first_by_name_and_leaves_no_trace(tmp_path, monkeypatch, capfd):
    (tmp_path / "my scratch").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "my scratch"))
    cycle = [{name: place for place, name in enumerate(order, start=1)} for order in ("acb", "cba", "bac")]
    assert kemeny(cycle).order == kemeny(cycle[::-1]).order == ["a", "c", "b"]
    assert capfd.readouterr() == ("", "") and [path.name for path in tmp_path.rglob("*")] == ["my scratch"]
