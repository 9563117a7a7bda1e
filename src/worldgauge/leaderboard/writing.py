"""Writes one benchmark's leaderboard files. They have a row for each generator, so each seed and step has its own."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from worldgauge.errors import UserError
from worldgauge.io.outputs import read_csv, write_csv, write_text
from worldgauge.io.records import from_json
from worldgauge.leaderboard.caveats import interval_notes, ranking_warnings, unranked_notes, withheld_notes
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.score_table import column_of, score_frame, score_table
from worldgauge.leaderboard.significance import RankTests, generator_tests
from worldgauge.leaderboard.table import COVERAGE_LABEL, Column, Table
from worldgauge.leaderboard.table_writers import write_table
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric, MetricSet
from worldgauge.scoring.paired_tests import PairedTest

TEST_COLUMNS = ("metric", "first", "second", "units", "difference", "p", "p_holm", "apart", "fewest_units")
DIGITS = 6
GENERATORS_PER_BLOCK = 6  # of the summary, so that it fits a terminal
LONGEST_REASON = 240


@dataclass(frozen=True)
class LeaderboardFiles:
    csv: Path
    for_reading: Sequence[Path]  # Markdown and LaTeX
    comparisons: Path
    summary: Path


def require_all_scored(entries: Sequence[Entry]) -> None:
    """What `strict` demands."""
    for entry in entries:
        if entry.card.run.status == "failed":
            raise UserError(
                f"`strict` is set, and items are unscored: see `coverage` in {entry.card.artifacts.scorecard}."
            )


def write_leaderboard(metric_set: MetricSet, entries: Sequence[Entry], files: LeaderboardFiles) -> None:
    leaderboard = Leaderboard(metric_set, entries)
    all_tests = generator_tests(leaderboard)
    write_csv(files.comparisons, comparison_rows(all_tests), TEST_COLUMNS)
    tests = RankTests(leaderboard, all_tests)
    warning = " ".join(note.text for note in ranking_warnings(leaderboard))
    write_csv(files.csv, [_generator_row(tests, entry, warning) for entry in leaderboard.in_order])
    write_table(_table_for_reading(tests), files.for_reading, label=f"{metric_set.target}-leaderboard")
    write_text(files.summary, _generator_summary(leaderboard, files.csv))


def read_comparisons(path: Path) -> list[PairedTest]:
    """From either file of comparisons. That of the models leaves out p where the items are too few."""
    return from_json(list[PairedTest], [row for row in read_csv(path) if row["p"]], path)


def comparison_rows(tests: Sequence[PairedTest]) -> list[dict[str, object]]:
    return [vars(test) | {"difference": rounded(test.difference), "apart": test.is_significant} for test in tests]


def _generator_row(tests: RankTests, entry: Entry, warning: str) -> dict[str, object]:
    leaderboard, coverage = tests.leaderboard, entry.card.coverage
    row: dict[str, object] = {"Model": entry.name}
    for metric in leaderboard.metric_set.metrics.values():
        row[metric.column or metric.id] = rounded(entry.raw(metric))
    low, high = entry.interval(leaderboard.ranked_by) or (None, None)
    return row | {
        "rank": leaderboard.rank(entry),
        "ranked_by": leaderboard.ranked_by.id,
        "interval_low": low,
        "interval_high": high,
        "not_apart_from": "; ".join(tests.not_different_from(entry)),
        "not_tested_against": "; ".join(tests.not_tested_against(entry)),
        "scored": coverage.scored if coverage.expected else None,
        "expected": coverage.expected or None,
        "source": entry.source,
        "deviations": len(entry.card.deviations),
        "warning": warning,
        "interval_reason": entry.why_no_interval(leaderboard.ranked_by),
        "not_ranked": "" if entry.is_control else leaderboard.reason(entry),
    }


def _table_for_reading(tests: RankTests) -> Table:
    leaderboard = tests.leaderboard
    main, entries = leaderboard.ranked_by, leaderboard.entries
    others = [metric for metric in leaderboard.metrics if metric is not main]
    leading = pd.DataFrame(
        {
            "Rank": [leaderboard.rank(entry) for entry in entries],
            main.id: [entry.raw(main) for entry in entries],
            "95% interval": [_interval_text(entry, main) for entry in entries],
            "not_apart_from": [tests.as_ranks(tests.not_different_from(entry)) or None for entry in entries],
            "not_tested_against": [tests.as_ranks(tests.not_tested_against(entry)) or None for entry in entries],
        },
        index=[entry.name for entry in entries],
    )
    cells = pd.concat([leading, score_frame(leaderboard, others)], axis="columns")
    cells["Scored in full"] = [entry.coverage for entry in entries]
    columns = [
        Column.unmarked("Rank"),
        column_of(main),
        Column.unmarked("95% interval"),
        Column.unmarked("Not significantly different from"),
        Column.unmarked("Untested against"),
    ]
    columns += [column_of(metric, leaderboard.metric_set) for metric in others]
    columns.append(Column.unmarked(COVERAGE_LABEL, scale="cases"))
    table = score_table(leaderboard, leaderboard.metric_set.name, cells, columns, leaderboard.in_order)
    table.notes += [*interval_notes(leaderboard.in_order, [main]), *tests.notes]
    return table


def _interval_text(entry: Entry, metric: Metric) -> str | None:
    bounds = entry.interval(metric)
    return " to ".join(f"{bound:.{metric.digits}f}" for bound in bounds) if bounds else None


def _generator_summary(leaderboard: Leaderboard, csv_file: Path) -> str:
    """The scores as plain text, for the end of a run."""
    entries = leaderboard.in_order
    withheld = withheld_notes(entries)
    if withheld and not any(entry.card.normalization_ok for entry in entries):  # the judge's fault, not the clips'
        return "\n  ".join([leaderboard.metric_set.name, *(note.text for note in withheld)]) + "\n"
    blocks = [entries[start : start + GENERATORS_PER_BLOCK] for start in range(0, len(entries), GENERATORS_PER_BLOCK)]
    lines = [note.text for note in [*leaderboard.notes(), *unranked_notes(leaderboard), *withheld]]
    if leaderboard.audit_in_words:
        lines.append(leaderboard.audit_in_words)
    lines += [f"{entry.name}: {problem}" for entry in entries for problem in _problems(entry)]
    if any(entry.card.deviations for entry in entries):
        lines.append("Not the paper's protocol: each scorecard lists its deviations.")
    lines.append(f"Files: {csv_file} and {csv_file.parent}/<generator>/scorecard.json")
    grids = "\n\n".join(_aligned(_grid(leaderboard, block)) for block in blocks)
    body = textwrap.indent("\n".join([grids, *lines]), "  ")
    return f"{leaderboard.metric_set.name}\n{body}\n"


def _grid(leaderboard: Leaderboard, entries: list[Entry]) -> list[list[str]]:
    grid = [["", *(f"{entry.name} (imported)" if entry.source == "imported" else entry.name for entry in entries), ""]]
    for metric in leaderboard.metrics:
        label = metric.name if metric.higher_is_better else f"{metric.name} (lower is better)"
        values = [entry.raw(metric) for entry in entries]
        grid.append([label, *("-" if value is None else f"{value:.{metric.digits}f}" for value in values)])
        grid[-1].append(f"({metric.scale})" if metric.scale else "")
    grid.append(["Items scored in full", *(entry.coverage for entry in entries), ""])
    return grid


def _problems(entry: Entry) -> list[str]:
    missing, failed = entry.card.coverage.missing, entry.card.coverage.failed
    problems = []
    if not entry.card.normalization_ok:
        problems.append("NOTHING could be scored.")
    if missing:
        problems.append(f"{len(missing)} missing (first: {missing[0]})")
    if failed:
        reason = textwrap.shorten(failed[0].reason, LONGEST_REASON)
        problems.append(f"{len(failed)} not fully scored (first: {failed[0].id}: {reason})")
    if not entry.is_control:
        problems += [note.text for note in entry.card.notes_of("not_generated")]
        problems += [note.text for note in entry.card.notes_of("suspect_clips")]
    return problems


def _aligned(grid: list[list[str]]) -> str:
    label_width, *widths = [max(len(cell) for cell in column) for column in zip(*grid, strict=True)]
    lines = []
    for label, *cells in grid:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join([label.ljust(label_width), *padded]).rstrip())
    return "\n".join(lines)


def rounded(value: float | None) -> float | None:
    return None if value is None else round(value, DIGITS)
