"""Reads a table from Excel or delimited text, finding its header by the columns that it must have."""

import csv
import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError, some_of
from worldgauge.inputs.rows import Row, column_key
from worldgauge.inputs.text import decode, read_bytes

log = logging.getLogger(__name__)

LIMIT_MB = 64
LIMIT_UNPACKED_MB = 256
LIMIT_ROWS = 200_000
LIMIT_COLUMNS = 1_000
HEADER_SEARCH_ROWS = 50
TOTAL_LABELS = frozenset({"total", "totals", "grandtotal", "subtotal", "sum", "mean", "average", "avg", "overall"})
TABLE_SUFFIXES = (".xlsx", ".xls", ".csv", ".tsv")

Column = str | tuple[str, ...]  # a name, or a name and its aliases
Grid = Iterator[Sequence[Any]]


class MissingColumns(UserError):
    """The file is readable, but it is not the table that was asked for."""


def find_table(stem: Path) -> Path | None:
    """The table of this name, in whichever format it was saved."""
    return next((path for suffix in TABLE_SUFFIXES if (path := Path(f"{stem}{suffix}")).exists()), None)


def read_table(path: Path, columns: Sequence[Column]) -> list[Row]:
    wanted = [(column,) if isinstance(column, str) else column for column in columns]
    closest: tuple[list[str], list[str]] = ([names[0] for names in wanted], [])
    for separator, grid in _grids(path):
        for number, cells in enumerate(islice(grid, HEADER_SEARCH_ROWS), start=1):
            header = ["" if cell is None else str(cell).strip() for cell in cells]
            keys = set(map(column_key, header))
            lacking = [names[0] for names in wanted if keys.isdisjoint(map(column_key, names))]
            if not lacking:
                return _rows(path, header, grid, number, separator)
            if len(lacking) < len(closest[0]) or not closest[1]:
                closest = (lacking, [name[:40] for name in header if name])
    raise MissingColumns(
        f"{path}: no header row with the column(s) {', '.join(closest[0])}. "
        f"The nearest row has: {some_of(closest[1], 8) or 'nothing'}."
    )


def _rows(path: Path, header: list[str], grid: Grid, header_row: int, separator: str | None) -> list[Row]:
    if len(header) > LIMIT_COLUMNS:
        raise UserError(f"{path}: more than the limit of {LIMIT_COLUMNS:,} columns.")
    body: list[tuple[str, Sequence[Any]]] = []
    for number, cells in enumerate(grid, start=header_row + 1):
        texts = ["" if cell is None else str(cell).strip() for cell in cells]
        if not any(texts) or texts == header:
            continue
        where = f"{path}, row {number}"
        if column_key(next(filter(None, texts))) in TOTAL_LABELS:
            log.warning("%s is a row of totals, and is left out", where)
            continue
        if len(body) == LIMIT_ROWS:
            raise UserError(f"{path}: more than the limit of {LIMIT_ROWS:,} rows.")
        if separator and any(texts[len(header) :]):
            raise UserError(f"{where}: more cells than the header has. Quote any text that holds {separator!r}.")
        body.append((where, cells))
    plainly_decimal = re.compile(r"0,\d+|\d+,(\d{1,2}|\d{4,})")
    decimal_comma = separator == ";" or any(
        isinstance(cell, str) and plainly_decimal.fullmatch(cell) for _, cells in body for cell in cells
    )
    padding = [None] * len(header)
    return [
        Row(zip(header, [*cells, *padding], strict=False), where, decimal_comma=decimal_comma) for where, cells in body
    ]


def _grids(path: Path) -> Iterator[tuple[str | None, Grid]]:
    """Every way to see the file as rows of cells: each sheet, or each separator. Content decides, not the suffix."""
    data = read_bytes(path, LIMIT_MB)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        try:
            sheets = _xlsx_sheets(data, path) if data.startswith(b"PK") else _xls_sheets(data)
        except UserError:
            raise
        except Exception as error:  # these readers raise whatever their zip and XML parsers do
            raise UserError(f"{path}: not a readable Excel workbook ({error}). Save it again, or as CSV.") from None
        yield from ((None, iter(sheet)) for sheet in sheets)
    else:
        text = decode(data, path)
        yield from ((separator, _delimited(text, separator, path)) for separator in ",;\t|")


def _delimited(text: str, separator: str, path: Path) -> Grid:
    csv.field_size_limit(LIMIT_MB * 2**20)
    # The extra line ends up inside a cell only if a quote was never closed.
    rows = csv.reader(io.StringIO(text.removesuffix("\n") + "\n\0"), delimiter=separator, skipinitialspace=True)
    previous, width = next(rows), 0
    for number, cells in enumerate(rows, start=1):
        if cells == ["\0"] and not text.endswith("\n") and 0 < len(previous) < width:
            raise UserError(f"{path}, row {number}: the file ends in the middle of this row.")
        yield previous
        if cells and cells[-1].endswith("\n\0") and len(previous) > 1:
            raise UserError(f"{path}, row {number + 1}: a quotation mark is never closed, or the file is cut short.")
        width, previous = len(previous), cells


def _xlsx_sheets(data: bytes, path: Path) -> list[list[Sequence[Any]]]:
    import openpyxl

    if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > LIMIT_UNPACKED_MB * 2**20:
        raise UserError(f"{path}: unpacks to more than the limit of {LIMIT_UNPACKED_MB} MB.")
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # some writers state a wrong size
        return [list(sheet.iter_rows(values_only=True)) for sheet in sheets]


def _xls_sheets(data: bytes) -> list[list[Sequence[Any]]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO())
    return [[sheet.row_values(row) for row in range(sheet.nrows)] for sheet in book.sheets()]
