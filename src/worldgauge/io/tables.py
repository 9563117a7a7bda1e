"""Reads a table from Excel or delimited text, finding its header by the columns that it must have."""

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
from typing import Any

from worldgauge.errors import UserError, some_of
from worldgauge.io import limits
from worldgauge.io.limits import require_at_most
from worldgauge.io.rows import Row, column_key
from worldgauge.io.text import PIECE_BYTES, TextFile, opened, read_bytes

# MERGED: Delimited text as rows of cells.
SEPARATORS = ",;\t|"
END = "\0"  # an extra last line, which ends up inside a cell only if a quote was never closed


class DelimitedRows:
    """Each iteration reads the file afresh, and holds one row at a time."""

    def __init__(self, file: TextFile, separator: str) -> None:
        self._file, self._separator = file, separator

    def __iter__(self) -> Iterator[list[str]]:
        csv.field_size_limit(limits.TABLE_MB * 2**20)
        path, lines = self._file.path, _Lines(self._file)
        rows = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        previous, width = next(rows), 0
        is_split = False  # under a wrong separator, quotes mean nothing
        lines.row_characters = 0
        for number, cells in enumerate(rows, start=1):
            lines.row_characters = 0
            if lines.is_last_cut and cells == [END] and 0 < len(previous) < width:
                raise UserError(f"{path}, row {number}: the file ends in the middle of this row.")
            yield previous
            is_split = is_split or len(previous) > 1
            if cells and cells[-1].endswith("\n" + END) and is_split:
                raise UserError(
                    f"{path}, row {number + 1}: a quotation mark is never closed, or the file is cut short."
                )
            width, previous = len(previous), cells


class _Lines:
    """Feeds the CSV reader, and stops it before a row outgrows the limit. Quoted cells let a row span many lines."""

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self.row_characters = 0  # the reader's owner resets it after each row
        self.is_last_cut = False  # the last line has no line break

    def __iter__(self) -> Iterator[str]:
        unfinished = ""
        for piece in self._file.pieces():
            *lines, unfinished = (unfinished + piece).split("\n")
            for line in lines:
                self.row_characters += len(line) + 1
                if self.row_characters > limits.ROW_CHARACTERS:
                    raise self._too_long()
                yield line + "\n"
            if len(unfinished) > limits.ROW_CHARACTERS:
                raise self._too_long()
        if unfinished:
            self.is_last_cut = True
            yield unfinished + "\n"
        yield END

    def _too_long(self) -> UserError:
        return UserError(
            f"{self._file.path}: a row is longer than the limit of {limits.ROW_CHARACTERS:,} characters, "
            "or a quotation mark is never closed."
        )


# MERGED: An Excel workbook's sheets as rows of cells.
XLSX_START, XLS_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
ZIP_ENTRY = b"PK\x01\x02"
MOST_PARTS = 5_000
MOST_SETUP_ELEMENTS = 100_000  # styles and names, each of which costs openpyxl as much as ten cells
MOST_ROW_ELEMENTS = 200_000  # openpyxl holds a whole row's XML at once
SETUP_PARTS = ("styles.xml", "workbook.xml", ".rels", "[Content_Types].xml")
ROW_TAG = re.compile(rb"<(?:\w{1,20}:)?row[\s/>]")

Sheet = list[Sequence[Any]]


def read_sheets(path: Path) -> list[Sheet]:
    data = read_bytes(path, limits.TABLE_MB)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            return _collected(_xlsx_sheets(data, path) if data.startswith(XLSX_START) else _xls_sheets(data), path)
    except UserError:
        raise
    except Exception as error:  # these readers raise whatever their zip and XML parsers do
        cause = str(error)[:200]
        raise UserError(f"{path}: not a readable Excel workbook ({cause}). Save it again, or as CSV.") from None


def _collected(sheets: Iterable[Iterable[Sequence[Any]]], path: Path) -> list[Sheet]:
    """A few bytes can place a cell far out, or repeat a long text, so what the readers make of them is counted."""
    collected: list[Sheet] = []
    rows = cells = characters = 0
    for sheet in sheets:
        collected.append([])
        for row in sheet:
            rows += 1
            require_at_most(limits.LINES, rows, "rows, blank ones included", path)
            if row:
                cells += len(row)
                characters += sum(len(cell) for cell in filter(None, row) if isinstance(cell, str))
                require_at_most(limits.CELLS, cells, "cells, empty ones included", path)
                require_at_most(limits.TABLE_MB * 2**20, characters, "characters", path)
            collected[-1].append(row or ())
    return collected


def _xlsx_sheets(data: bytes, path: Path) -> Iterator[Iterable[Sequence[Any]]]:
    import openpyxl

    _refuse_large_archive(data, path)
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some writers state a wrong size
            yield sheet.iter_rows(values_only=True)


def _refuse_large_archive(data: bytes, path: Path) -> None:
    """Counts tags without parsing them, which is a hundred times quicker."""
    require_at_most(MOST_PARTS, data.count(ZIP_ENTRY), "parts in a workbook", path)
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(part.file_size for part in archive.infolist()) > limits.TABLE_MB * 2**20:
        raise UserError(f"{path}: unpacks to more than the limit of {limits.TABLE_MB} MB.")
    elements = setup_elements = 0
    for part in archive.infolist():
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("it is packed in a way that Excel does not use")
        rows = row_elements = 0
        with archive.open(part) as file:
            while block := file.read(PIECE_BYTES):
                if b"<!ENTITY" in block:
                    raise zipfile.BadZipFile("it declares XML entities, which Excel does not")
                opened = block.count(b"<") - block.count(b"</")
                elements += opened
                setup_elements += opened if part.filename.endswith(SETUP_PARTS) else 0
                if new_rows := len(ROW_TAG.findall(block)):
                    rows, row_elements = rows + new_rows, 0
                elif rows:
                    row_elements += opened
                require_at_most(MOST_ROW_ELEMENTS, row_elements, "XML elements in one row", path)
                require_at_most(limits.WORKBOOK_ELEMENTS, elements, "XML elements, of which a cell takes two", path)
                require_at_most(MOST_SETUP_ELEMENTS, setup_elements, "styles and names", path)
                require_at_most(limits.ROWS, rows - limits.HEADER_SEARCH_ROWS, "rows, blank ones included", path)


def _xls_sheets(data: bytes) -> Iterator[Iterable[Sequence[Any]]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True, on_demand=True)
    for index in range(book.nsheets):
        sheet = book.sheet_by_index(index)
        yield map(sheet.row_values, range(sheet.nrows))
        book.unload_sheet(index)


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
