"""Each model's difference from a chosen one."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from worldgauge.errors import some_of
from worldgauge.io.outputs import read_csv
from worldgauge.leaderboard.caveats import coverage_notes
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.score_table import INTERVALS, column_of
from worldgauge.leaderboard.significance import differences
from worldgauge.leaderboard.table import Column, Table, numbers_in
from worldgauge.notes import Note
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric, MetricSet

ABLATION_LEGEND = (
    "The first row has scores, and the others their paired difference from it. "
    "* marks p < 0.05, over the items and any seeds, after Holm's correction over the rows."
)


def ablation_table(leaderboard: Leaderboard, base_name: str) -> Table:
    [base] = [entry for entry in leaderboard.entries if entry.name == base_name]
    others = [entry for entry in leaderboard.rivals if entry is not base]
    paired = differences(leaderboard, [(entry, base) for entry in others])
    metrics = [each for each in leaderboard.metrics if not each.describes_judge and base.raw(each) is not None]
    cells = pd.DataFrame(index=[entry.name for entry in [base, *others]])
    columns, unpaired = [], set()
    for metric in metrics:
        own = {each.first.name: each for each in paired if each.metric == metric.id}
        values = [_difference(leaderboard, metric, entry, base) for entry in others]
        unpaired |= {e.name for e, value in zip(others, values, strict=True) if value is not None and e.name not in own}
        cells[metric.id] = pd.Series([f"{base.raw(metric):.{metric.digits}f}", *values], cells.index, dtype=object)
        column = replace(column_of(metric), is_signed=True, out_of_contest=set(cells.index))
        column = replace(column, significant={name for name, each in own.items() if each.apart})
        if leaderboard.options.intervals:
            column = replace(column, intervals={name: each.interval for name, each in own.items() if each.interval})
        columns.append(column)
    notes = [Note(ABLATION_LEGEND, "legend"), *([INTERVALS] if any(column.intervals for column in columns) else [])]
    notes += leaderboard.notes(metrics) + coverage_notes(leaderboard, [base, *others], metrics)
    apart = leaderboard.apart()
    if base.name in apart:
        notes.append(Note(f"{base.label} cannot be compared: {apart.pop(base.name)}.", "not_comparable"))
    if unpaired:
        names = some_of([entry.label for entry in others if entry.name in unpaired], 8)
        notes.append(Note(f"Untested differences of totals, for lack of per-item scores: {names}.", "few_items"))
    if any(each.p is None for each in paired):
        notes.append(Note("Some differences rest on too few items for a test.", "few_items"))
    styles = {entry.name: entry.style for entry in [base, *others]}
    styles[base.name] = base.style.model_copy(update={"group": None})  # so that it stays on top
    title = f"{leaderboard.metric_set.name}: differences from {base.label}"
    return Table(title, cells, columns, notes, styles=styles, apart=apart)


def _difference(leaderboard: Leaderboard, metric: Metric, entry: Entry, base: Entry) -> float | None:
    own, other = entry.raw(metric), base.raw(metric)
    if own is None or other is None or not (leaderboard.competes(entry, metric) and leaderboard.competes(base, metric)):
        return None
    return own - other


# MERGED: How the judge agrees with people, as a table.
def agreement_table(metric_set: MetricSet, agreement_file: Path) -> Table:
    rows = read_csv(agreement_file)
    names = [f"{metric_set.metrics[row['metric']].name}, by {row['level']}" for row in rows]
    agreement = pd.DataFrame(rows, index=names)
    cells = numbers_in(agreement[["kendall", "spearman", "n"]])
    columns = [Column.unmarked("Kendall", 2), Column.unmarked("Spearman", 2), Column.unmarked("n")]
    notes = []
    if cells["kendall"].isna().all():
        # In a column, since the CSV form has no place for notes.
        cells["note"] = agreement["note"]
        columns.append(Column.unmarked("Note"))
    else:
        notes = [Note(f"Where a row is blank: {reason}") for reason in agreement["note"].unique() if reason]
    return Table(f"{metric_set.name}: the judge against people", cells, columns, notes, corner="Metric")
