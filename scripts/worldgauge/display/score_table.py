"""Scorecards as a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from worldgauge.display.corrected import corrected_notes
from worldgauge.display.coverage import coverage_notes, interval_notes, is_uneven, omission_notes, thin_rows
from worldgauge.display.entries import Entry
from worldgauge.display.published_rows import has_other_parts, published_notes
from worldgauge.display.standings import Standings
from worldgauge.display.table import COVERAGE_LABEL, LEGEND, Column, Table
from worldgauge.errors import some_of
from worldgauge.notes import Note
from worldgauge.scoring.metric import Metric

IntervalOf = Callable[[Entry, str], Sequence[float] | None]  # for a row, and a column's key in the cells
SPREAD = Note("After ± stands the standard deviation between seeds.", "legend")
INTERVALS = Note("In brackets: the 95% interval, over the items and any seeds.", "legend")


def column_of(metric: Metric) -> Column:
    direction = None if metric.describes_judge else metric.higher_is_better
    return Column(metric.short or metric.name, metric.digits, direction, metric=metric.id)


def score_frame(standings: Standings, metrics: Sequence[Metric]) -> pd.DataFrame:
    """Raw scores by generator and metric id."""
    return pd.DataFrame(
        [[run.raw(metric) for metric in metrics] for run in standings.runs],
        index=[run.name for run in standings.runs],
        columns=[metric.id for metric in metrics],
        dtype=float,
    )


def metric_table(standings: Standings, title: str, metrics: Sequence[Metric]) -> Table:
    def interval_of(entry: Entry, metric: str) -> list[float] | None:
        return entry.interval(standings.scheme.metrics[metric])

    columns = [column_of(metric) for metric in metrics]
    return score_table(standings, title, score_frame(standings, metrics), columns, interval_of=interval_of)


def score_table(
    standings: Standings,
    title: str,
    cells: pd.DataFrame,
    columns: Sequence[Column],
    order: Sequence[Entry] | None = None,
    interval_of: IntervalOf | None = None,
) -> Table:
    """In the config's order, unless another is given. Empty rows and columns go; warnings about the rest stay.

    `cells` has a row for each of `standings.runs`, and a model's seeds are averaged here. A column that is named by a
    metric's id is held to that metric's own count of items.
    """
    ordered = [*standings.published, *standings.rivals, *standings.controls] if order is None else order
    cells, spreads = _over_seeds(cells, ordered)
    has_value = cells.notna()
    listed = [entry for entry in ordered if has_value.loc[entry.name].any()]
    kept, empty, keys = [], [], []
    thin: set[str] = set()
    for key, column in zip(cells.columns, columns, strict=True):
        scored = [entry for entry in listed if has_value.at[entry.name, key]]
        if not scored:
            empty.append(column)
            continue
        column = replace(column, spreads=spreads.get(key, {}))
        if column.higher_is_better is not None:
            metric = standings.scheme.metrics.get(key, standings.ranked_by)
            distrusted = {entry.name for entry in scored if standings.is_distrusted(entry, metric)}
            thin_or_published = _out_of_contest(standings, scored, key)
            column = replace(column, out_of_contest=thin_or_published | distrusted)
            thin |= thin_or_published
        if interval_of and standings.options.intervals:
            found = {entry.name: interval_of(entry, key) for entry in scored}
            column = replace(column, intervals={name: bounds for name, bounds in found.items() if bounds})
        kept.append(column)
        keys.append(key)
    cells = cells.loc[[entry.name for entry in listed], keys]
    notes = _notes(
        standings,
        listed,
        [standings.scheme.metrics[key] for key in keys if key in standings.scheme.metrics],
        kept,
        thin,
    )
    own = [entry for entry in listed if not entry.is_published]
    if is_uneven(own) and COVERAGE_LABEL not in [column.label for column in kept]:
        cells = cells.assign(**{COVERAGE_LABEL: ["" if entry.is_published else entry.coverage for entry in listed]})
        kept.append(Column.unmarked(COVERAGE_LABEL))
    return Table(
        title,
        cells,
        kept,
        notes,
        controls=[entry.name for entry in standings.controls],
        styles={entry.name: entry.style for entry in listed},
        published=[entry.name for entry in listed if entry.is_published],
        empty_columns=empty,
    )


def _over_seeds(cells: pd.DataFrame, entries: Sequence[Entry]) -> tuple[pd.DataFrame, dict[str, dict[str, float]]]:
    """A row for each entry; and by column and row, the standard deviation between seeds."""
    pooled = cells.loc[[entry.runs[0].name for entry in entries]].set_axis([entry.name for entry in entries])
    spreads: dict[str, dict[str, float]] = {}
    for entry in entries:
        if len(entry.runs) > 1:
            seeds = cells.loc[[run.name for run in entry.runs]]
            pooled.loc[entry.name] = seeds.mean()
            for key, spread in seeds.std().dropna().items():
                spreads.setdefault(key, {})[entry.name] = spread
    return pooled, spreads


def _out_of_contest(standings: Standings, scored: list[Entry], key: str) -> set[str]:
    metric = standings.scheme.metrics.get(key)
    if standings.options.bold_published and not (metric and _is_unlike_published(standings, metric, scored)):
        return thin_rows(standings, scored, metric)
    published = {entry.name for entry in scored if entry.is_published}
    return published | thin_rows(standings, [entry for entry in scored if not entry.is_published], metric)


def _is_unlike_published(standings: Standings, metric: Metric, entries: list[Entry]) -> bool:
    published = [entry for entry in entries if entry.is_published]
    own = [entry for entry in entries if not entry.is_published and not entry.is_control]
    return any(has_other_parts(standings.scheme, metric, theirs, ours) for theirs in published[:1] for ours in own)


def _notes(
    standings: Standings, listed: list[Entry], metrics: list[Metric], columns: list[Column], thin_names: set[str]
) -> list[Note]:
    if not listed:
        return [Note("No generator has any of these scores.")]
    own = [entry for entry in listed if not entry.is_published]
    notes = [LEGEND]
    if any(column.spreads for column in columns):
        notes.append(SPREAD)
    if any(column.intervals for column in columns):
        notes.append(INTERVALS)
    if standings.options.intervals:
        notes += interval_notes(own, metrics)
    if standings.paper and len(own) < len(listed):
        unlike = [metric for metric in metrics if _is_unlike_published(standings, metric, listed)]
        notes += published_notes(standings.paper, standings.options.bold_published, unlike)
    notes += [*standings.judge_warnings(metrics), *corrected_notes(own, metrics or standings.metrics)]
    winners = standings.trivial_winners(standings.ranked_by) if standings.ranked_by in metrics else []
    if winners:
        notes.append(Note(f"A control beats every generator on {standings.ranked_by.name}: {', '.join(winners)}."))
    notes += [*standings.warnings_about(own), *coverage_notes(standings, own, metrics, len(own) < len(listed))]
    thin = [entry.label for entry in own if entry.name in thin_names]
    if thin:
        text = f"A score on under half of another row's items is never marked as best: {some_of(thin, 8)}."
        if any(entry.item_count is None for entry in listed):
            text += " A row of unknown coverage is taken to have the whole benchmark."
        notes.append(Note(text, "coverage"))
    experimental = [column_of(metric).label for metric in metrics if metric.is_experimental]
    if experimental:
        notes.append(Note(f"Experimental, and checked on few clips: {', '.join(experimental)}.", "experimental"))
    notes += omission_notes(standings, own)
    imported = [entry.label for entry in own if entry.source == "imported"]
    if len(imported) == len(listed):
        notes.append(Note("All rows are imported."))
    elif imported:
        notes.append(Note(f"Imported: {', '.join(imported)}."))
    if any(entry.card.deviations and entry.source != "imported" for entry in own):
        notes.append(Note("The computed rows depart from the published protocol, as their scorecards list."))
    return notes
