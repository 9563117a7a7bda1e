"""Writes a table's files. CSV and Markdown are made here, and LaTeX in `latex.py`.

The Markdown is for the author, and has every note in full. Users' text is escaped, so that it adds no markup.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from worldgauge.io.outputs import write_csv, write_text
from worldgauge.leaderboard.latex import as_latex, as_tabular
from worldgauge.leaderboard.table import ARROWS, PUBLISHED_MARK, STAND_IN_MARK, Cell, Column, Table
from worldgauge.notes import FOR_THE_AUTHOR

WARNING_KINDS = ("not_comparable", "coverage", "chosen_step", "inexact", "judge")  # these also reach the CSV form
PLACE_MARKUP = {1: "**{}**", 2: "<u>{}</u>"}


def write_table(table: Table, paths: Iterable[Path], label: str) -> None:
    """Writes each file in the form that its name ends in. `label` is the table's LaTeX label."""
    for path in paths:
        if path.suffix == ".csv":
            _write_csv(table, path)
        elif path.suffix == ".md":
            write_text(path, as_markdown(table))
        elif path.name.endswith(".body.tex"):
            write_text(path, as_tabular(table))
        else:
            write_text(path, as_latex(table, label))


def as_markdown(table: Table) -> str:
    table = table.as_printed()
    paragraphs = [f"**{escape_markdown(table.title)}**"]
    if not table.is_empty:
        paragraphs += [_grid(table), _scales(table.columns)]
    paragraphs += [escape_markdown(note.text) for note in table.printed_notes if not note.is_for_the_author]
    for_the_author = [note.text for note in table.printed_notes if note.is_for_the_author]
    if table.is_empty:
        for_the_author.insert(0, f"{table.title}: there are no values, so its LaTeX files print nothing.")
    if for_the_author:
        paragraphs += [FOR_THE_AUTHOR, "\n".join(f"- {escape_markdown(text)}" for text in for_the_author)]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.)", r"\\\1", " ".join(text.split()))


def _grid(table: Table) -> str:
    labels = [f"{column.label}{column.mark} {ARROWS[column.higher_is_better]}" for column in table.columns]
    grid = [[escape_markdown(label) for label in [table.corner, *labels]], [":--", *("--:" for _ in labels)]]
    is_under_heading = False
    for block in table.blocks:
        if block.heading or is_under_heading:
            grid.append([f"*{escape_markdown(block.heading)}*" if block.heading else "", *("" for _ in labels)])
        is_under_heading = bool(block.heading)
        grid += [_row(table, name) for name in block.names]
    return "\n".join(f"| {' | '.join(row)} |" for row in grid)


def _scales(columns: Iterable[Column]) -> str:
    """Markdown has one header row, so what LaTeX says under the labels stands below the table."""
    labels: dict[str, list[str]] = {}
    for column in columns:
        if column.facts:
            labels.setdefault(", ".join(column.facts), []).append(column.label)
    scales = "; ".join(f"{', '.join(own)}: {facts}" for facts, own in labels.items())
    return escape_markdown(f"Scales. {scales}.") if scales else ""


def _row(table: Table, name: str) -> list[str]:
    label = escape_markdown(table.label_of(name) + (PUBLISHED_MARK if name in table.published else ""))
    return [f"**{label}**" if table.style_of(name).highlight else label, *map(_cell, table.rows[name])]


def _cell(cell: Cell) -> str:
    text = escape_markdown(cell.text or "-")
    if cell.place:
        text = PLACE_MARKUP[cell.place].format(text)
    if cell.is_stand_in:
        text += STAND_IN_MARK
    if cell.is_significant:
        text += r"\*"
    if cell.spread:
        text += f" ± {cell.spread}"
    if cell.low:
        text += f" ({cell.low} to {cell.high})"
    return text


def _write_csv(table: Table, path: Path) -> None:
    """Each number has a cell of its own. What qualifies the numbers follows them, in further columns."""
    header = [table.corner, *(column.label for column in table.columns)]
    rows = []
    for block in table.blocks:
        for name in block.names:
            texts = [cell.text.removeprefix("+") if cell.value != cell.text else cell.text for cell in table.rows[name]]
            row: dict[str, object] = dict(zip(header, [table.ids.get(name, table.label_of(name)), *texts], strict=True))
            rows.append(row if table.is_for_a_program else row | _qualifiers(table, name))
    write_csv(path, rows, header)


def _qualifiers(table: Table, name: str) -> dict[str, object]:
    qualifiers: dict[str, object] = {}
    for column, cell in zip(table.columns, table.rows[name], strict=True):
        if column.spreads:
            qualifiers[f"{column.label} sd"] = cell.spread
        if column.intervals:
            qualifiers[f"{column.label} low"] = cell.low.removeprefix("+")
            qualifiers[f"{column.label} high"] = cell.high.removeprefix("+")
        if column.is_signed:
            qualifiers[f"{column.label} significant"] = cell.is_significant
    if any(style.group for style in table.styles.values()):
        qualifiers["group"] = table.style_of(name).group or ""
    if table.published:
        qualifiers["published"] = name in table.published
    if any(column.stand_ins for column in table.columns):
        qualifiers["stand_ins"] = "; ".join(column.label for column in table.columns if name in column.stand_ins)
    if table.unranked:
        qualifiers["not_ranked"] = table.unranked.get(name, "")
    warning = " ".join(note.text for note in table.notes if note.kind in WARNING_KINDS)
    if warning:
        qualifiers["warning"] = warning
    return qualifiers
