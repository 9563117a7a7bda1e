"""A sample is seeded, spread over the categories, and part of every larger one."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from worldgauge.benchmarks.listing import Listing, sampled
from worldgauge.settings.root import Settings


def sample(cases, size, seed=0):
    return sampled(Settings(sample=size, sample_seed=seed), cases, lambda case: case, Listing())


@given(st.lists(st.integers(1, 30), min_size=1, max_size=5), st.integers(1, 60), st.integers(0, 9))
def test_it_is_nested_spread_and_independent_of_the_tables_order(sizes, size, seed):
    cases = {f"{category}-{n}": [str(category)] for category, count in enumerate(sizes) for n in range(count)}
    small = sample(cases, size, seed)
    assert len(small) == min(size, len(cases)) and small.keys() <= sample(cases, size + 1, seed).keys()
    assert small.keys() == sample(dict(reversed(cases.items())), size, seed).keys()
    counts = Counter(category for [category] in small.values())
    assert len(counts) == min(size, len(sizes))
    shares = [(counts[str(category)] - 1) / count for category, count in enumerate(sizes)]
    assert all(max(shares) <= counts[str(category)] / count for category, count in enumerate(sizes))


def test_broad_categories_come_first_and_the_seed_matters():
    cases = {f"s{n}": ["synthetic", f"scene{n % 14}"] for n in range(196)} | {f"r{n}": ["real", ""] for n in range(164)}
    chosen = sample(cases, 20)
    assert Counter(split for split, _ in chosen.values()) == {"synthetic": 11, "real": 9}
    assert len({scene for _, scene in chosen.values()}) == 12
    assert chosen.keys() != sample(cases, 20, seed=1).keys()


def test_a_sample_is_a_deviation_unless_it_is_everything():
    for size, deviations in ((1, 1), (2, 0)):
        sampled(Settings(sample=size), {"a": [""], "b": [""]}, lambda case: case, listing := Listing())
        assert len(listing.deviations) == deviations
