"""Reads JSON and JSON Lines, and lists of records that may come in either of those forms or as a table."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError
from worldgauge.io import limits
from worldgauge.io.limits import require_at_most
from worldgauge.io.rows import Row, column_key
from worldgauge.io.table_files import TABLE_SUFFIXES, Column, read_table
from worldgauge.io.text import DOS_END_MARK, chunks, open_text

FIRST_OF_SEVERAL_LINES = re.compile(r"\s*+([^\n]++)\n\s*+\S")
LIST_KEYS = ("data", "items", "samples")  # under which an object may hold its records


def read_document(path: Path) -> Any:
    return parse_json(_read_json_text(path), str(path))


def read_records(path: Path, columns: Sequence[Column]) -> list[Row]:
    """A table with these columns, JSON Lines, a JSON list, or a JSON object that holds such a list."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_table(path, columns)
    with open_text(path, limits.DOCUMENT_MB) as file:
        start = next(chunk.lstrip() for chunk in chunks(file) if chunk.strip())
    if not start.startswith(("{", "[")):
        return read_table(path, columns)
    text = _read_json_text(path)
    first_line = FIRST_OF_SEVERAL_LINES.match(text)
    if first_line and start.startswith("{") and first_line[1].rstrip().endswith("}"):
        return _json_lines(text, path)
    document = parse_json(text, str(path))
    if isinstance(document, dict):
        require_at_most(limits.ROWS, len(document), "fields in one object", path)
        lists = [value for key, value in document.items() if column_key(key) in LIST_KEYS and isinstance(value, list)]
        document = lists[0] if lists else [document]
    return as_rows(document, f"{path}, item")


def parse_json(text: str, where: str, first_line: int = 1) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it ends early, as if only partly written" if is_cut else error.msg
        raise UserError(f"{where}, line {error.lineno + first_line - 1}: not valid JSON: {cause}.") from None
    except RecursionError:
        raise limits.too_deep(where) from None
    except ValueError as error:
        raise UserError(f"{where}: {str(error)[:200]}.") from None
    _require_shallow(value, where)
    return value


def as_row(value: object, where: str) -> Row:
    if not isinstance(value, dict):
        raise UserError(f"{where}: expected an object with named fields, found {_excerpt(value)}.")
    require_at_most(limits.ROWS, len(value), "fields in one object", where)
    return Row(value.items(), where)


def as_rows(values: object, where: str) -> list[Row]:
    if not isinstance(values, list):
        raise UserError(f"{where}: expected a list, found {_excerpt(values)}.")
    require_at_most(limits.ROWS, len(values), "records", where)
    return [as_row(value, f"{where} {number}") for number, value in enumerate(values, start=1)]


def nested_row(row: Row, name: str) -> Row:
    value = row.value(name)
    return as_row({} if value is None else value, f"{row.where}, `{name}`")


def nested_rows(row: Row, *names: str) -> list[Row]:
    """A list of records inside a record. A table's cell holds it as JSON text."""
    value, where = row.value(*names), f"{row.where}, `{names[0]}`"
    if isinstance(value, str):
        value = parse_json(value, where) if value.strip() else None
    return [] if value is None else as_rows(value, where)


def _read_json_text(path: Path) -> str:
    with open_text(path, limits.DOCUMENT_MB) as file:
        require_at_most(limits.DOCUMENT_VALUES, _count_values(chunks(file)), "values", path)
        file.seek(0)
        return file.read().rstrip(DOS_END_MARK)


def _count_values(text: Iterable[str]) -> int:
    """Counts the punctuation outside strings, so that no value is built. It stops once the count is past the limit."""
    marks = quotes = 0
    backslash = ""  # one that ends a chunk escapes the start of the next
    for chunk in text:
        plain = (backslash + chunk).replace("\\\\", "").replace('\\"', "")
        backslash = "\\" if plain.endswith("\\") else ""
        parts = plain.split('"')
        outside = "".join(parts[quotes % 2 :: 2])
        marks += sum(outside.count(mark) for mark in ",:[{")
        quotes += len(parts) - 1
        if max(marks, quotes // 2) > limits.DOCUMENT_VALUES:
            break
    return max(marks, quotes // 2)


def _json_lines(text: str, path: Path) -> list[Row]:
    lines = text.split("\n")
    require_at_most(limits.ROWS, sum(1 for line in lines if line.strip()), "records", path)
    return [
        as_row(parse_json(line, str(path), number), f"{path}, line {number}")
        for number, line in enumerate(lines, start=1)
        if line.strip()
    ]


def _require_shallow(value: object, where: str) -> None:
    level = [value]
    for _ in range(limits.DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        level = [inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)]
        if not level:
            return
    raise limits.too_deep(where)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        for key, given in pairs:
            if given is not value[key] and given != value[key]:
                raise ValueError(f"the key {key!r} appears twice in one object, with different values")
    return value


def _excerpt(value: object) -> str:
    """The start of its JSON. A workbook's cell may hold a date, which has none."""
    shown = ""
    for part in json.JSONEncoder(default=str).iterencode(value):
        shown += part[:40]
        if len(shown) >= 40:
            break
    return shown[:40]
