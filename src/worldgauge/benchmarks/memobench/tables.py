"""Builds MemoBench's tables from the leaderboard. They stand apart from `views.py`, which must not import pandas."""

from dataclasses import replace

import pandas as pd

from worldgauge.benchmarks.memobench.metrics import ADDITIONAL, AVERAGE, METRICS, OFFICIAL
from worldgauge.errors import some_of
from worldgauge.leaderboard.caveats import coverage_notes, withheld_notes
from worldgauge.leaderboard.groups import scores_by_group
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.score_table import column_of, metric_table, score_table
from worldgauge.leaderboard.table import Column, Table, span_of
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import Bounds
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.metrics import Metric, leaves
from worldgauge.scoring.pooling import interval_within
from worldgauge.settings.generators import CONTROL_PREFIX
from worldgauge.settings.layout import RowStyle

MAIN_METRICS = [*OFFICIAL, AVERAGE]


def build_table(name: str, leaderboard: Leaderboard) -> Table:
    if name == "memobench":
        title = leaderboard.metric_set.name if leaderboard.own_cases else "Results on MemoBench"
        return metric_table(leaderboard, title, MAIN_METRICS)
    if name == "memobench_memory":
        title = _titled("Memory, which is not part of the official average", leaderboard)
        table = metric_table(leaderboard, title=title, metrics=ADDITIONAL)
        brief = "No memory score: the judge did not pass its controls."
        table.notes += [replace(note, brief=brief) for note in withheld_notes(leaderboard.entries)]
        return table
    if name == "memobench_submission":
        return _submission_table(leaderboard)
    if name == "memobench_controls":
        return _controls_table(leaderboard)
    return _split_table(name.removeprefix("memobench_"), leaderboard)


def _titled(title: str, leaderboard: Leaderboard) -> str:
    return f"{leaderboard.metric_set.name}. {title}"


def _split_table(split: str, leaderboard: Leaderboard) -> Table:
    def samples_of(entry: Entry) -> list[Sample]:
        return [sample for sample in entry.samples if sample.labels.get("split") == split]

    def count_of(entry: Entry, metric: str) -> int:
        parts = leaves(METRICS, metric)
        return sum(any(part in sample.values for part in parts) for sample in samples_of(entry))

    counts = [sum(bool(sample.values) for sample in samples_of(entry)) for entry in leaderboard.runs]
    counts = [count for count in counts if count]
    cells = scores_by_group(leaderboard, "split").get(split, pd.DataFrame(dtype=float))
    cells = cells.reindex(index=[run.name for run in leaderboard.runs], columns=[metric.id for metric in MAIN_METRICS])
    columns = [column_of(metric, leaderboard.metric_set) for metric in MAIN_METRICS]

    def interval_of(entry: Entry, metric: str) -> Bounds | None:
        return interval_within(leaderboard.metric_set, entry, leaderboard.metric_set.metrics[metric], "split", split)

    table = score_table(leaderboard, f"MemoBench, {split} clips", cells, columns, None, interval_of, count_of)
    if counts:
        text = f"Coverage counts both splits. Of the {split} clips, each row rests on {span_of(counts)}."
        is_part = any(column.cases for column in table.columns)
        table.notes.append(Note(text, "legend", f"n counts the {split} clips." if is_part else ""))
    return table


def _submission_table(leaderboard: Leaderboard) -> Table:
    """The authors' script crashes on any other column, so only the Markdown form carries the notes."""
    entries = [entry for entry in leaderboard.rivals if not entry.card.provenance.own_cases]
    entries = [entry for entry in entries if any(entry.raw(metric) is not None for metric in OFFICIAL)]
    rows = [[_submitted(leaderboard, entry, metric) for metric in OFFICIAL] for entry in entries]
    cells = pd.DataFrame(rows, index=[entry.name for entry in entries], columns=range(len(OFFICIAL)), dtype=float)
    notes = coverage_notes(leaderboard, entries, OFFICIAL)
    blank = [
        metric.column for metric in OFFICIAL if any(_submitted(leaderboard, entry, metric) is None for entry in entries)
    ]
    if blank:
        notes.append(Note(f"Blank in some row, as unscored or not by the paper's model: {', '.join(blank)}."))
    unfit = [entry.label for entry in entries if not all(run.card.leaderboard_valid for run in entry.runs)]
    if unfit:
        notes.append(
            Note(f"Incomplete, or not by the published protocol, as their scorecards list: {some_of(unfit, 8)}.")
        )
    columns = [
        replace(
            column_of(metric, leaderboard.metric_set), label=metric.column, short=metric.short, higher_is_better=None
        )
        for metric in OFFICIAL
    ]
    styles = {entry.name: RowStyle(label=entry.label) for entry in entries}
    return Table(
        "MemoBench: a submission to the leaderboard", cells, columns, notes, styles=styles, is_for_a_program=True
    )


def _submitted(leaderboard: Leaderboard, entry: Entry, metric: Metric) -> float | None:
    is_unlike_theirs = leaderboard.is_stand_in(entry, metric) or leaderboard.is_by_smolvlm(entry, metric)
    return None if is_unlike_theirs else entry.raw(metric)


def _controls_table(leaderboard: Leaderboard) -> Table:
    controls = leaderboard.controls
    labels = [control.name.removeprefix(CONTROL_PREFIX) for control in controls]
    labels += ["Best generator", "Beats every generator", "Scale"]
    rows = {}
    for metric in leaderboard.metrics:
        values = [control.raw(metric) for control in controls]
        if all(value is None for value in values):
            continue
        values.append(leaderboard.best_rival(metric, controls[0]))
        texts = [None if value is None else f"{value:.{metric.digits}f}" for value in values]
        rows[metric.name] = [*texts, ", ".join(leaderboard.trivial_winners(metric)), metric.scale]
    return Table(
        _titled("Trivial videos, beside the generators scored on the same clips", leaderboard),
        pd.DataFrame.from_dict(rows, orient="index", columns=labels),
        [Column.unmarked(label) for label in labels],
        coverage_notes(leaderboard, leaderboard.entries),
        corner="Metric",
    )
