"""The report's first page: who leads each benchmark, its scores, the consensus, and people's ratings."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from worldgauge.benchmarks.contract import required
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.leaderboard.caveats import coverage_warnings, interval_notes
from worldgauge.leaderboard.score_table import column_of, score_frame, score_table
from worldgauge.leaderboard.significance import Ranking, lead_in_words, read_comparisons
from worldgauge.leaderboard.table import Cell, Table
from worldgauge.notes import Note
from worldgauge.report.consensus import consensus_table
from worldgauge.report.hidden_paths import PathHider
from worldgauge.report.html.links import run_label
from worldgauge.report.html.rendering import write_page
from worldgauge.report.shared_tables import agreement_table
from worldgauge.report.tables import exhibit_inputs
from worldgauge.scoring.bootstrap import leaves
from worldgauge.scoring.checkpoints import Model
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.settings.generators import control_meaning
from worldgauge.settings.root import Layout

# MERGED: One benchmark's part of the first page.
METRICS_PER_TABLE = 7  # as many as a window of 1280 pixels shows


@dataclass
class Board:
    ranking: Ranking
    models: Sequence[Model]
    glossary: Mapping[str, str]
    figures: list[str]  # from the report's folder

    def __post_init__(self) -> None:
        self.leaderboard = self.ranking.leaderboard
        self.lead = lead_in_words(self.ranking)
        self.apart = self.leaderboard.apart()
        self.rows = [*self.leaderboard.in_order, *self.leaderboard.published]

    @cached_property
    def metrics(self) -> list[Metric]:
        """The ranking's first, and then the other headline metrics."""
        metric_set, first = self.leaderboard.metric_set, self.leaderboard.ranked_by
        return sorted(
            self.leaderboard.metrics, key=lambda metric: (metric is not first, metric.id not in metric_set.fallbacks)
        )

    @property
    def other_tables(self) -> list[list[Metric]]:
        others = [metric for metric in self.metrics if metric is not self.leaderboard.ranked_by]
        count = -(-len(others) // METRICS_PER_TABLE)
        return [others[part * len(others) // count : (part + 1) * len(others) // count] for part in range(count)]

    @cached_property
    def _table(self) -> Table:
        columns = [column_of(metric) for metric in self.metrics]
        return score_table(self.leaderboard, "", score_frame(self.leaderboard, self.metrics), columns, self.rows)

    def cell(self, entry: Entry, metric: Metric) -> Cell:
        return self._table.rows[entry.name][[column.metric for column in self._table.columns].index(metric.id)]

    def test_in_words(self, entry: Entry) -> str:
        if entry.name in self.apart:
            return f"Not ranked: {self.apart[entry.name]}"
        ranked = [each for each in self.leaderboard.rivals if self.leaderboard.rank(each)]
        if entry not in ranked or len(ranked) < 2:
            return ""
        return self.ranking.in_words(entry) or "significantly different from all"

    def basis(self, entry: Entry, metric: Metric) -> str:
        """How many items a score rests on."""
        count = entry.sample_count(metric.id)
        if not count:
            return ""
        parts = [entry.sample_count(part) or count for part in leaves(self.leaderboard.metric_set.metrics, metric.id)]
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
        for metric in self.leaderboard.metric_set.metrics.values():
            if metric not in self.metrics:
                reasons = dict.fromkeys(self.why_absent(entry, metric) for entry in self.leaderboard.entries)
                absent.setdefault("; or ".join(reasons), []).append(metric.name)
        return absent

    @property
    def notes(self) -> list[Note]:
        leaderboard = self.leaderboard
        above = [*leaderboard.notes(), *coverage_warnings(leaderboard.rivals)]  # the ranking's own warning
        notes = [
            note
            for note in self._table.notes
            if note.kind in ("coverage", "not_comparable", "corrected") and note not in above
        ]
        notes += [note for entry in leaderboard.entries for note in entry.notes]
        return list(dict.fromkeys(notes + interval_notes(leaderboard.in_order, self.metrics) + self.ranking.test_notes))

    @property
    def controls(self) -> dict[str, str]:
        return {entry.name: control_meaning(entry.name) for entry in self.leaderboard.controls}

    @property
    def trivial(self) -> dict[str, list[str]]:
        """By metric name: the trivial videos that beat every generator."""
        winners = {metric.name: self.leaderboard.trivial_winners(metric) for metric in self.metrics}
        return {name: controls for name, controls in winners.items() if controls}


@dataclass(frozen=True)
class IndexInputs:
    entries: list[Entry]
    # These are by target.
    comparisons: Mapping[str, Path]  # between models
    ratings: Mapping[str, Path] = field(default_factory=dict)
    agreements: Mapping[str, Path] = field(default_factory=dict)
    figures: Sequence[Path] = ()


def write_index(inputs: IndexInputs, layout: Layout, hider: PathHider, output: Path, figure_folder: Path) -> None:
    figure_folder.mkdir(parents=True, exist_ok=True)
    for figure in inputs.figures:
        shutil.copyfile(figure, figure_folder / figure.name)  # so that the report's folder stands alone
    boards = []
    for target, path in inputs.comparisons.items():
        exhibit = exhibit_inputs(BENCHMARKS[target], inputs.entries, layout)
        figures = [f"{figure_folder.name}/{each.name}" for each in inputs.figures if each.name.startswith(f"{target}_")]
        ranking = Ranking(exhibit.leaderboard, read_comparisons(path))
        boards.append(Board(ranking, exhibit.models, BENCHMARKS[target].report.glossary, figures))
    tables = [consensus_table([board.leaderboard for board in boards])] if len(boards) > 1 else []
    tables += [required(BENCHMARKS[target].human_ratings).table(path) for target, path in inputs.ratings.items()]
    tables += [agreement_table(BENCHMARKS[target].metric_set, path) for target, path in inputs.agreements.items()]
    tables = [table for table in tables if table.rows]
    label_of = partial(run_label, layout=layout)
    write_page(output, "index.html", boards=boards, tables=tables, run_label=label_of, shown=hider.in_text)
