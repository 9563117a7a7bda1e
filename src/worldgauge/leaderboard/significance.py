"""Which differences on a leaderboard are significant, and how to say so.

`generator_tests` compares generators, and `model_differences` compares models over their seeds. `RankTests` reads
either kind of result for the ranking: who is level with whom, and whether the lead is real.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from worldgauge.errors import some_of
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import Bounds, UnitTable
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import MetricSet
from worldgauge.scoring.paired_tests import LEVEL, PairedTest, compare_all, holm, smallest_p
from worldgauge.scoring.seeds import difference_over_seeds


@dataclass(frozen=True)
class ModelDifference:
    """One model against another on one metric, over their items and their seeds."""

    metric: str
    first: Entry
    second: Entry
    units: int
    value: float  # first minus second, on the raw scale
    interval: Bounds | None
    p: float | None  # None if the items are too few for a test
    p_holm: float | None = None

    @property
    def is_significant(self) -> bool:
        return self.p_holm is not None and self.p_holm < LEVEL

    @property
    def could_be_significant(self) -> bool:
        return self.p is not None and smallest_p(self.units) < LEVEL


def generator_tests(leaderboard: Leaderboard) -> list[PairedTest]:
    """Every pair on every metric. A metric's tests are corrected for the pairs that compete on it, and no others."""
    by_rows: dict[tuple[Entry, ...], set[str]] = {}
    for metric in leaderboard.metrics:
        rows = tuple(entry for entry in leaderboard.in_order if leaderboard.can_be_tested(entry, metric))
        by_rows.setdefault(rows, set()).add(metric.id)
    tests = []
    for rows, metrics in by_rows.items():
        tables = {entry.name: UnitTable.of(leaderboard.metric_set.metrics, entry.samples) for entry in rows}
        tests += [test for test in compare_all(tables) if test.metric in metrics]
    return tests


def model_differences(leaderboard: Leaderboard, pairs: Sequence[tuple[Entry, Entry]]) -> list[ModelDifference]:
    """On every metric on which both compete, with Holm's correction over the pairs of each."""
    metric_set = leaderboard.metric_set
    tables = unit_tables(metric_set, (entry for pair in pairs for entry in pair))
    by_metric: dict[str, list[ModelDifference]] = {metric: [] for metric in metric_set.metrics}
    for first, second in pairs:
        for difference in _of_pair(leaderboard, first, second, tables):
            by_metric[difference.metric].append(difference)
    return [difference for family in by_metric.values() for difference in _corrected(family)]


def unit_tables(metric_set: MetricSet, entries: Iterable[Entry]) -> dict[Entry, list[UnitTable]]:
    """One for each of an entry's seeds."""
    return {entry: [UnitTable.of(metric_set.metrics, run.samples) for run in entry.runs] for entry in set(entries)}


