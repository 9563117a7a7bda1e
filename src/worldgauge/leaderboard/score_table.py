"""Builds a table of scores from a leaderboard.

A benchmark gives the values of the cells. This averages them over seeds, says which rows compete in each column, and
adds the notes that the rows need.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from worldgauge.leaderboard.caveats import (
    corrected_notes,
    coverage_notes,
    interval_notes,
    is_uneven,
    omission_notes,
    suspect_notes,
)
from worldgauge.leaderboard.ranking import PUBLISHED_PREFIX, Leaderboard
from worldgauge.leaderboard.table import COVERAGE_LABEL, LEGEND, PUBLISHED_MARK, STAND_IN_MARK, Column, Table, span_of
from worldgauge.notes import Note
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.evaluation import PublishedResults
from worldgauge.scoring.metrics import Metric, MetricSet

IntervalOf = Callable[[Entry, str], Sequence[float] | None]  # for a row, and a column's key in the cells
CountOf = Callable[[Entry, str], int | None]  # likewise: how many cases the value rests on
SPREAD = Note("After ± stands the standard deviation between seeds.", "legend", "±: standard deviation over seeds.")
INTERVALS = Note("In brackets: the 95% interval, over the items and any seeds.", "legend", "Brackets: 95% intervals.")
STAND_INS = Note(
    f"{STAND_IN_MARK} By a stand-in for the paper's model, so not comparable.",
    "not_comparable",
    f"{STAND_IN_MARK}By a substitute backbone.",
)


def column_of(metric: Metric, metric_set: MetricSet | None = None) -> Column:
    """With its benchmark's metrics, it stands under the heading of its group."""
    direction = None if metric.describes_judge else metric.higher_is_better
    group = metric_set.headings.get(metric.group, "") if metric_set else ""
    return Column(
        metric.short or metric.name, metric.digits, direction, metric=metric.id, group=group, scale=metric.scale
    )


def score_frame(leaderboard: Leaderboard, metrics: Sequence[Metric]) -> pd.DataFrame:
    """Raw scores by generator and metric id."""
    return pd.DataFrame(
        [[run.raw(metric) for metric in metrics] for run in leaderboard.runs],
        index=[run.name for run in leaderboard.runs],
        columns=[metric.id for metric in metrics],
        dtype=float,
    )


def metric_table(leaderboard: Leaderboard, title: str, metrics: Sequence[Metric]) -> Table:
    """A table with a column for each of these metrics."""

    def interval_of(entry: Entry, metric: str) -> list[float] | None:
        return entry.interval(leaderboard.metric_set.metrics[metric])

    columns = [column_of(metric, leaderboard.metric_set) for metric in metrics]
    return score_table(leaderboard, title, score_frame(leaderboard, metrics), columns, interval_of=interval_of)


def score_table(
    leaderboard: Leaderboard,
    title: str,
    cells: pd.DataFrame,
    columns: Sequence[Column],
    order: Sequence[Entry] | None = None,
    interval_of: IntervalOf | None = None,
    count_of: CountOf = Entry.sample_count,
) -> Table:
    """The rows are in the config's order, unless another is given. Empty rows and columns are left out.

    `cells` has a row for each of `leaderboard.runs`, and a model's seeds are averaged here. In a column whose key is a
    metric's id, rows compete as on that metric. In any other, they compete as on the table's main metric.
    """
    generators = [entry for entry in leaderboard.rivals if not entry.pools_models]
    ordered = [*leaderboard.published, *generators, *leaderboard.controls] if order is None else order
    cells, spreads = _over_seeds(cells, ordered)
    has_value = cells.notna()
    listed = [entry for entry in ordered if has_value.loc[entry.name].any()]
    listed = _without_sparse_published_rows(listed, has_value)
    own = [entry for entry in listed if not entry.is_published]
    kept, empty, keys = [], [], []
    named = [
        leaderboard.metric_set.metrics[key]
        for key in cells
        if key in leaderboard.metric_set.metrics and has_value[key].any()
    ]
    main = leaderboard.ranked_by if leaderboard.ranked_by in named or not named else named[0]
    for key, column in zip(cells.columns, columns, strict=True):
        scored = [entry for entry in listed if has_value.at[entry.name, key]]
        if not scored:
            empty.append(column)
            continue
        column = replace(column, spreads=spreads.get(key, {}), cases=_fewer_cases(scored, key, count_of))
        if own and all(entry.is_published for entry in scored):
            column = replace(column, is_detail=True)  # printed, it would compare nothing
        if column.higher_is_better is not None:
            column = _with_competitors(leaderboard, column, leaderboard.metric_set.metrics.get(key, main), scored)
        if interval_of and leaderboard.options.intervals:
            found = {entry.name: interval_of(entry, key) for entry in scored}
            column = replace(column, intervals={name: bounds for name, bounds in found.items() if bounds})
        kept.append(column)
        keys.append(key)
    cells = cells.loc[[entry.name for entry in listed], keys]
    notes_on = partial(_notes, leaderboard, listed, named)
    if is_uneven(own) and COVERAGE_LABEL not in [column.label for column in kept]:
        cells = cells.assign(**{COVERAGE_LABEL: ["" if entry.is_published else entry.coverage for entry in listed]})
        kept.append(Column.unmarked(COVERAGE_LABEL, scale="cases"))
    return Table(
        title,
        cells,
        kept,
        notes_on(kept),
        controls=[entry.name for entry in leaderboard.controls],
        styles={entry.name: entry.style for entry in listed},
        published=[entry.name for entry in listed if entry.is_published],
        unranked={name: reason for name, reason in leaderboard.unranked(main).items() if name in cells.index},
        empty_columns=empty,
        best_steps=[entry.name for entry in listed if entry.is_best_of_several],
        ids={entry.name: entry.name.removeprefix(PUBLISHED_PREFIX) for entry in listed if entry.is_published},
        notes_on=notes_on,
    )


