"""One benchmark's part of the first page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from worldgauge.display.coverage import coverage_warnings, interval_notes
from worldgauge.display.entries import Entry
from worldgauge.display.models import Model
from worldgauge.display.score_table import column_of, score_frame, score_table
from worldgauge.display.table import Cell, Table
from worldgauge.notes import Note
from worldgauge.reporting.page.lead import lead_in_words
from worldgauge.reporting.ranking import Ranking
from worldgauge.scoring.metric import Metric
from worldgauge.scoring.resampling import leaves
from worldgauge.settings.generators import control_meaning

METRICS_PER_TABLE = 7  # as many as a window of 1280 pixels shows


@dataclass
class Board:
    ranking: Ranking
    models: Sequence[Model]
    glossary: Mapping[str, str]
    figures: list[str]  # from the report's folder

    def __post_init__(self) -> None:
        self.standings = self.ranking.standings
        self.lead = lead_in_words(self.ranking)
        self.apart = self.standings.apart()
        self.rows = [*self.standings.in_order, *self.standings.published]

    @cached_property
    def metrics(self) -> list[Metric]:
        """The ranking's first, and then the other headline metrics."""
        scheme, first = self.standings.scheme, self.standings.ranked_by
        return sorted(
            self.standings.metrics, key=lambda metric: (metric is not first, metric.id not in scheme.fallbacks)
        )

    @property
    def other_tables(self) -> list[list[Metric]]:
        others = [metric for metric in self.metrics if metric is not self.standings.ranked_by]
        count = -(-len(others) // METRICS_PER_TABLE)
        return [others[part * len(others) // count : (part + 1) * len(others) // count] for part in range(count)]

    @cached_property
    def _table(self) -> Table:
        columns = [column_of(metric) for metric in self.metrics]
        return score_table(self.standings, "", score_frame(self.standings, self.metrics), columns, self.rows)

    def cell(self, entry: Entry, metric: Metric) -> Cell:
        return self._table.rows[entry.name][[column.metric for column in self._table.columns].index(metric.id)]

    def test_in_words(self, entry: Entry) -> str:
        if entry.name in self.apart:
            return f"Not ranked: {self.apart[entry.name]}"
        ranked = [each for each in self.standings.rivals if self.standings.rank(each)]
        if entry not in ranked or len(ranked) < 2:
            return ""
        return self.ranking.in_words(entry) or "significantly different from all"

    def basis(self, entry: Entry, metric: Metric) -> str:
        """How many items a score rests on."""
        count = entry.sample_count(metric.id)
        if not count:
            return ""
        parts = [entry.sample_count(part) or count for part in leaves(self.standings.scheme.metrics, metric.id)]
        return f"n = {count}" if min(parts) == count else f"n = {min(parts)} to {count}"

    def why_absent(self, entry: Entry, metric: Metric) -> str:
        if entry.is_published:
            return "not published"
        score = entry.card.metrics.per_metric.get(metric.id)
        return (score.reason if score else None) or "not computed for it"

    @property
    def absent_metrics(self) -> dict[str, list[str]]:
        """By reason: the metrics that no generator has."""
        absent: dict[str, list[str]] = {}
        for metric in self.standings.scheme.metrics.values():
            if metric not in self.metrics:
                reasons = dict.fromkeys(self.why_absent(entry, metric) for entry in self.standings.entries)
                absent.setdefault("; or ".join(reasons), []).append(metric.name)
        return absent

    @property
    def notes(self) -> list[Note]:
        standings = self.standings
        above = [*standings.notes(), *coverage_warnings(standings.rivals)]  # the ranking's own warning
        notes = [
            note
            for note in self._table.notes
            if note.kind in ("coverage", "not_comparable", "corrected") and note not in above
        ]
        notes += [note for entry in standings.entries for note in entry.notes]
        return list(dict.fromkeys(notes + interval_notes(standings.in_order, self.metrics) + self.ranking.test_notes))

    @property
    def controls(self) -> dict[str, str]:
        return {entry.name: control_meaning(entry.name) for entry in self.standings.controls}

    @property
    def trivial(self) -> dict[str, list[str]]:
        """By metric name: the trivial videos that beat every generator."""
        winners = {metric.name: self.standings.trivial_winners(metric) for metric in self.metrics}
        return {name: controls for name, controls in winners.items() if controls}
