"""What the paired tests say about a benchmark's ranking."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from worldgauge.display.standings import Entry, Standings
from worldgauge.notes import Note
from worldgauge.outputs import read_csv, write_csv
from worldgauge.records import from_json
from worldgauge.scoring.paired import Comparison

COMPARISON_COLUMNS = ("metric", "first", "second", "units", "difference", "p", "p_holm", "apart")


def write_comparisons(path: Path, comparisons: Sequence[Comparison]) -> None:
    rows = [asdict(each) | {"difference": round(each.difference, 6), "apart": each.apart} for each in comparisons]
    write_csv(path, rows, COMPARISON_COLUMNS)


def read_comparisons(path: Path) -> list[Comparison]:
    return from_json(list[Comparison], read_csv(path), path)


class Ranking:
    def __init__(self, standings: Standings, comparisons: Sequence[Comparison]) -> None:
        """In each comparison, the first generator is the one ranked higher."""
        self.standings = standings
        self._comparisons = [each for each in comparisons if each.metric == standings.ranked_by.id]
        self._differ = {frozenset((each.first, each.second)): each.apart for each in self._comparisons}
        self._ranks = {entry.name: rank for entry in standings.in_order if (rank := standings.rank(entry))}

    @property
    def reversals(self) -> list[Note]:
        return [
            Note(f"On the {each.units} items that both have, {each.second} is clearly better than {each.first}.")
            for each in self._comparisons
            if each.apart and self.standings.ranked_by.merit(each.difference) < 0
        ]

    @property
    def warning(self) -> str:
        return " ".join(note.text for note in [*self.standings.warnings, *self.reversals])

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