def _without_sparse_published_rows(listed: list[Entry], has_value: pd.DataFrame) -> list[Entry]:
    """A paper that reports one column in nine would fill the table with dashes."""
    columns = has_value.loc[[entry.name for entry in listed]].any().sum()
    return [entry for entry in listed if not entry.is_published or 3 * has_value.loc[entry.name].sum() >= columns]


def _fewer_cases(entries: Sequence[Entry], key: str, count_of: CountOf) -> str:
    """A row counts a case as scored even if a metric does not apply to it, so a column may rest on fewer."""
    counts = {run: count for entry in entries for run in entry.runs if (count := count_of(run, key))}
    if all(count >= (run.item_count or 0) for run, count in counts.items()):
        return ""
    return span_of(counts.values())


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


def _with_competitors(leaderboard: Leaderboard, column: Column, metric: Metric, scored: list[Entry]) -> Column:
    stand_ins = [entry for entry in scored if leaderboard.is_stand_in(entry, metric)]
    competing = [entry for entry in scored if leaderboard.competes(entry, metric)]
    published = [entry for entry in scored if entry.is_published]
    if published and leaderboard.options.bold_published:
        whole = [
            entry for entry in competing if (entry.item_count or math.inf) >= leaderboard.metric_set.published_items
        ]
        competing = published + [entry for entry in whole if entry not in stand_ins]
    return replace(
        column,
        not_competing={entry.name for entry in scored if entry not in competing},
        stand_ins={entry.name for entry in stand_ins} if len(stand_ins) < len(scored) else (),
        mark=STAND_IN_MARK if len(stand_ins) == len(scored) else "",
    )


def _notes(leaderboard: Leaderboard, listed: list[Entry], named: list[Metric], columns: Sequence[Column]) -> list[Note]:
    """On these columns alone. One that is no metric of its own, such as a category's, counts as any of the `named`."""
    if not listed:
        return [Note("No generator has any of these scores.")]
    metrics = [metric for metric in named if metric.id in [column.metric for column in columns]] or named
    own = [entry for entry in listed if not entry.is_published]
    notes = [LEGEND]
    if any(column.spreads for column in columns):
        notes.append(SPREAD)
    if any(column.intervals for column in columns):
        notes.append(INTERVALS)
    if leaderboard.options.intervals:
        notes += interval_notes(own, metrics)
    if leaderboard.paper and len(own) < len(listed):
        notes.append(_published_note(leaderboard.paper, leaderboard.options.bold_published))
    if any(column.stand_ins for column in columns):
        notes.append(STAND_INS)
    elif any(column.mark for column in columns):
        notes.append(replace(STAND_INS, kind="legend"))  # the rows can still be compared with each other
    for average in [metric for metric in metrics if metric.is_average]:
        count = len({*leaderboard.parts_of(average)} & {metric.id for metric in named})  # a split may lack some
        if 0 < count < len(average.parts):
            text = f"In every row, {average.short} is over the same {count} of its {len(average.parts)} metrics."
            notes.append(Note(text, "legend", f"{average.short}: over {count} of {len(average.parts)} metrics."))
    notes += [*leaderboard.notes(metrics), *corrected_notes(own, metrics or leaderboard.metrics)]
    winners = leaderboard.trivial_winners(leaderboard.ranked_by) if leaderboard.ranked_by in metrics else []
    if winners:
        notes.append(Note(f"A control beats every generator on {leaderboard.ranked_by.name}: {', '.join(winners)}."))
    notes += coverage_notes(leaderboard, own, metrics, len(own) < len(listed))
    notes += omission_notes(leaderboard, own) + suspect_notes(own)
    imported = [entry.label for entry in own if entry.source == "imported"]
    if len(imported) == len(listed):
        notes.append(Note("All rows are imported.", brief="All rows are imported."))
    elif imported:
        notes.append(Note(f"Imported: {', '.join(imported)}.", brief="Some rows are imported."))
    if any(entry.card.deviations and entry.source != "imported" for entry in own):
        text = "The computed rows depart from the published protocol, as their scorecards and methods.md list."
        notes.append(Note(text, brief="The protocol is modified."))
    return notes


def _published_note(paper: PublishedResults, competes: bool) -> Note:
    marks = "They can be marked as best all the same." if competes else "They are never marked as best."
    text = f"{PUBLISHED_MARK} marks the published rows, which were not measured here. "
    text += f"Source: {paper.source}. {paper.method} {marks}"
    return Note(text, "not_comparable", f"{PUBLISHED_MARK}{paper.brief}{'.' if competes else '; not ranked.'}")
