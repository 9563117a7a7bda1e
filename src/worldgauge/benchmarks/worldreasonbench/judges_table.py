"""The table `worldrewardbench`: a row for each compared judge, under the paper's own judges."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES
from worldgauge.benchmarks.worldreasonbench.judge_figures import (
    INDUCED,
    OVERALL,
    SPEARMAN,
    WITH_TIES,
    WITHOUT_TIES,
    Figure,
    JudgeFigures,
)
from worldgauge.benchmarks.worldreasonbench.metrics import SHORT_CATEGORIES
from worldgauge.io.records import read_record
from worldgauge.leaderboard.table import LEGEND, PUBLISHED_MARK, Column, Table
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import FEWEST_UNITS
from worldgauge.settings.layout import Layout, RowStyle

_MEASURES = {
    WITH_TIES: Column("With ties", 2, metric=WITH_TIES, group="Agreement", scale="%"),
    WITHOUT_TIES: Column("Without ties", 2, metric=WITHOUT_TIES, group="Agreement", scale="%"),
    INDUCED: Column("Induced accuracy", 2, metric=INDUCED, group="Agreement", scale="%"),
    SPEARMAN: Column("Spearman", 3, metric=SPEARMAN, scale="−1 to 1"),
}
# Table 4 of the paper, as the authors' README gives it: those four measures overall, and then in each of CATEGORIES.
_PUBLISHED = {
    "GPT-5.4": [
        (63.04, 71.36, 53.43, 0.565),
        (60.77, 67.84, 54.55, 0.592),
        (68.37, 76.80, 59.14, 0.626),
        (67.41, 78.43, 53.42, 0.523),
        (56.95, 63.68, 48.15, 0.484),
    ],
    "Gemini-3.1-Flash": [
        (54.39, 62.99, 55.84, 0.568),
        (51.50, 60.44, 59.86, 0.582),
        (58.22, 66.27, 60.06, 0.675),
        (58.23, 67.68, 57.65, 0.562),
        (50.21, 58.10, 47.89, 0.432),
    ],
    "Qwen3.5-9B Thinking": [
        (67.14, 74.35, 57.76, 0.655),
        (70.81, 76.19, 60.70, 0.720),
        (71.71, 77.52, 59.54, 0.702),
        (69.33, 77.13, 57.50, 0.617),
        (52.45, 61.76, 53.59, 0.471),
    ],
    "Qwen3.5-27B Instruct": [
        (66.89, 72.07, 53.15, 0.591),
        (69.37, 74.16, 54.01, 0.658),
        (71.25, 76.05, 55.94, 0.682),
        (68.46, 74.51, 55.71, 0.573),
        (60.44, 65.22, 47.95, 0.408),
    ],
    "Qwen3.5-27B Thinking": [
        (67.74, 73.05, 57.85, 0.626),
        (69.94, 74.64, 60.57, 0.687),
        (72.61, 77.81, 62.81, 0.713),
        (70.16, 76.23, 60.17, 0.606),
        (60.24, 65.32, 50.15, 0.445),
    ],
    "Qwen3.5-27B Thinking, 4 fps": [
        (66.90, 72.30, 57.83, 0.644),
        (69.51, 74.23, 62.09, 0.711),
        (69.08, 74.41, 60.49, 0.703),
        (68.53, 74.97, 58.40, 0.597),
        (61.50, 66.39, 52.41, 0.526),
    ],
}
_READING = (
    "Agreement and position bias are in percent, and a category's column is the agreement with ties. Agreement counts "
    "each pair in its listed order, as in the paper. Position bias is the share of verdicts for the video shown first, "
    f"less that for the second, over both orders. An interval needs {FEWEST_UNITS} tasks that differ. A reward "
    "function's verdict on a pair is its induced one."
)


def judges_table(figures_file: Path, layout: Layout) -> Table:
    figures = read_record(figures_file, JudgeFigures)
    # No judge's name starts with a dot, so one may be called like a judge of the paper.
    published = {f".{name}": _published_figures(name) for name in _PUBLISHED}
    agreements = published | {row.name: row.agreement for row in figures.rows}
    may_compete = layout.tables.bold_published and figures.are_published_pairs

    filled = []
    for category in dict.fromkeys(category for own in agreements.values() for category in own):
        for metric, column in _MEASURES.items():
            if category != OVERALL:
                label = category if metric == WITH_TIES else f"{category}: {column.label}"
                column = replace(column, label=label, metric="", is_detail=metric != WITH_TIES)
            if category != OVERALL and metric == WITH_TIES:
                column = replace(column, short=SHORT_CATEGORIES.get(category, ""), group="Agreement with ties")
            column = replace(column, not_competing=() if may_compete else published)
            filled.append(
                _filled(column, {name: own.get(category, {}).get(metric) for name, own in agreements.items()})
            )
    filled += [
        _filled(
            Column.unmarked("Position bias", 1, scale="points"), {row.name: row.position_bias for row in figures.rows}
        ),
        (Column.unmarked("Cost", 4, scale="in total"), {row.name: row.cost for row in figures.rows}),
        (Column.unmarked("Pairs"), {row.name: row.pairs for row in figures.rows}),
        (Column.unmarked("Unscored"), {row.name: row.unscored for row in figures.rows}),
    ]
    cells = pd.DataFrame({column.label: values for column, values in filled}, index=list(agreements), dtype=float)

    if figures.are_published_pairs:
        source = Note(f"{PUBLISHED_MARK} From Table 4 of the paper.", "legend", f"{PUBLISHED_MARK}Published.")
    else:
        text = f"{PUBLISHED_MARK} From Table 4 of the paper, on all of its pairs. The other rows are not on that set."
        source = Note(text, "not_comparable", f"{PUBLISHED_MARK}Published, on other pairs; not ranked.")
    judges = Note(" ".join(f"{row.name} is {row.described}." for row in figures.rows))
    legends = [LEGEND, Note(_READING, "legend")]
    if any(column.intervals for column, _ in filled):
        legends.append(Note("Brackets hold 95% intervals.", "legend", "Brackets: 95% intervals."))
    return Table(
        "WorldRewardBench: judges against people",
        cells,
        [column for column, _ in filled],
        [*legends, source, *figures.notes, judges],
        corner="Judge",
        styles={name: RowStyle(label=name[1:], group="Published") for name in published},
        published=published.keys(),
        unranked={row.name: row.why_unranked for row in figures.rows if row.why_unranked},
    )


def _published_figures(name: str) -> dict[str, dict[str, Figure]]:
    by_category = zip([OVERALL, *CATEGORIES], _PUBLISHED[name], strict=True)
    return {category: dict(zip(_MEASURES, map(Figure, values), strict=True)) for category, values in by_category}


def _filled(column: Column, figures: Mapping[str, Figure | None]) -> tuple[Column, Mapping[str, float | None]]:
    """The column with its intervals, and its values. All are by row."""
    bounds = {name: figure.interval for name, figure in figures.items() if figure and figure.interval}
    return replace(column, intervals=bounds), {name: figure.value for name, figure in figures.items() if figure}
