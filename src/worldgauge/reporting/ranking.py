"""What the paired tests say about a benchmark's ranking."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from worldgauge.display.coverage import coverage_warnings
from worldgauge.display.entries import Entry
from worldgauge.display.standings import Standings
from worldgauge.io.outputs import read_csv, write_csv
from worldgauge.io.records import from_json
from worldgauge.notes import Note
from worldgauge.scoring.paired import LEVEL, Comparison, smallest_p

COMPARISON_COLUMNS = ("metric", "first", "second", "units", "difference", "p", "p_holm", "apart", "fewest_units")


def write_comparisons(path: Path, comparisons: Sequence[Comparison]) -> None:
    rows = [vars(each) | {"difference": round(each.difference, 6), "apart": each.apart} for each in comparisons]
    write_csv(path, rows, COMPARISON_COLUMNS)


def read_comparisons(path: Path) -> list[Comparison]:
    """Also from a file of comparisons between models, which leaves out p where the items are too few."""
    return from_json(list[Comparison], [row for row in read_csv(path) if row["p"]], path)


class Ranking:
    def __init__(self, standings: Standings, comparisons: Sequence[Comparison]) -> None:
        """In each comparison, the first generator is the one ranked higher."""
        self.standings = standings
        ranked = {entry.name for entry in standings.entries if standings.rank(entry)}
        self._comparisons = [
            each
            for each in comparisons
            if each.metric == standings.ranked_by.id and ranked >= {each.first, each.second}
        ]
        self._by_pair = {frozenset((each.first, each.second)): each for each in self._comparisons}
        self._differ = {pair: each.apart for pair, each in self._by_pair.items()}
        self._ranks = {entry.name: rank for entry in standings.in_order if (rank := standings.rank(entry))}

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
        notes = [*self.standings.notes(), *coverage_warnings(self.standings.rivals)]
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
