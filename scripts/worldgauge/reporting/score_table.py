"""Scorecards as a table."""

from collections.abc import Callable, Sequence

from worldgauge.reporting.standings import Entry, Standings
from worldgauge.reporting.table import Column, Line, Table
from worldgauge.scoring.metric import Metric

LEGEND = "Best in bold, second best underlined."


def column_of(metric: Metric) -> Column:
    return Column(
        metric.short or metric.name, metric.digits, None if metric.group == "agreement" else metric.higher_is_better
    )


def score_table(
    standings: Standings,
    title: str,
    columns: Sequence[Column],
    cells: Callable[[Entry], Sequence[float | str | None]],
    entries: Sequence[Entry] | None = None,
) -> Table:
    """In the config's order unless `entries` has another. Empty rows and columns go; warnings about the rest stay."""
    listed = sorted(standings.entries, key=lambda entry: entry.is_control) if entries is None else entries
    rows = {entry.name: list(cells(entry)) for entry in listed}
    listed = [entry for entry in listed if any(cell is not None for cell in rows[entry.name])]
    kept = [index for index in range(len(columns)) if any(row[index] is not None for row in rows.values())]
    lines = [Line(entry.name, [rows[entry.name][index] for index in kept], not entry.is_control) for entry in listed]
    notes = [LEGEND, *standings.warnings_about(listed)]
    if imported := [entry.name for entry in listed if entry.source == "imported"]:
        notes.append("All rows are imported." if len(imported) == len(listed) else f"Imported: {', '.join(imported)}.")
    if any(entry.card["deviations"] and entry.source != "imported" for entry in listed):
        notes.append("The computed rows depart from the published protocol, as their scorecards list.")
    return Table(title, [columns[index] for index in kept], lines, notes)
