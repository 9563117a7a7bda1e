"""Scorecards as a table."""

from collections.abc import Sequence

import pandas as pd

from worldgauge.display.standings import Entry, Standings
from worldgauge.display.table import LEGEND, Column, Table
from worldgauge.notes import Note
from worldgauge.scoring.metric import Metric


def column_of(metric: Metric) -> Column:
    label = metric.short or metric.name
    if metric.describes_judge:
        return Column.unmarked(label, metric.digits)
    return Column(label, metric.digits, metric.higher_is_better)


def score_frame(standings: Standings, metrics: Sequence[Metric]) -> pd.DataFrame:
    """Raw scores by generator and metric id."""
    return pd.DataFrame(
        [[entry.raw(metric) for metric in metrics] for entry in standings.entries],
        index=[entry.name for entry in standings.entries],
        columns=[metric.id for metric in metrics],
        dtype=float,
    )


def metric_table(standings: Standings, title: str, metrics: Sequence[Metric]) -> Table:
    return score_table(standings, title, score_frame(standings, metrics), [column_of(metric) for metric in metrics])


def score_table(
    standings: Standings,
    title: str,
    cells: pd.DataFrame,
    columns: Sequence[Column],
    order: Sequence[Entry] | None = None,
) -> Table:
    """In the config's order, unless another is given. Empty rows and columns go; warnings about the rest stay."""
    has_value = cells.notna()
    ordered = [*standings.rivals, *standings.controls] if order is None else order
    listed = [entry for entry in ordered if has_value.loc[entry.name].any()]
    is_kept = has_value.any().to_numpy()
    return Table(
        title,
        cells.loc[[entry.name for entry in listed], is_kept],
        [column for column, keep in zip(columns, is_kept, strict=True) if keep],
        _notes(standings, listed),
        controls=[entry.name for entry in standings.controls],
    )


def _notes(standings: Standings, listed: list[Entry]) -> list[Note]:
    if not listed:
        return [Note("No generator has any of these scores.")]
    notes = [LEGEND, *standings.warnings_about(listed)]
    imported = [entry.name for entry in listed if entry.source == "imported"]
    if len(imported) == len(listed):
        notes.append(Note("All rows are imported."))
    elif imported:
        notes.append(Note(f"Imported: {', '.join(imported)}."))
    if any(entry.card.deviations and entry.source != "imported" for entry in listed):
        notes.append(Note("The computed rows depart from the published protocol, as their scorecards list."))
    return notes
