"""Builds a benchmark's tables as the layout wants them: its own, and those that any benchmark can get."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.views import ViewInputs
from worldgauge.errors import UserError, some_of
from worldgauge.io.outputs import read_csv
from worldgauge.leaderboard.caveats import coverage_notes
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.score_table import INTERVALS, column_of, metric_table
from worldgauge.leaderboard.significance import model_differences
from worldgauge.leaderboard.table import Column, Table, numbers_in
from worldgauge.notes import Note
from worldgauge.scoring.checkpoints import models_of
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric, MetricSet
from worldgauge.settings.layout import Layout, RowStyle

ABLATION_LEGEND = Note(
    "The first row has scores, and the others their paired difference from it.",
    "legend",
    "Rows give their paired difference from the first.",
)
SIGNIFICANT = Note(
    "* marks p < 0.05, over the items and any seeds, after Holm's correction over the rows.",
    "legend",
    "*Significant at 5%, with Holm's correction.",
)
AGREEMENT_LEVELS = {"item": "Over single items", "generator": "Over the models' means"}


def view_inputs(benchmark: AnyBenchmark, entries: Sequence[Entry], layout: Layout) -> ViewInputs:
    """The benchmark's models, and their leaderboard as the layout wants it."""
    models = models_of(benchmark.metric_set, entries, layout)
    paper = benchmark.published if layout.baselines else None
    leaderboard = Leaderboard(benchmark.metric_set, [model.in_tables for model in models], layout.tables, paper)
    return ViewInputs(leaderboard, models, layout=layout)


def benchmark_table(benchmark: AnyBenchmark, name: str, inputs: ViewInputs) -> Table:
    """One of the benchmark's tables of scores, with the columns that the layout chooses."""
    leaderboard, options, title = inputs.leaderboard, inputs.leaderboard.options, inputs.leaderboard.metric_set.name
    if name == f"{benchmark.target}_plugins":
        title = f"{title}: additional metrics, which are outside the official scores"
        table = metric_table(leaderboard, title, [metric for metric in leaderboard.metrics if metric.is_plugin])
    elif name == f"{benchmark.target}_ablation":
        table = _ablation_table(leaderboard)
    elif benchmark.tables:
        table = benchmark.tables.build(name, inputs)
    else:
        official = [metric for metric in leaderboard.metrics if not metric.is_plugin]
        table = metric_table(leaderboard, f"Results on {title}", official)
    if name not in options.columns:
        return table
    if table.is_for_a_program:
        raise UserError(f"tables.columns.{name}: the columns of this table are fixed.")
    # A stored bundle's layout may ask for a metric that has been removed since.
    wanted = [each for each in options.columns[name] if each.lower() not in benchmark.metric_set.removed_metrics]
    return table.with_columns(wanted, f"tables.columns.{name}")


def judges_table_of(benchmark: AnyBenchmark, figures: Path, layout: Layout) -> Table:
    comparison = required(benchmark.judge_comparison)
    table, name = comparison.table(figures, layout), comparison.table_spec.name
    wanted = layout.tables.columns.get(name)
    return table.with_columns(wanted, f"tables.columns.{name}") if wanted else table


def agreement_table(metric_set: MetricSet, agreement_file: Path) -> Table:
    """How the judge agrees with people, from human_agreement.csv."""
    rows = read_csv(agreement_file)
    names = [f"{metric_set.metrics[row['metric']].name}, by {row['level']}" for row in rows]
    agreement = pd.DataFrame(rows, index=names)
    cells = numbers_in(agreement[["kendall", "spearman", "n"]])
    columns = [Column.unmarked(name, 2, "Rank correlation", "−1 to 1") for name in ("Kendall", "Spearman")]
    reasons = [reason for reason in agreement["note"].unique() if reason]
    if cells["kendall"].isna().all():
        # The reason gets a column, since the CSV form has no place for notes.
        cells["note"] = agreement["note"]
        columns += [replace(Column.unmarked(label), is_detail=True) for label in ("n", "Note")]
        notes = [Note(reason) for reason in reasons]
    else:
        columns.append(Column.unmarked("n"))
        notes = [Note(f"Where a row is blank: {reason}") for reason in reasons]
    styles = {
        name: RowStyle(label=metric_set.metrics[row["metric"]].name, group=AGREEMENT_LEVELS[row["level"]])
        for name, row in zip(names, rows, strict=True)
    }
    title = f"{metric_set.name}: the judge against people"
    return Table(title, cells, columns, notes, corner="Metric", styles=styles, ids={name: name for name in names})


def _ablation_table(leaderboard: Leaderboard) -> Table:
    """Each model's difference from the one that `tables.ablation` names."""
    [base] = [entry for entry in leaderboard.entries if entry.name == leaderboard.options.ablation]
    others = [entry for entry in leaderboard.rivals if entry is not base]
    paired = model_differences(leaderboard, [(entry, base) for entry in others])
    metrics = [each for each in leaderboard.metrics if not each.describes_judge and base.raw(each) is not None]
    testable = [each.could_be_significant for each in paired]
    cells = pd.DataFrame(index=[entry.name for entry in [base, *others]])
    columns, unpaired = [], set()
    for metric in metrics:
        own = {each.first.name: each for each in paired if each.metric == metric.id}
        values = [_difference(leaderboard, metric, entry, base) for entry in others]
        unpaired |= {entry.name for entry, value in zip(others, values, strict=True) if value is not None} - own.keys()
        cells[metric.id] = pd.Series([f"{base.raw(metric):.{metric.digits}f}", *values], cells.index, dtype=object)
        significant = {name for name, each in own.items() if each.is_significant}
        column = column_of(metric, leaderboard.metric_set)
        column = replace(column, is_signed=True, not_competing=set(cells.index), significant=significant)
        if leaderboard.options.intervals:
            column = replace(column, intervals={name: each.interval for name, each in own.items() if each.interval})
        columns.append(column)

    def notes_on(shown: Sequence[Column]) -> list[Note]:
        own = [metric for metric in metrics if metric.id in [column.metric for column in shown]]
        legends = [ABLATION_LEGEND, *([INTERVALS] if any(column.intervals for column in shown) else [])]
        if any(testable):
            legends.append(SIGNIFICANT)
        return legends + leaderboard.notes(own) + coverage_notes(leaderboard, [base, *others], own)

    notes = notes_on(columns)
    unranked = leaderboard.unranked()
    if base.name in unranked:
        notes.append(Note(f"{base.label} cannot be compared: {unranked.pop(base.name)}.", "not_comparable"))
    if unpaired:
        names = some_of([entry.label for entry in others if entry.name in unpaired], 8)
        notes.append(Note(f"Untested differences of totals, for lack of per-item scores: {names}.", "few_items"))
    if not all(testable):
        brief = "Too few cases to test " + ("some differences." if any(testable) else "any difference.")
        notes.append(Note("Some differences rest on too few items for a test.", "few_items", brief))
    styles = {entry.name: entry.style for entry in [base, *others]}
    styles[base.name] = base.style.model_copy(update={"group": None})  # so that it stays on top
    title = f"{leaderboard.metric_set.name}: differences from {base.label}"
    chosen = [entry.name for entry in [base, *others] if entry.is_best_of_several]
    return Table(title, cells, columns, notes, styles=styles, unranked=unranked, best_steps=chosen, notes_on=notes_on)


def _difference(leaderboard: Leaderboard, metric: Metric, entry: Entry, base: Entry) -> float | None:
    own, other = entry.raw(metric), base.raw(metric)
    if own is None or other is None or not (leaderboard.competes(entry, metric) and leaderboard.competes(base, metric)):
        return None
    return own - other
