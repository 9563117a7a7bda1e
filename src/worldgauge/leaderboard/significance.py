"""What the paired tests say about a benchmark's ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

from worldgauge.errors import some_of
from worldgauge.io.outputs import read_csv, write_csv
from worldgauge.io.records import from_json
from worldgauge.leaderboard.caveats import coverage_warnings
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import UnitTable
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.paired_tests import LEVEL, Comparison, compare_all, holm, smallest_p
from worldgauge.scoring.seeds import Bounds, difference_over_seeds

COMPARISON_COLUMNS = ("metric", "first", "second", "units", "difference", "p", "p_holm", "apart", "fewest_units")


def write_comparisons(path: Path, comparisons: Sequence[Comparison]) -> None:
    rows = [vars(each) | {"difference": round(each.difference, 6), "apart": each.apart} for each in comparisons]
    write_csv(path, rows, COMPARISON_COLUMNS)


def read_comparisons(path: Path) -> list[Comparison]:
    """Also from a file of comparisons between models, which leaves out p where the items are too few."""
    return from_json(list[Comparison], [row for row in read_csv(path) if row["p"]], path)


class Ranking:
    def __init__(self, leaderboard: Leaderboard, comparisons: Sequence[Comparison]) -> None:
        """In each comparison, the first generator is the one ranked higher."""
        self.leaderboard = leaderboard
        ranked = {entry.name for entry in leaderboard.entries if leaderboard.rank(entry)}
        self._comparisons = [
            each
            for each in comparisons
            if each.metric == leaderboard.ranked_by.id and ranked >= {each.first, each.second}
        ]
        self._by_pair = {frozenset((each.first, each.second)): each for each in self._comparisons}
        self._differ = {pair: each.apart for pair, each in self._by_pair.items()}
        self._ranks = {entry.name: rank for entry in leaderboard.in_order if (rank := leaderboard.rank(entry))}

    @cached_property
    def test_notes(self) -> list[Note]:
        """Without them, `not significantly different` would read as if the scores had been found alike."""
        pairs = len(self._comparisons)
        hopeless = [
            each
            for each in self._comparisons
            if not each.apart
            and smallest_p(each.units if each.fewest_units is None else each.fewest_units) * pairs >= LEVEL
        ]
        if not hopeless:
            return []
        text = (
            f"In {len(hopeless)} of {pairs} pair(s), the shared items are too few for the test to find any difference."
        )
        return [Note(text, "few_items")]

    @cached_property
    def warning(self) -> str:
        """What holds for all rows."""
        notes = [*self.leaderboard.notes(), *coverage_warnings(self.leaderboard.rivals)]
        return " ".join(note.text for note in notes)

    def between(self, one: Entry, other: Entry) -> Comparison | None:
        return self._by_pair.get(frozenset((one.name, other.name)))

    def not_different_from(self, entry: Entry) -> list[str]:
        """The rivals that the test does not separate from this one."""
        return [name for name, differ in self._outcomes(entry).items() if differ is False]

    def not_tested_against(self, entry: Entry) -> list[str]:
        return [name for name, differ in self._outcomes(entry).items() if differ is None]

    def in_words(self, entry: Entry) -> str:
        """By rank: `not significantly different from #2-4; untested against #7`."""
        parts = []
        if self.not_different_from(entry):
            parts.append(f"not significantly different from {self._spans(self.not_different_from(entry))}")
        if self.not_tested_against(entry):
            parts.append(f"untested against {self._spans(self.not_tested_against(entry))}")
        return "; ".join(parts)

    def _outcomes(self, entry: Entry) -> dict[str, bool | None]:
        if entry.name not in self._ranks:
            return {}
        return {name: self._differ.get(frozenset((entry.name, name))) for name in self._ranks if name != entry.name}

    def _spans(self, names: list[str]) -> str:
        spans: list[list[int]] = []
        for rank in sorted({self._ranks[name] for name in names}):
            if spans and spans[-1][-1] == rank - 1:
                spans[-1].append(rank)
            else:
                spans.append([rank])
        return ", ".join(f"#{span[0]}" if len(span) == 1 else f"#{span[0]}-{span[-1]}" for span in spans)


# MERGED: One model against another.
@dataclass(frozen=True)
class Difference:
    metric: str
    first: Entry
    second: Entry
    units: int
    value: float  # first minus second, on the raw scale
    interval: Bounds | None
    p: float | None  # None if the items are too few for a test
    p_holm: float | None = None

    @property
    def apart(self) -> bool:
        return self.p_holm is not None and self.p_holm < LEVEL


def all_differences(leaderboard: Leaderboard) -> list[Difference]:
    return differences(
        leaderboard, list(combinations([each for each in leaderboard.in_order if not each.is_control], 2))
    )


def differences(leaderboard: Leaderboard, pairs: Sequence[tuple[Entry, Entry]]) -> list[Difference]:
    """On every metric on which both compete, with Holm's correction over the pairs of each."""
    metric_set = leaderboard.metric_set
    tables = {
        entry: [UnitTable.of(metric_set.metrics, run.samples) for run in entry.runs]
        for entry in {entry for pair in pairs for entry in pair}
    }
    by_metric: dict[str, list[Difference]] = {metric: [] for metric in metric_set.metrics}
    for first, second in pairs:
        for difference in _of_pair(leaderboard, first, second, tables):
            by_metric[difference.metric].append(difference)
    return [difference for family in by_metric.values() for difference in _corrected(family)]


