"""MemoBench's tables, by file name."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from worldgauge.benchmarks.memobench.metrics import ADDITIONAL, AVERAGE, OFFICIAL
from worldgauge.display.coverage import coverage_notes
from worldgauge.display.score_table import column_of, metric_table, score_table
from worldgauge.display.standings import Standings
from worldgauge.display.table import Column, Table
from worldgauge.notes import Note
from worldgauge.scoring.resampling import UnitTable
from worldgauge.settings.names import CONTROL_PREFIX

LEADERBOARD = [*OFFICIAL, AVERAGE]


def _split_table(split: str, standings: Standings) -> Table:
    rows, counts = {}, []
    for entry in standings.entries:
        samples = [sample for sample in entry.samples if sample.labels.get("split") == split]
        rows[entry.name] = UnitTable.of(standings.scheme.metrics, samples).overall()
        if count := sum(bool(sample.values) for sample in samples):
            counts.append(count)
    cells = pd.DataFrame.from_dict(rows, orient="index")[[metric.id for metric in LEADERBOARD]]
    table = score_table(standings, f"MemoBench, {split} clips", cells, [column_of(metric) for metric in LEADERBOARD])
    if counts:
        fewest, most = min(counts), max(counts)
        span = str(most) if fewest == most else f"{fewest} to {most}"
        table.notes.append(Note(f"Coverage counts both splits. Of the {split} clips, each row rests on {span}."))
    return table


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
    "memobench_synthetic": partial(_split_table, "synthetic"),
    "memobench_real": partial(_split_table, "real"),
    "memobench_memory": partial(
        metric_table, title="Memory, which is not part of the official average", metrics=ADDITIONAL
    ),
    "memobench_controls": _controls_table,
}
