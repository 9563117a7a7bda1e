"""Each model's difference from a chosen one."""

from dataclasses import replace

import pandas as pd

from worldgauge.display.coverage import coverage_notes
from worldgauge.display.differences import differences
from worldgauge.display.entries import Entry
from worldgauge.display.score_table import INTERVALS, column_of
from worldgauge.display.standings import Standings
from worldgauge.display.table import Table
from worldgauge.errors import some_of
from worldgauge.notes import Note
from worldgauge.scoring.metric import Metric

LEGEND = (
    "The first row has scores, and the others their paired difference from it. "
    "* marks p < 0.05, over the items and any seeds, after Holm's correction over the rows."
)


def ablation_table(standings: Standings, base_name: str) -> Table:
    [base] = [entry for entry in standings.entries if entry.name == base_name]
    others = [entry for entry in standings.rivals if entry is not base]
    paired = differences(standings, [(entry, base) for entry in others])
    metrics = [each for each in standings.metrics if not each.describes_judge and base.raw(each) is not None]
    cells = pd.DataFrame(index=[entry.name for entry in [base, *others]])
    columns, unpaired = [], set()
    for metric in metrics:
        own = {each.first.name: each for each in paired if each.metric == metric.id}
        values = [_difference(standings, metric, entry, base) for entry in others]
        unpaired |= {e.name for e, value in zip(others, values, strict=True) if value is not None and e.name not in own}
        cells[metric.id] = pd.Series([f"{base.raw(metric):.{metric.digits}f}", *values], cells.index, dtype=object)
        column = replace(column_of(metric), is_signed=True, out_of_contest=set(cells.index))
        column = replace(column, significant={name for name, each in own.items() if each.apart})
        if standings.options.intervals:
            column = replace(column, intervals={name: each.interval for name, each in own.items() if each.interval})
        columns.append(column)
    notes = [Note(LEGEND, "legend"), *([INTERVALS] if any(column.intervals for column in columns) else [])]
    notes += standings.notes(metrics) + coverage_notes(standings, [base, *others], metrics)
    apart = standings.apart()
    if base.name in apart:
        notes.append(Note(f"{base.label} cannot be compared: {apart.pop(base.name)}.", "not_comparable"))
    if unpaired:
        names = some_of([entry.label for entry in others if entry.name in unpaired], 8)
        notes.append(Note(f"Untested differences of totals, for lack of per-item scores: {names}.", "few_items"))
    if any(each.p is None for each in paired):
        notes.append(Note("Some differences rest on too few items for a test.", "few_items"))
    styles = {entry.name: entry.style for entry in [base, *others]}
    styles[base.name] = base.style.model_copy(update={"group": None})  # so that it stays on top
    title = f"{standings.scheme.name}: differences from {base.label}"
    return Table(title, cells, columns, notes, styles=styles, apart=apart)


def _difference(standings: Standings, metric: Metric, entry: Entry, base: Entry) -> float | None:
    own, other = entry.raw(metric), base.raw(metric)
    if own is None or other is None or not (standings.competes(entry, metric) and standings.competes(base, metric)):
        return None
    return own - other