def _of_pair(
    leaderboard: Leaderboard, first: Entry, second: Entry, tables: dict[Entry, list[UnitTable]]
) -> list[Difference]:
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
            found.append(Difference(metric.id, first, second, estimate.units, estimate.value, estimate.interval, p))
    return found


def _corrected(family: list[Difference]) -> list[Difference]:
    p_values = [each.p for each in family if each.p is not None]
    adjusted = iter(holm(p_values) if p_values else [])
    return [each if each.p is None else replace(each, p_holm=next(adjusted)) for each in family]


# MERGED: Who leads a benchmark, and whether the lead is real.
def lead_in_words(ranking: Ranking) -> str:
    leaderboard, metric = ranking.leaderboard, ranking.leaderboard.ranked_by
    ranked = [entry for entry in leaderboard.in_order if leaderboard.rank(entry)]
    if not ranked:
        reasons = list(dict.fromkeys(leaderboard.reason(entry) for entry in leaderboard.rivals))
        return f"Nobody is ranked: {reasons[0]}." if len(reasons) == 1 else "Nobody is ranked."
    leader, score = ranked[0], f"{ranked[0].raw(metric):.{metric.digits}f}"
    if len(ranked) == 1:
        return f"{leader.label} is the only one ranked, with {score} on {metric.name}."
    tied = [entry.label for entry in ranked if leaderboard.rank(entry) == 1]
    if len(tied) > 1:
        return f"Nobody leads: {some_of(tied, 4)} tie at {score} on {metric.name}."
    return f"{leader.label} leads with {score} on {metric.name}, {_verdict(ranking, leader, ranked[1:])}"


def _verdict(ranking: Ranking, leader: Entry, others: list[Entry]) -> str:
    tests: dict[Entry, Comparison | None] = {other: ranking.between(leader, other) for other in others}
    done = {other: test for other, test in tests.items() if test}
    near = [other.label for other, test in done.items() if not test.apart]
    untested = [other.label for other in others if other not in done]
    if near:
        why = " The items may be too few to show any difference." if ranking.test_notes else ""
        return f"but the lead may be chance: it is not significantly different from {some_of(near, 3)}.{why}"
    if not done:
        return "but the lead cannot be tested, for lack of enough shared per-item scores."
    verdict = f"and the lead is real: it is significantly ahead of all {len(done)} tested against it"
    if len(others) == 1:
        verdict = f"and the lead is real: it is significantly ahead of {others[0].label}"
    largest = max(test.p_holm for test in done.values())
    verdict += " (p < 0.001)." if largest < 0.001 else f" (p ≤ {largest + 0.0005:.3f})."
    if untested:
        verdict += f" It cannot be tested against {some_of(untested, 3)}."
    return verdict
