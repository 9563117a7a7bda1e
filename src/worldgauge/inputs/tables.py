"""Reads a table from Excel or delimited text, finding its header by the columns that it must have."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError, some_of
from worldgauge.inputs import limits
from worldgauge.inputs.delimited import SEPARATORS, DelimitedRows
from worldgauge.inputs.limits import require_at_most
from worldgauge.inputs.rows import Row, column_key
from worldgauge.inputs.text import TextFile, opened
from worldgauge.inputs.workbooks import XLS_START, XLSX_START, read_sheets

log = logging.getLogger(__name__)

CODE_FENCE = "```"  # ends a table that was copied from Markdown
LONGEST_LABEL = 60  # of a column that is looked for, or of a row of totals
TOTAL_LABELS = frozenset({"total", "totals", "grandtotal", "subtotal", "sum", "mean", "average", "avg", "overall"})
TABLE_SUFFIXES = (".xlsx", ".xls", ".csv", ".tsv")
PLAINLY_DECIMAL = re.compile(r"0,\d+|\d+,(\d{1,2}|\d{4,})")

Column = str | tuple[str, ...]  # a name, or a name and its aliases


class MissingColumns(UserError):
    """The file is readable, but it is not the table that was asked for."""


@dataclass(frozen=True)
class _Grid:
    """One way to see a file as rows of cells: a sheet, or its text under one separator."""

    path: Path
    rows: Iterable[Sequence[Any]]  # can be gone through more than once
    separator: str | None


def find_table(stem: Path) -> Path | None:
    """The table of this name, in whichever format it was saved, and whatever the case of its letters."""
    try:
        files = sorted(path for path in stem.parent.iterdir() if path.stem.casefold() == stem.name.casefold())
    except (FileNotFoundError, NotADirectoryError):
        return None
    for suffix in TABLE_SUFFIXES:
        matches = [path for path in files if path.suffix.lower() == suffix and path.exists()]
        if len(matches) > 1:
            names = " and ".join(path.name for path in matches)
            raise UserError(f"{stem.parent}: {names} differ only in case, so either could be the table. Keep one.")
        if matches:
            return matches[0]
    return None


def read_table(path: Path, columns: Sequence[Column]) -> list[Row]:
    wanted = [(column,) if isinstance(column, str) else column for column in columns]
    closest: tuple[list[str], list[str]] = ([names[0] for names in wanted], [])
    widest = 0
    for grid in _grids(path):
        cell_count = 0
        for number, cells in enumerate(islice(grid.rows, limits.HEADER_SEARCH_ROWS), start=1):
            widest, cell_count = max(widest, len(cells)), cell_count + len(cells)
            require_at_most(limits.CELLS, cell_count, "cells, empty ones included", path)
            if len(cells) > limits.COLUMNS:
                continue
            header = _texts(cells)
            keys = {column_key(name) for name in header if len(name) <= LONGEST_LABEL}
            lacking = [names[0] for names in wanted if keys.isdisjoint(map(column_key, names))]
            if not lacking:
                return _rows(grid, header, number)
            if len(lacking) < len(closest[0]) or not closest[1]:
                closest = (lacking, [name[:40] for name in header if name])
    require_at_most(limits.COLUMNS, widest, "columns", path)
    raise MissingColumns(
        f"{path}: no header row with the column(s) {', '.join(closest[0])}. "
        f"The nearest row has: {some_of(closest[1], 8) or 'nothing'}."
    )


def _grids(path: Path) -> list[_Grid]:
    """Content decides, not the suffix."""
    with opened(path, limits.TABLE_MB) as file:
        is_workbook = file.read(4) in (XLSX_START, XLS_START)
    if is_workbook:
        return [_Grid(path, sheet, None) for sheet in read_sheets(path)]
    text = TextFile(path, limits.TABLE_MB)
    return [_Grid(path, DelimitedRows(text, separator), separator) for separator in SEPARATORS]


def _rows(grid: _Grid, header: list[str], header_row: int) -> list[Row]:
    # The first pass keeps no cells, so that a table is refused before it fills the memory.
    totals = [number for number, _, is_total in _body(grid, header, header_row) if is_total]
    if totals:
        log.warning("%s: rows of totals are left out: row %s", grid.path, some_of([str(row) for row in totals]))
    body = {number: cells for number, cells, is_total in _body(grid, header, header_row) if not is_total}
    decimal_comma = grid.separator == ";" or any(
        isinstance(cell, str) and PLAINLY_DECIMAL.fullmatch(cell) for cells in body.values() for cell in cells
    )
    return [
        Row(
            zip(header, chain(cells, repeat(None)), strict=False),
            f"{grid.path}, row {number}",
            decimal_comma=decimal_comma,
        )
        for number, cells in body.items()
    ]


def _body(grid: _Grid, header: list[str], header_row: int) -> Iterator[tuple[int, Sequence[Any], bool]]:
    """Each row that has content: its number, its cells, and whether it is a row of totals."""
    row_count = cell_count = 0
    for number, cells in enumerate(islice(grid.rows, header_row, None), start=header_row + 1):
        is_empty = cells.count("" if grid.separator else None) == len(cells)
        cell_count += len(cells) if is_empty else max(len(cells), len(header))
        require_at_most(limits.CELLS, cell_count, "cells, empty ones included", grid.path)
        if is_empty:
            continue
        row_count += 1
        require_at_most(limits.ROWS, row_count, "rows", grid.path)
        texts = list(map(str.strip, cells)) if grid.separator else _texts(cells)
        if "".join(texts) in ("", CODE_FENCE) or texts == header:
            continue
        label = next(filter(None, texts))
        is_total = len(label) <= LONGEST_LABEL and not label.isdigit() and column_key(label) in TOTAL_LABELS
        if grid.separator and not is_total and any(texts[len(header) :]):
            advice = f"Quote any text that holds {grid.separator!r}."
            raise UserError(f"{grid.path}, row {number}: more cells than the header has. {advice}")
        yield number, cells, is_total


def _texts(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]
