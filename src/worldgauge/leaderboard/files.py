"""One row per generator, with its interval and the rivals from which it is not significantly different."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.errors import UserError
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.leaderboard.caveats import apart_notes, interval_notes
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.score_table import column_of, score_frame, score_table
from worldgauge.leaderboard.significance import Difference, Ranking, all_differences, write_comparisons
from worldgauge.leaderboard.table import COVERAGE_LABEL, Column, Table
from worldgauge.leaderboard.table_writers import write_forms
from worldgauge.scoring.checkpoints import Model, models_of, seed_values, spread_of
from worldgauge.scoring.comparability import Contest
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric, MetricSet
from worldgauge.scoring.paired_tests import Comparison, compare_all
from worldgauge.settings.root import Layout

# MERGED: The scores as plain text, for the end of a run.
GENERATORS_PER_BLOCK = 6
LONGEST_REASON = 240


def summary_text(ranking: Ranking, csv_file: Path) -> str:
    leaderboard = ranking.leaderboard
    entries = leaderboard.in_order
    blocks = [entries[start : start + GENERATORS_PER_BLOCK] for start in range(0, len(entries), GENERATORS_PER_BLOCK)]
    lines = [note.text for note in [*leaderboard.notes(), *apart_notes(leaderboard)]]
    if leaderboard.audit_in_words:
        lines.append(leaderboard.audit_in_words)
    lines += [f"{entry.name}: {remark}" for entry in entries for remark in _remarks(entry)]
    deviations = max(len(entry.card.deviations) for entry in entries)
    if deviations:
        lines.append(f"Not the paper's protocol: a scorecard lists up to {deviations} deviation(s).")
    lines.append(f"Files: {csv_file} and {csv_file.parent}/<generator>/scorecard.json")
    grids = "\n\n".join(_aligned(_grid(leaderboard, block)) for block in blocks)
    body = textwrap.indent("\n".join([grids, *lines]), "  ")
    return f"{leaderboard.metric_set.name}\n{body}\n"


def _grid(leaderboard: Leaderboard, entries: list[Entry]) -> list[list[str]]:
    grid = [["", *(f"{entry.name} (imported)" if entry.source == "imported" else entry.name for entry in entries)]]
    for metric in leaderboard.metrics:
        label = metric.name if metric.higher_is_better else f"{metric.name} (lower is better)"
        values = [entry.raw(metric) for entry in entries]
        grid.append([label, *("-" if value is None else f"{value:.{metric.digits}f}" for value in values)])
    grid.append(["Items scored in full", *(entry.coverage for entry in entries)])
    return grid


def _remarks(entry: Entry) -> list[str]:
    missing, failed = entry.card.coverage.missing, entry.card.coverage.failed
    remarks = []
    if not entry.card.normalization_ok:
        remarks.append("NOTHING could be scored.")
    if missing:
        remarks.append(f"{len(missing)} missing (first: {missing[0]})")
    if failed:
        reason = textwrap.shorten(failed[0].reason, LONGEST_REASON)
        remarks.append(f"{len(failed)} not fully scored (first: {failed[0].id}: {reason})")
    if not entry.is_control:
        remarks += [note.text for note in entry.card.notes_of("not_generated")]
        remarks += [note.text for note in entry.card.notes_of("suspect_clips")]
    return remarks


def _aligned(grid: list[list[str]]) -> str:
    label_width, *widths = [max(len(cell) for cell in column) for column in zip(*grid, strict=True)]
    lines = []
    for label, *cells in grid:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join([label.ljust(label_width), *padded]).rstrip())
    return "\n".join(lines)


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
    leaderboard = Leaderboard(benchmark.metric_set, [entry for entry in entries if entry.name in ranked])
    comparisons = _paired_tests(leaderboard)
    ranking = Ranking(leaderboard, comparisons)
    write_comparisons(files.comparisons, comparisons)
    write_csv(files.csv, [_row(ranking, entry) for entry in leaderboard.in_order])
    write_forms(_table_for_reading(ranking), files.for_reading, label=f"{benchmark.target}-leaderboard")
    write_text(files.summary, summary_text(ranking, files.csv))


def _paired_tests(leaderboard: Leaderboard) -> list[Comparison]:
    """Each metric's tests are corrected for the pairs that compete on it, and for no others."""
    by_rows: dict[tuple[Entry, ...], set[str]] = {}
    for metric in leaderboard.metrics:
        rows = tuple(entry for entry in leaderboard.in_order if leaderboard.can_be_tested(entry, metric))
        by_rows.setdefault(rows, set()).add(metric.id)
    comparisons = []
    for rows, metrics in by_rows.items():
        tests = compare_all({entry.name: leaderboard.units(entry) for entry in rows})
        comparisons += [each for each in tests if each.metric in metrics]
    return comparisons


def _row(ranking: Ranking, entry: Entry) -> dict[str, object]:
    leaderboard, coverage = ranking.leaderboard, entry.card.coverage
    row: dict[str, object] = {"Model": entry.name}
    for metric in leaderboard.metric_set.metrics.values():
        raw = entry.raw(metric)
        row[metric.column or metric.id] = None if raw is None else round(raw, 6)
    low, high = entry.interval(leaderboard.ranked_by) or (None, None)
    return row | {
        "rank": leaderboard.rank(entry),
        "ranked_by": leaderboard.ranked_by.id,
        "interval_low": low,
        "interval_high": high,
        "not_apart_from": "; ".join(ranking.not_different_from(entry)),
        "not_tested_against": "; ".join(ranking.not_tested_against(entry)),
        "scored": coverage.scored if coverage.expected else None,
        "expected": coverage.expected or None,
        "source": entry.source,
        "deviations": len(entry.card.deviations),
        "warning": ranking.warning,
        "interval_reason": entry.why_no_interval(leaderboard.ranked_by),
        "not_ranked": "" if entry.is_control else leaderboard.reason(entry),
    }


