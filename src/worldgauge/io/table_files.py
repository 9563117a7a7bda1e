"""Reads a table from an Excel workbook or from delimited text.

The caller names the columns that the table must have. The header is the first row that has them all, on any sheet or
under any separator, so title rows and cover sheets do no harm and the separator needs no guessing.
"""

import csv
import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, TextIO

from worldgauge.errors import UserError, some_of
from worldgauge.io import limits
from worldgauge.io.limits import require_at_most
from worldgauge.io.rows import Row, column_key
from worldgauge.io.text import DOS_END_MARK, open_bytes, open_text, read_bytes

log = logging.getLogger(__name__)

TABLE_SUFFIXES = (".xlsx", ".xls", ".csv", ".tsv")
XLSX_START, XLS_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
SEPARATORS = ",;\t|"
END_LINE = "\0"  # an extra last line, which ends up inside a cell only if a quote was never closed
CODE_FENCE = "```"  # ends a table that was copied from Markdown
LONGEST_LABEL = 60  # of a column that is looked for, or of a row of totals
TOTAL_LABELS = frozenset({"total", "totals", "grandtotal", "subtotal", "sum", "mean", "average", "avg", "overall"})
PLAINLY_DECIMAL = re.compile(r"0,\d+|\d+,(\d{1,2}|\d{4,})")  # its comma cannot mark thousands

Column = str | tuple[str, ...]  # a name, or a name and its aliases
_Sheet = Iterable[Sequence[Any]]


class MissingColumns(UserError):
    """The file is readable, but it is not the table that was asked for."""


@dataclass(frozen=True)
class _Grid:
    """One way to see a file as rows of cells: a sheet, or its text under one separator."""

    path: Path
    rows: _Sheet  # can be gone through more than once
    separator: str | None = None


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


def is_workbook(path: Path) -> bool:
    with open_bytes(path, limits.TABLE_MB) as file:
        return file.read(4) in (XLSX_START, XLS_START)


def read_table(path: Path, columns: Sequence[Column]) -> list[Row]:
    """The file's content decides its format, not its suffix."""
    if is_workbook(path):
        return _read_matching_grid([_Grid(path, sheet) for sheet in _read_sheets(path)], columns, path)
    with open_text(path, limits.TABLE_MB) as text:
        grids = [_Grid(path, _DelimitedRows(text, path, separator), separator) for separator in SEPARATORS]
        return _read_matching_grid(grids, columns, path)


def _read_matching_grid(grids: list[_Grid], columns: Sequence[Column], path: Path) -> list[Row]:
    wanted = [(column,) if isinstance(column, str) else column for column in columns]
    nearest_row: list[str] = []
    nearest_lacks = [names[0] for names in wanted]
    widest = 0
    for grid in grids:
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
            if len(lacking) < len(nearest_lacks) or not nearest_row:
                nearest_row, nearest_lacks = [name[:40] for name in header if name], lacking
    require_at_most(limits.COLUMNS, widest, "columns", path)
    raise MissingColumns(
        f"{path}: no header row with the column(s) {', '.join(nearest_lacks)}. "
        f"The nearest row has: {some_of(nearest_row, 8) or 'nothing'}."
    )


def _rows(grid: _Grid, header: list[str], header_row: int) -> list[Row]:
    # The first pass keeps no cells, so that a table is refused before it fills the memory.
    totals = [number for number, _, is_total in _data_rows(grid, header, header_row) if is_total]
    if totals:
        log.warning("%s: rows of totals are left out: row %s", grid.path, some_of([str(row) for row in totals]))
    body = {number: cells for number, cells, is_total in _data_rows(grid, header, header_row) if not is_total}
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


def _data_rows(grid: _Grid, header: list[str], header_row: int) -> Iterator[tuple[int, Sequence[Any], bool]]:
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


