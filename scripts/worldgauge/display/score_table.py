"""Scorecards as a table."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from worldgauge.display.coverage import COVERAGE_LABEL, coverage_notes, is_uneven, omission_notes, thin_rows
from worldgauge.display.standings import Entry, Standings
from worldgauge.display.table import LEGEND, Column, Table
from worldgauge.errors import some_of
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
    """In the config's order, unless another is given. Empty rows and columns go; warnings about the rest stay.

    A column of `cells` that is named by a metric's id is held to that metric's own count of items.
    """
    has_value = cells.notna()
    is_listed, is_kept = has_value.any(axis="columns"), has_value.any().to_numpy()
    ordered = [*standings.rivals, *standings.controls] if order is None else order
    listed = [entry for entry in ordered if is_listed[entry.name]]
    cells = cells.loc[[entry.name for entry in listed], is_kept]
    metrics = [standings.scheme.metrics.get(key) for key in cells.columns]
    kept = [column for column, keep in zip(columns, is_kept, strict=True) if keep]
    for position, metric in enumerate(metrics):
        if kept[position].higher_is_better is not None:
            scored = [entry for entry, has in zip(listed, cells.iloc[:, position].notna(), strict=True) if has]
            kept[position] = replace(kept[position], out_of_contest=thin_rows(standings, scored, metric))
    notes = _notes(standings, listed, [metric for metric in metrics if metric], kept)
    if is_uneven(listed) and COVERAGE_LABEL not in [column.label for column in kept]:
        cells = cells.assign(**{COVERAGE_LABEL: [entry.coverage for entry in listed]})
        kept.append(Column.unmarked(COVERAGE_LABEL))
    return Table(title, cells, kept, notes, controls=[entry.name for entry in standings.controls])


def _notes(standings: Standings, listed: list[Entry], metrics: list[Metric], columns: list[Column]) -> list[Note]:
    if not listed:
        return [Note("No generator has any of these scores.")]
    notes = [LEGEND, *standings.warnings_about(listed), *coverage_notes(standings, listed, metrics)]
    thin = [entry.name for entry in listed if any(entry.name in column.out_of_contest for column in columns)]
    if thin:
        text = f"A score on under half of another row's items is never marked as best: {some_of(thin, 8)}."
        if any(entry.item_count is None for entry in listed):
            text += " A row of unknown coverage is taken to have the whole benchmark."
        notes.append(Note(text, "coverage"))
    notes += omission_notes(standings, listed)
    imported = [entry.name for entry in listed if entry.source == "imported"]
    if len(imported) == len(listed):
        notes.append(Note("All rows are imported."))
    elif imported:
        notes.append(Note(f"Imported: {', '.join(imported)}."))
    if any(entry.card.deviations and entry.source != "imported" for entry in listed):
        notes.append(Note("The computed rows depart from the published protocol, as their scorecards list."))
    return notes
