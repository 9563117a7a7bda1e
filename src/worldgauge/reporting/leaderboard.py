"""One row per generator, with its interval and the rivals from which it is not significantly different."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.display.coverage import interval_notes
from worldgauge.display.entries import Entry
from worldgauge.display.score_table import column_of, score_frame, score_table
from worldgauge.display.standings import Standings
from worldgauge.display.table import COVERAGE_LABEL, Column, Table
from worldgauge.display.table_forms import write_forms
from worldgauge.errors import UserError
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.reporting.ranking import Ranking, write_comparisons
from worldgauge.reporting.summary import summary_text
from worldgauge.scoring.metric import Metric
from worldgauge.scoring.paired import Comparison, compare_all


@dataclass(frozen=True)
class LeaderboardFiles:
    csv: Path
    for_reading: Sequence[Path]
    comparisons: Path
    summary: Path


def write_leaderboard(
    benchmark: AnyBenchmark, entries: list[Entry], ranked: Sequence[str], strict: bool, files: LeaderboardFiles
) -> None:
    """`strict` applies to all entries, though only the ranked ones get a row."""
    for entry in entries:
        if strict and entry.card.run.status == "failed":
            raise UserError(
                f"`strict` is set, and items are unscored: see `coverage` in {entry.card.artifacts.scorecard}."
            )
    standings = Standings(benchmark.scheme, [entry for entry in entries if entry.name in ranked])
    comparisons = _paired_tests(standings)
    ranking = Ranking(standings, comparisons)
    write_comparisons(files.comparisons, comparisons)
    write_csv(files.csv, [_row(ranking, entry) for entry in standings.in_order])
    write_forms(_table_for_reading(ranking), files.for_reading, label=f"{benchmark.target}-leaderboard")
    write_text(files.summary, summary_text(ranking, files.csv))


def _paired_tests(standings: Standings) -> list[Comparison]:
    """Each metric's tests are corrected for the pairs that compete on it, and for no others."""
    by_rows: dict[tuple[Entry, ...], set[str]] = {}
    for metric in standings.metrics:
        rows = tuple(entry for entry in standings.in_order if standings.can_be_tested(entry, metric))
        by_rows.setdefault(rows, set()).add(metric.id)
    comparisons = []
    for rows, metrics in by_rows.items():
        tests = compare_all({entry.name: standings.units(entry) for entry in rows})
        comparisons += [each for each in tests if each.metric in metrics]
    return comparisons


def _row(ranking: Ranking, entry: Entry) -> dict[str, object]:
    standings, coverage = ranking.standings, entry.card.coverage
    row: dict[str, object] = {"Model": entry.name}
    for metric in standings.scheme.metrics.values():
        raw = entry.raw(metric)
        row[metric.column or metric.id] = None if raw is None else round(raw, 6)
    low, high = entry.interval(standings.ranked_by) or (None, None)
    return row | {
        "rank": standings.rank(entry),
        "ranked_by": standings.ranked_by.id,
        "interval_low": low,
        "interval_high": high,
        "not_apart_from": "; ".join(ranking.not_different_from(entry)),
        "not_tested_against": "; ".join(ranking.not_tested_against(entry)),
        "scored": coverage.scored if coverage.expected else None,
        "expected": coverage.expected or None,
        "source": entry.source,
        "deviations": len(entry.card.deviations),
        "warning": ranking.warning,
        "interval_reason": entry.why_no_interval(standings.ranked_by),
        "not_ranked": "" if entry.is_control else standings.reason(entry),
    }


def _table_for_reading(ranking: Ranking) -> Table:
    standings = ranking.standings
    main, entries = standings.ranked_by, standings.entries
    others = [metric for metric in standings.metrics if metric is not main]
    leading = pd.DataFrame(
        {
            "Rank": [standings.rank(entry) for entry in entries],
            main.id: [entry.raw(main) for entry in entries],
            "95% interval": [_interval_text(entry, main) for entry in entries],
            "Paired test": [ranking.in_words(entry) or None for entry in entries],
        },
        index=[entry.name for entry in entries],
    )
    cells = pd.concat([leading, score_frame(standings, others)], axis="columns")
    cells["Scored in full"] = [entry.coverage for entry in entries]
    columns = [
        Column.unmarked("Rank"),
        column_of(main),
        Column.unmarked("95% interval"),
        Column.unmarked("Paired test"),
    ]
    columns += [*(column_of(metric) for metric in others), Column.unmarked(COVERAGE_LABEL)]
    table = score_table(standings, standings.scheme.name, cells, columns, standings.in_order)
    table.notes += [*interval_notes(standings.in_order, [main]), *ranking.test_notes]
    return table


def _interval_text(entry: Entry, metric: Metric) -> str | None:
    bounds = entry.interval(metric)
    return " to ".join(f"{bound:.{metric.digits}f}" for bound in bounds) if bounds else None