def _table_for_reading(ranking: Ranking) -> Table:
    leaderboard = ranking.leaderboard
    main, entries = leaderboard.ranked_by, leaderboard.entries
    others = [metric for metric in leaderboard.metrics if metric is not main]
    leading = pd.DataFrame(
        {
            "Rank": [leaderboard.rank(entry) for entry in entries],
            main.id: [entry.raw(main) for entry in entries],
            "95% interval": [_interval_text(entry, main) for entry in entries],
            "Paired test": [ranking.in_words(entry) or None for entry in entries],
        },
        index=[entry.name for entry in entries],
    )
    cells = pd.concat([leading, score_frame(leaderboard, others)], axis="columns")
    cells["Scored in full"] = [entry.coverage for entry in entries]
    columns = [
        Column.unmarked("Rank"),
        column_of(main),
        Column.unmarked("95% interval"),
        Column.unmarked("Paired test"),
    ]
    columns += [*(column_of(metric) for metric in others), Column.unmarked(COVERAGE_LABEL)]
    table = score_table(leaderboard, leaderboard.metric_set.name, cells, columns, leaderboard.in_order)
    table.notes += [*interval_notes(leaderboard.in_order, [main]), *ranking.test_notes]
    return table


def _interval_text(entry: Entry, metric: Metric) -> str | None:
    bounds = entry.interval(metric)
    return " to ".join(f"{bound:.{metric.digits}f}" for bound in bounds) if bounds else None


# MERGED: Each model's scores over its seeds, at every step, and the paired tests between models.
SCORE_COLUMNS = ("model", "step", "metric", "mean", "sd", "seeds", "low", "high", "n", "warning", "not_ranked")
DIFFERENCE_COLUMNS = ("metric", "first", "second", "units", "difference", "low", "high", "p", "p_holm", "apart")
DIGITS = 6


@dataclass(frozen=True)
class ModelFiles:
    scores: Path
    comparisons: Path
    summary: Path


def write_model_scores(metric_set: MetricSet, entries: list[Entry], layout: Layout, files: ModelFiles) -> None:
    """Without seeds or steps the leaderboard has it all, so the comparisons and the summary are left empty."""
    models = models_of(metric_set, entries, layout)
    leaderboard = Leaderboard(metric_set, [model.in_tables for model in models])
    write_csv(files.scores, list(_score_rows(leaderboard.metric_set, models)), SCORE_COLUMNS)
    has_variants = any(model.has_variants for model in models)
    differences = all_differences(leaderboard) if has_variants else []
    write_csv(files.comparisons, [_difference_row(each) for each in differences], DIFFERENCE_COLUMNS)
    write_text(files.summary, _summary(leaderboard, models, files.scores) if has_variants else "")


def _score_rows(metric_set: MetricSet, models: Sequence[Model]) -> Iterator[dict[str, object]]:
    for model in models:
        others = [other.in_tables for other in models if other is not model and not other.in_tables.is_control]
        for step, entry in model.checkpoints.items():
            contest = (
                None if entry.is_control else Contest(metric_set, [*others, entry])
            )  # as if the tables had this step
            for metric in metric_set.metrics.values():
                if entry.raw(metric) is None:
                    continue
                low, high = entry.interval(metric) or (None, None)
                yield {
                    "model": model.name,
                    "step": step,
                    "metric": metric.id,
                    "mean": _rounded(entry.raw(metric)),
                    "sd": _rounded(spread_of(entry, metric)),
                    "seeds": len(seed_values(entry, metric)),
                    "low": low,
                    "high": high,
                    "n": entry.sample_count(metric.id),
                    "warning": " ".join(note.text for note in entry.notes if note.kind == "coverage"),
                    "not_ranked": contest.reason(entry.name, metric) if contest else "",
                }


def _difference_row(difference: Difference) -> dict[str, object]:
    low, high = difference.interval or (None, None)
    return {
        "metric": difference.metric,
        "first": difference.first.name,
        "second": difference.second.name,
        "units": difference.units,
        "difference": _rounded(difference.value),
        "low": _rounded(low),
        "high": _rounded(high),
        "p": difference.p,
        "p_holm": difference.p_holm,
        "apart": difference.apart,
    }


def _summary(leaderboard: Leaderboard, models: Sequence[Model], scores_file: Path) -> str:
    metric = leaderboard.ranked_by
    lines, notes = [f"{leaderboard.metric_set.name} by model: {metric.name}, as mean ± sd over seeds"], []
    for model in models:
        for step, entry in model.checkpoints.items():
            mean, spread = entry.raw(metric), spread_of(entry, metric)
            score = "-" if mean is None else f"{mean:.{metric.digits}f}"
            if spread is not None:
                score += f" ± {spread:.{metric.digits}f} ({len(seed_values(entry, metric))} seeds)"
            lines.append(f"{model.name}{'' if step is None else f', step {step}'}: {score}")
        notes += [note for note in model.in_tables.notes if note.kind == "coverage"]
    notes += apart_notes(leaderboard)
    return "\n  ".join([*lines, *(note.text for note in notes), f"File: {scores_file}"]) + "\n"


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, DIGITS)
