"""Adds rows to a table that the user edits, in the encoding, the separator and the columns that it was saved with.

What the file holds stays as it is written. Only its header may grow, by the columns that it lacks.
"""

import csv
import io
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.io import limits
from worldgauge.io.outputs import escaped, replacing, write_csv
from worldgauge.io.rows import column_key
from worldgauge.io.table_files import SEPARATORS, is_workbook
from worldgauge.io.text import DOS_END_MARK, read_bytes

WORKBOOK_SUFFIXES = (".xlsx", ".xls")


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    separator: str
    line: int  # the index of its last line


def require_appendable(path: Path) -> None:
    """For a job to call before it does the work that the rows come from."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES or (path.exists() and is_workbook(path)):
        raise UserError(
            f"{path}: rows cannot be added to a workbook without a risk to what it holds. "
            'Save it as "CSV UTF-8", and move the workbook away.'
        )
    real = path.resolve()
    folder = next(parent for parent in real.parents if parent.exists())
    if not os.access(folder, os.W_OK) or (real.exists() and not os.access(real, os.W_OK)):
        raise UserError(f"{path}: it cannot be written, since it or its folder is read-only.")


def append_rows(path: Path, required: Sequence[str], rows: Sequence[Mapping[str, str]]) -> None:
    """Creates the table if there is none. Otherwise `read_table` must find the `required` columns in it."""
    require_appendable(path)
    path = path.resolve()  # a link to the table stays one
    if not path.exists():
        write_csv(path, rows, required, for_excel=True)
        return
    saved = read_bytes(path, limits.TABLE_MB)
    encoding = json.detect_encoding(saved[:4])
    lines = io.StringIO(saved.decode(encoding).rstrip(DOS_END_MARK), newline="").readlines()
    header = _find_header(path, lines, required)

    header_text = lines[header.line].rstrip("\r\n")
    line_end = lines[header.line].removeprefix(header_text) or "\n"
    keys = [column_key(cell) for cell in header.cells]
    lacking = [name for name in rows[0] if column_key(name) not in keys]
    lines[header.line] = header.separator.join([header_text, *lacking]) + line_end
    if not lines[-1].endswith(("\r", "\n")):
        lines[-1] += line_end

    added = io.StringIO()
    # Otherwise a cell's line break would be quoted only if it were of the file's own kind.
    writer = csv.writer(added, delimiter=header.separator, lineterminator=line_end, quoting=csv.QUOTE_ALL)
    for row in rows:
        cells = {column_key(name): escaped(cell) for name, cell in row.items()}
        writer.writerow(cells.get(key, "") for key in [*keys, *map(column_key, lacking)])
    with replacing(path) as scratch, open(scratch, "wb") as file:
        file.write("".join([*lines, added.getvalue()]).encode(encoding, "backslashreplace"))
        file.flush()
        os.fsync(file.fileno())
        shutil.copymode(path, scratch)


def _find_header(path: Path, lines: list[str], required: Sequence[str]) -> _Header:
    for separator in SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for cells in islice(reader, limits.HEADER_SEARCH_ROWS):
            if set(map(column_key, cells)).issuperset(map(column_key, required)):
                return _Header(cells, separator, reader.line_num - 1)
    raise UserError(f"{path}: no header row with the columns {', '.join(required)}.")
