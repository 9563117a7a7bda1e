"""MemoBench's tables, by file name."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from worldgauge.benchmarks.memobench.metrics import ADDITIONAL, AVERAGE, METRICS, OFFICIAL
from worldgauge.errors import some_of
from worldgauge.leaderboard.caveats import coverage_notes
from worldgauge.leaderboard.ranking import Standings
from worldgauge.leaderboard.score_table import column_of, metric_table, score_table
from worldgauge.leaderboard.table import Column, Table, span_of
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import UnitTable
from worldgauge.scoring.checkpoints import interval_within
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.scoring.seeds import Bounds
from worldgauge.settings.generators import CONTROL_PREFIX
from worldgauge.settings.root import RowStyle

LEADERBOARD = [*OFFICIAL, AVERAGE]


def _split_table(split: str, standings: Standings) -> Table:
    rows, counts = {}, []
    for entry in standings.runs:
        samples = [sample for sample in entry.samples if sample.labels.get("split") == split]
        rows[entry.name] = UnitTable.of(standings.scheme.metrics, samples).overall()
        if count := sum(bool(sample.values) for sample in samples):
            counts.append(count)
    cells = pd.DataFrame.from_dict(rows, orient="index")[[metric.id for metric in LEADERBOARD]]
    # A split lacks some metrics altogether. Its average is over the same others in every row.
    parts = cells[standings.parts_of(AVERAGE)].dropna(axis="columns", how="all")
    cells[AVERAGE.id] = parts.apply(lambda own: METRICS[own.name].normalised(own)).mean(axis="columns", skipna=False)
    columns = [column_of(metric) for metric in LEADERBOARD]

    def interval_of(entry: Entry, metric: str) -> Bounds | None:
        return interval_within(standings.scheme, entry, standings.scheme.metrics[metric], "split", split)

    table = score_table(standings, f"MemoBench, {split} clips", cells, columns, interval_of=interval_of)
    if counts:
        text = f"Coverage counts both splits. Of the {split} clips, each row rests on {span_of(counts)}."
        table.notes.append(Note(text))
    return table


def _submission_table(standings: Standings) -> Table:
    """The authors' script crashes on any other column, so only the Markdown and LaTeX forms carry the notes."""
    entries = [entry for entry in standings.rivals if any(entry.raw(metric) is not None for metric in OFFICIAL)]
    rows = [[_submitted(standings, entry, metric) for metric in OFFICIAL] for entry in entries]
    cells = pd.DataFrame(rows, index=[entry.name for entry in entries], columns=range(len(OFFICIAL)), dtype=float)
    notes = coverage_notes(standings, entries, OFFICIAL)
    blank = [
        metric.column for metric in OFFICIAL if any(_submitted(standings, entry, metric) is None for entry in entries)
    ]
    if blank:
        notes.append(Note(f"Blank in some row, as unscored or not by the paper's model: {', '.join(blank)}."))
    unfit = [entry.label for entry in entries if not all(run.card.leaderboard_valid for run in entry.runs)]
    if unfit:
        notes.append(
            Note(f"Incomplete, or not by the published protocol, as their scorecards list: {some_of(unfit, 8)}.")
        )
    columns = [Column.unmarked(metric.column, metric.digits) for metric in OFFICIAL]
    styles = {entry.name: RowStyle(label=entry.label) for entry in entries}
    return Table(
        "MemoBench: a submission to the leaderboard", cells, columns, notes, styles=styles, is_for_a_program=True
    )


def _submitted(standings: Standings, entry: Entry, metric: Metric) -> float | None:
    is_unlike_theirs = standings.is_stand_in(entry, metric) or standings.is_by_smolvlm(entry, metric)
    return None if is_unlike_theirs else entry.raw(metric)


def _controls_table(standings: Standings) -> Table:
    controls = standings.controls
    labels = [control.name.removeprefix(CONTROL_PREFIX) for control in controls]
    labels += ["Best generator", "Beats every generator"]
    rows = {}
    for metric in standings.metrics:
        values = [control.raw(metric) for control in controls]
        if all(value is None for value in values):
            continue
        values.append(standings.best_rival(metric, controls[0]))
        texts = [None if value is None else f"{value:.{metric.digits}f}" for value in values]
        rows[metric.name] = [*texts, ", ".join(standings.trivial_winners(metric))]
    return Table(
        "Trivial videos, beside the generators scored on the same clips",
        pd.DataFrame.from_dict(rows, orient="index", columns=labels),
        [Column.unmarked(label) for label in labels],
        coverage_notes(standings, standings.entries),
        corner="Metric",
    )


TABLES: dict[str, Callable[[Standings], Table]] = {
    "memobench": partial(metric_table, title="MemoBench", metrics=LEADERBOARD),
    "memobench_submission": _submission_table,
    "memobench_synthetic": partial(_split_table, "synthetic"),
    "memobench_real": partial(_split_table, "real"),
    "memobench_memory": partial(
        metric_table, title="Memory, which is not part of the official average", metrics=ADDITIONAL
    ),
    "memobench_controls": _controls_table,
}
