"""The report's first page: who leads each benchmark, its scores, the consensus, and people's ratings.

The template draws one section for each benchmark.
"""

import math
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from worldgauge.benchmarks.contract import required
from worldgauge.leaderboard.caveats import interval_notes, ranking_warnings, withheld_notes
from worldgauge.leaderboard.score_table import column_of, score_frame, score_table
from worldgauge.leaderboard.significance import RankTests
from worldgauge.leaderboard.table import Cell, Table
from worldgauge.leaderboard.writing import read_comparisons
from worldgauge.notes import Note
from worldgauge.report.consensus import consensus_table
from worldgauge.report.contents import BenchmarkResults
from worldgauge.report.hidden_paths import PathHider
from worldgauge.report.html.rendering import write_page
from worldgauge.report.html.rows import Rows
from worldgauge.report.shared_tables import agreement_table, judges_table_of
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.settings.generators import control_meaning
from worldgauge.settings.layout import Layout

METRICS_PER_TABLE = 7  # as many as a window of 1280 pixels shows


def write_index(
    results: Sequence[BenchmarkResults], figures: Sequence[Path], layout: Layout, hider: PathHider, folder: Path
) -> None:
    """Writes index.html into the report's folder, and copies its figures there, so that the folder stands alone."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for figure in figures:
        shutil.copyfile(figure, folder / "figures" / figure.name)
    sections = [_Section(own, layout, [figure.name for figure in figures]) for own in results if own.ranked]
    tables = [consensus_table([section.leaderboard for section in sections])] if len(sections) > 1 else []
    rated = [own for own in results if own.contents.has_ratings]
    tables += [required(own.benchmark.human_ratings).table(own.ratings[0]) for own in rated]
    tables += [agreement_table(own.benchmark.metric_set, own.agreements[0]) for own in rated]
    compared = [own for own in results if own.contents.judges_table]
    tables += [judges_table_of(own.benchmark, own.judge_figures[0], layout) for own in compared]
    write_page(
        folder / "index.html",
        "index.html",
        sections=sections,
        tables=[printed for table in tables if not (printed := table.as_printed()).is_empty],
        shown=hider.in_text,
    )


def _split(metrics: list[Metric]) -> list[list[Metric]]:
    """Evenly, into as few tables as fit a window."""
    count = math.ceil(len(metrics) / METRICS_PER_TABLE)
    return [metrics[part * len(metrics) // count : (part + 1) * len(metrics) // count] for part in range(count)]


class _Section:
    """One benchmark's part of the page. Its rows are models, each at the step that stands for it."""

    def __init__(self, results: BenchmarkResults, layout: Layout, figures: Sequence[str]) -> None:
        self.all_rows = Rows(results.benchmark, results.ranked, layout)
        self.leaderboard = self.all_rows.leaderboard
        self.row_of = {row.entry: row for row in self.all_rows.in_tables}
        self.glossary = results.benchmark.report.glossary
        self.figures = {
            f"figures/{spec.name}.png": spec.caption
            for spec in results.contents.figures
            if f"{spec.name}.png" in figures
        }
        # Without seeds or steps, a model is a generator.
        comparisons = (results.model_comparisons if self.all_rows.has_variants else results.comparisons)[0]
        self.tests = RankTests(self.leaderboard, read_comparisons(comparisons))
        self.warnings = [*ranking_warnings(self.leaderboard), *withheld_notes(self.leaderboard.entries)]
        self.unranked = self.leaderboard.unranked()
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
        """The other metrics. Those that a paper reports stand apart, so that its rows have few gaps."""
        others = [metric for metric in self.metrics if metric is not self.leaderboard.ranked_by]
        published = [metric for metric in others if any(row.has(metric.id) for row in self.leaderboard.published)]
        return [*_split(published), *_split([metric for metric in others if metric not in published])]

    def _table_of(self, metrics: Sequence[Metric]) -> Table:
        columns = [column_of(metric) for metric in metrics]
        return score_table(self.leaderboard, "", score_frame(self.leaderboard, metrics), columns, self.rows)

    @cached_property
    def _tables(self) -> dict[str, Table]:
        """By metric id. A table of all metrics leaves out a paper's rows that have few, so those get their own."""
        whole = self._table_of(self.metrics)
        return {
            metric.id: whole
            if all(entry.name in whole.rows for entry in self.rows_with([metric]))
            else self._table_of([metric])
            for metric in self.metrics
        }

    def cell(self, entry: Entry, metric: Metric) -> Cell:
        table = self._tables[metric.id]
        return table.rows[entry.name][[column.metric for column in table.columns].index(metric.id)]

    def test_in_words(self, entry: Entry) -> str:
        if entry.name in self.unranked:
            return f"Not ranked: {self.unranked[entry.name]}"
        if not self.leaderboard.rank(entry) or len(self.leaderboard.ranks) < 2:
            return ""
        return self.tests.in_words(entry) or "significantly different from all"

    def rows_with(self, metrics: Sequence[Metric]) -> list[Entry]:
        """Those that have any of these scores."""
        return [entry for entry in self.rows if any(entry.raw(metric) is not None for metric in metrics)]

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
        kinds = ("coverage", "not_comparable", "corrected")
        notes = [note for table in self._tables.values() for note in table.notes if note.kind in kinds]
        notes += [note for entry in leaderboard.entries for note in entry.notes]
        notes += interval_notes(leaderboard.in_order, self.metrics) + self.tests.notes
        return [note for note in dict.fromkeys(notes) if note not in self.warnings]

    @property
    def controls(self) -> dict[str, str]:
        return {entry.name: control_meaning(entry.name) for entry in self.leaderboard.controls}

    @property
    def trivial(self) -> dict[str, list[str]]:
        """By metric name: the trivial videos that beat every generator."""
        winners = {metric.name: self.leaderboard.trivial_winners(metric) for metric in self.metrics}
        return {name: controls for name, controls in winners.items() if controls}