class _DelimitedRows:
    """The rows of a text under one separator. Each iteration starts at the top, and holds one row at a time."""

    def __init__(self, file: TextIO, path: Path, separator: str) -> None:
        self._file, self._path, self._separator = file, path, separator
        self._row_characters = 0  # read so far. Quoted cells let a row span many lines
        self._ends_in_line_break = True

    def __iter__(self) -> Iterator[list[str]]:
        """Stays one row behind the reader, because only what follows a row shows that it is whole."""
        csv.field_size_limit(limits.TABLE_MB * 2**20)
        rows = csv.reader(self._lines(), delimiter=self._separator, skipinitialspace=True)
        previous, width = next(rows), 0
        is_split = False  # under a wrong separator, quotes mean nothing
        self._row_characters = 0
        for number, cells in enumerate(rows, start=1):
            self._row_characters = 0
            if cells == [END_LINE] and not self._ends_in_line_break and 0 < len(previous) < width:
                raise UserError(f"{self._path}, row {number}: the file ends in the middle of this row.")
            yield previous
            is_split = is_split or len(previous) > 1
            if cells and cells[-1].endswith("\n" + END_LINE) and is_split:
                cause = "a quotation mark is never closed, or the file is cut short"
                raise UserError(f"{self._path}, row {number + 1}: {cause}.")
            width, previous = len(previous) or width, cells

    def _lines(self) -> Iterator[str]:
        self._file.seek(0)
        self._row_characters = 0
        while line := self._file.readline(limits.ROW_CHARACTERS + 1):
            self._row_characters += len(line)
            if self._row_characters > limits.ROW_CHARACTERS:
                raise UserError(
                    f"{self._path}: a row is longer than the limit of {limits.ROW_CHARACTERS:,} characters, "
                    "or a quotation mark is never closed."
                )
            self._ends_in_line_break = line.endswith("\n")
            yield line if self._ends_in_line_break else line.rstrip(DOS_END_MARK) + "\n"
        yield END_LINE


def _read_sheets(path: Path) -> list[_Sheet]:
    data = read_bytes(path, limits.TABLE_MB)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            sheets = _xlsx_sheets(data, path) if data.startswith(XLSX_START) else _xls_sheets(data)
            return _collect_sheets(sheets, path)
    except UserError:
        raise
    except Exception as error:  # these readers raise whatever their zip and XML parsers do
        cause = str(error)[:200]
        raise UserError(f"{path}: not a readable Excel workbook ({cause}). Save it again, or as CSV.") from None


def _collect_sheets(sheets: Iterable[_Sheet], path: Path) -> list[_Sheet]:
    """A few bytes can place a cell far out, or repeat a long text, so what the readers make of them is counted."""
    collected: list[_Sheet] = []
    row_count = cell_count = characters = 0
    for sheet in sheets:
        rows = []
        for row in sheet:
            row_count += 1
            require_at_most(limits.LINES, row_count, "rows, blank ones included", path)
            if row:
                cell_count += len(row)
                characters += sum(len(cell) for cell in filter(None, row) if isinstance(cell, str))
                require_at_most(limits.CELLS, cell_count, "cells, empty ones included", path)
                require_at_most(limits.TABLE_MB * 2**20, characters, "characters", path)
            rows.append(row or ())
        collected.append(rows)
    return collected


def _xlsx_sheets(data: bytes, path: Path) -> Iterator[_Sheet]:
    import openpyxl

    _require_small_archive(zipfile.ZipFile(io.BytesIO(data)), path)
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some writers state a wrong size
            yield sheet.iter_rows(values_only=True)


def _require_small_archive(archive: zipfile.ZipFile, path: Path) -> None:
    """Refuses in a moment what openpyxl would take a minute to parse."""
    if sum(part.file_size for part in archive.infolist()) > limits.TABLE_MB * 2**20:
        raise UserError(f"{path}: unpacks to more than the limit of {limits.TABLE_MB} MB.")
    elements = 0
    for xml in map(archive.read, archive.infolist()):
        elements += xml.count(b"<") - xml.count(b"</")
        require_at_most(limits.ROWS, xml.count(b"<row") - limits.HEADER_SEARCH_ROWS, "rows, blank ones included", path)
        require_at_most(limits.WORKBOOK_ELEMENTS, elements, "XML elements, of which a cell takes two", path)


def _xls_sheets(data: bytes) -> Iterator[_Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True, on_demand=True)
    for index in range(book.nsheets):
        sheet = book.sheet_by_index(index)
        yield map(sheet.row_values, range(sheet.nrows))
        book.unload_sheet(index)