class RankTests:
    """The paired tests between the ranked entries, on the metric that ranks them."""

    def __init__(self, leaderboard: Leaderboard, tests: Sequence[PairedTest]) -> None:
        self.leaderboard = leaderboard
        self._ranks = {entry.name: rank for entry in leaderboard.in_order if (rank := leaderboard.rank(entry))}
        self._by_pair = {
            frozenset((test.first, test.second)): test
            for test in tests
            if test.metric == leaderboard.ranked_by.id and test.first in self._ranks and test.second in self._ranks
        }

    def not_different_from(self, entry: Entry) -> list[str]:
        """The rivals that the test does not separate from this one."""
        return [name for name, test in self._tests_of(entry).items() if test and not test.is_significant]

    def not_tested_against(self, entry: Entry) -> list[str]:
        return [name for name, test in self._tests_of(entry).items() if test is None]

    def in_words(self, entry: Entry) -> str:
        """By rank: `not significantly different from #2-4; untested against #7`."""
        parts = []
        if level := self.not_different_from(entry):
            parts.append(f"not significantly different from {self.as_ranks(level)}")
        if untested := self.not_tested_against(entry):
            parts.append(f"untested against {self.as_ranks(untested)}")
        return "; ".join(parts)

    def as_ranks(self, names: list[str]) -> str:
        """As in `#2-4, #7`."""
        spans: list[list[int]] = []
        for rank in sorted({self._ranks[name] for name in names}):
            if spans and spans[-1][-1] == rank - 1:
                spans[-1].append(rank)
            else:
                spans.append([rank])
        return ", ".join(f"#{span[0]}" if len(span) == 1 else f"#{span[0]}-{span[-1]}" for span in spans)

    @cached_property
    def notes(self) -> list[Note]:
        """Says where the items are too few, since `not significantly different` would then read as `alike`."""
        pairs, hopeless = len(self._by_pair), 0
        for test in self._by_pair.values():
            units = test.units if test.fewest_units is None else test.fewest_units
            if not test.is_significant and smallest_p(units) * pairs >= LEVEL:
                hopeless += 1
        text = f"In {hopeless} of {pairs} pair(s), the shared items are too few for the test to find any difference."
        return [Note(text, "few_items")] if hopeless else []

    def lead_in_words(self) -> str:
        """Who leads, and whether the lead is real."""
        leaderboard, metric = self.leaderboard, self.leaderboard.ranked_by
        ranked = [entry for entry in leaderboard.in_order if entry.name in self._ranks]
        if not ranked:
            reasons = list(dict.fromkeys(leaderboard.reason(entry) for entry in leaderboard.rivals))
            return f"Nobody is ranked: {reasons[0]}." if len(reasons) == 1 else "Nobody is ranked."
        leader, score = ranked[0], f"{ranked[0].raw(metric):.{metric.digits}f}"
        if len(ranked) == 1:
            return f"{leader.label} is the only one ranked, with {score} on {metric.name}."
        tied = [entry.label for entry in ranked if self._ranks[entry.name] == 1]
        if len(tied) > 1:
            return f"Nobody leads: {some_of(tied, 4)} tie at {score} on {metric.name}."
        lead = f"{leader.label} leads with {score} on {metric.name}, {self._verdict(leader, ranked[1:])}"
        if leader.is_best_of_several:
            lead += " Its step was chosen on these cases, which the test does not allow for."
        return lead

    def _verdict(self, leader: Entry, others: list[Entry]) -> str:
        tests = self._tests_of(leader)
        tested = {other: test for other in others if (test := tests[other.name])}
        level = [other.label for other, test in tested.items() if not test.is_significant]
        untested = [other.label for other in others if other not in tested]
        also = f" It cannot be tested against {some_of(untested, 3)}." if untested else ""
        if level:
            why = " The items may be too few to show any difference." if self.notes else ""
            return f"but the lead may be chance: it is not significantly different from {some_of(level, 3)}.{why}{also}"
        if not tested:
            return "but the lead cannot be tested, for lack of enough shared per-item scores."
        whom = others[0].label if len(others) == 1 else f"all {len(tested)} tested against it"
        largest = max(test.p_holm for test in tested.values())
        p = "p < 0.001" if largest < 0.001 else f"p ≤ {largest + 0.0005:.3f}"
        return f"and the lead is real: it is significantly ahead of {whom} ({p}).{also}"

    def _tests_of(self, entry: Entry) -> dict[str, PairedTest | None]:
        """By the name of each other ranked entry. Empty for an entry that is not ranked."""
        if entry.name not in self._ranks:
            return {}
        return {name: self._by_pair.get(frozenset((entry.name, name))) for name in self._ranks if name != entry.name}


def _of_pair(
    leaderboard: Leaderboard, first: Entry, second: Entry, tables: dict[Entry, list[UnitTable]]
) -> list[ModelDifference]:
    """Without seeds on either side, the test is the leaderboard's own."""
    permuted = {}
    if len(first.runs) == len(second.runs) == 1 and first.units_by_metric and second.units_by_metric:
        permuted = {each.metric: each.p for each in compare_all({"1": tables[first][0], "2": tables[second][0]})}
    found = []
    for metric in leaderboard.metrics:
        if not all(leaderboard.can_be_tested(side, metric) for side in (first, second)):
            continue
        estimate = difference_over_seeds(tables[first], tables[second], metric.id)
        if estimate:
            p = permuted.get(metric.id, estimate.p)
            found.append(
                ModelDifference(metric.id, first, second, estimate.units, estimate.value, estimate.interval, p)
            )
    return found


def _corrected(family: list[ModelDifference]) -> list[ModelDifference]:
    p_values = [each.p for each in family if each.p is not None]
    adjusted = iter(holm(p_values) if p_values else [])
    return [each if each.p is None else replace(each, p_holm=next(adjusted)) for each in family]
