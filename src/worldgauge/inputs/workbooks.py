"""An Excel workbook's sheets as rows of cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError
from worldgauge.inputs import limits
from worldgauge.inputs.limits import require_at_most
from worldgauge.inputs.text import PIECE_BYTES, read_bytes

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
