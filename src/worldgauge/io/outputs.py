"""Writes worldgauge's own files as text, JSON or CSV, and reads them back.

Each file appears by rename, so that neither a reader nor a rerun ever sees half of one.
"""

import csv
import io
import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A random name, because process ids repeat across the nodes of a cluster.
    scratch = path.with_name(f".{uuid.uuid4().hex}.part{path.suffix}")
    try:
        yield scratch
        os.replace(scratch, path)
    except OSError as error:
        if error.errno and not error.filename:  # without a number, a name would replace the error's own message
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str, *, durable: bool = False) -> None:
    # Lone surrogates (from file names, or a reply cut mid-character) become escapes that JSON reads back.
    with replacing(path) as scratch, open(scratch, "wb") as file:
        file.write(text.encode("utf-8", "backslashreplace"))
        if durable:
            file.flush()
            os.fsync(file.fileno())


def write_json(path: Path, value: object, *, indent: int | None = 1) -> None:
    write_text(path, json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False) + "\n")


def write_jsonl(path: Path, rows: Iterable[object]) -> None:
    write_text(path, "".join(json.dumps(row, allow_nan=False) + "\n" for row in rows))


def write_csv(
    path: Path, rows: Sequence[Mapping[str, Any]], columns: Iterable[str] = (), *, for_excel: bool = False
) -> None:
    """`columns` come first, then any other key of the rows. None is an empty cell. Excel needs a mark to read UTF-8."""
    header = list(dict.fromkeys([*columns, *(key for row in rows for key in row)]))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(escaped, header))
    writer.writerows([escaped(row.get(column)) for column in header] for row in rows)
    write_text(path, ("\ufeff" if for_excel else "") + text.getvalue())


def read_json(path: Path) -> Any:
    """Reads back a file that a rule wrote. Users' files go through `documents` instead."""
    return json.loads(path.read_bytes())


def read_csv(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8", newline="") as file:
        return [{column: unescaped(cell) for column, cell in row.items()} for row in csv.DictReader(file)]


def unescaped(cell: str) -> str:
    """Takes off the apostrophe that `write_csv` put before the cell."""
    return cell.removeprefix("'") if _looks_like_formula(cell) else cell


def escaped(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _looks_like_formula(cell) else cell


def _looks_like_formula(cell: str) -> bool:
    return cell.lstrip("'").startswith(FORMULA_STARTS) and not re.fullmatch(r"-[\d.]+(e-?\d+)?", cell)
