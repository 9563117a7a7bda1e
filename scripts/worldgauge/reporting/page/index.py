"""The report's first page: each benchmark's leaderboard, and people's ratings."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.display.coverage import coverage_warnings, interval_notes
from worldgauge.display.entries import Entry
from worldgauge.display.score_table import metric_table
from worldgauge.display.standings import Standings
from worldgauge.notes import Note
from worldgauge.reporting.page.names import page_name
from worldgauge.reporting.page.templates import write_page
from worldgauge.reporting.people import agreement_table
from worldgauge.reporting.ranking import Ranking, read_comparisons
from worldgauge.scoring.metric import Metric


@dataclass(frozen=True)
class Board:
    ranking: Ranking
    metrics: list[Metric]
    places: dict[str, list[int | None]]  # by generator, one for each metric
    notes: list[Note]
    trivial: dict[str, list[str]]  # by metric name: the trivial videos that beat every generator


def write_index(
    entries: list[Entry],
    comparison_files: Mapping[str, Path],
    rating_files: Mapping[str, Path],
    agreement_files: Mapping[str, Path],
    output: Path,
) -> None:
    """The files are by target."""
    boards = [
        _board(Ranking(Standings(BENCHMARKS[target].scheme, entries), read_comparisons(path)))
        for target, path in comparison_files.items()
    ]
    people = [BENCHMARKS[target].people_table(path) for target, path in rating_files.items()]
    agreements = [agreement_table(BENCHMARKS[target].scheme, path) for target, path in agreement_files.items()]
    people += [table for table in agreements if table.rows]
    write_page(output, "index.html", boards=boards, people=people, page_name=page_name)


def _board(ranking: Ranking) -> Board:
    standings = ranking.standings
    metrics = sorted(
        standings.metrics,
        key=lambda metric: (metric is not standings.ranked_by, metric.id not in standings.scheme.fallbacks),
    )
    table = metric_table(standings, "", metrics)
    places: dict[str, list[int | None]] = {entry.name: [None] * len(metrics) for entry in standings.entries}
    places |= {name: [cell.place for cell in cells] for name, cells in table.rows.items()}
    above = coverage_warnings(standings.rivals)  # among the ranking's warnings
    notes = [note for note in table.notes if note.kind == "coverage" and note not in above]
    notes += interval_notes(standings.in_order, metrics) + ranking.test_notes
    winners = {metric.name: standings.trivial_winners(metric) for metric in metrics}
    return Board(ranking, metrics, places, notes, {name: trivial for name, trivial in winners.items() if trivial})
