"""Each model's difference from a chosen one."""

from dataclasses import replace

import pandas as pd

from worldgauge.display.coverage import coverage_notes
from worldgauge.display.differences import Difference, differences
from worldgauge.display.entries import Entry
from worldgauge.display.score_table import INTERVALS, column_of
from worldgauge.display.standings import Standings
from worldgauge.display.table import Table
from worldgauge.errors import some_of
from worldgauge.notes import Note
from worldgauge.scoring.metric import Metric

LEGEND = (
    "The first row has scores, and the others their paired difference from it, on the items that both have. "
    "* marks p < 0.05, over the items and any seeds, after Holm's correction over the rows."
)


def ablation_table(standings: Standings, base_name: str) -> Table:
    [base] = [entry for entry in standings.entries if entry.name == base_name]
    others = [entry for entry in standings.rivals if entry is not base]
    paired = differences(standings.scheme, [(entry, base) for entry in others])
    metrics = [each for each in standings.metrics if not each.describes_judge and base.raw(each) is not None]
    cells = pd.DataFrame(index=[entry.name for entry in [base, *others]])
    columns, unpaired = [], set()
    for metric in metrics:
        own = {each.first.name: each for each in paired if each.metric == metric.id}
        values = [_difference(metric, entry, base, own.get(entry.name)) for entry in others]
        unpaired |= {e.name for e, value in zip(others, values, strict=True) if value is not None and e.name not in own}
        cells[metric.id] = pd.Series([f"{base.raw(metric):.{metric.digits}f}", *values], cells.index, dtype=object)
        column = replace(column_of(metric), is_signed=True, out_of_contest=set(cells.index))
        column = replace(column, significant={name for name, each in own.items() if each.apart})
        if standings.options.intervals:
            column = replace(column, intervals={name: each.interval for name, each in own.items() if each.interval})
        columns.append(column)
    notes = [Note(LEGEND, "legend"), *([INTERVALS] if any(column.intervals for column in columns) else [])]
    notes += (
        standings.judge_warnings(metrics) + standings.warnings + coverage_notes(standings, [base, *others], metrics)
    )
    if unpaired:
        names = some_of([entry.label for entry in others if entry.name in unpaired], 8)
        notes.append(Note(f"Untested differences of totals, for lack of shared items: {names}.", "not_comparable"))
    if any(each.p is None for each in paired):
        notes.append(Note("Some differences rest on too few items for a test.", "few_items"))
    styles = {entry.name: entry.style for entry in [base, *others]}
    styles[base.name] = base.style.model_copy(update={"group": None})  # so that it stays on top
    return Table(f"{standings.scheme.name}: differences from {base.label}", cells, columns, notes, styles=styles)


def _difference(metric: Metric, entry: Entry, base: Entry, paired: Difference | None) -> float | None:
    if paired:
        return paired.value
    own, other = entry.raw(metric), base.raw(metric)
    return None if own is None or other is None else own - other
