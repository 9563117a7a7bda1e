"""Reads JSON and JSON Lines, and lists of records in whichever of those or table form they come."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError
from worldgauge.inputs.rows import Row, column_key
from worldgauge.inputs.tables import TABLE_SUFFIXES, Column, read_table
from worldgauge.inputs.text import read_text

LIMIT_MB = 1024  # judge results carry whole replies
LIMIT_DEPTH = 64
LIST_KEYS = ("data", "items", "samples")


def read_document(path: Path) -> Any:
    return parse_json(read_text(path, LIMIT_MB), str(path))


def parse_json(text: str, where: str, first_line: int = 1) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it ends early, as if only partly written" if is_cut else error.msg
        raise UserError(f"{where}, line {error.lineno + first_line - 1}: not valid JSON: {cause}.") from None
    except RecursionError:
        raise UserError(f"{where}: nested deeper than the limit of {LIMIT_DEPTH} levels.") from None
    except ValueError as error:
        raise UserError(f"{where}: {str(error)[:200]}.") from None
    require_shallow(value, where)
    return value


def require_shallow(value: object, where: str) -> None:
    level = [value]
    for _ in range(LIMIT_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        level = [inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)]
        if not level:
            return
    raise UserError(f"{where}: nested deeper than the limit of {LIMIT_DEPTH} levels.")


def read_records(path: Path, columns: Sequence[Column]) -> list[Row]:
    """A table with these columns, JSON Lines, a JSON list, or a JSON object that holds such a list."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_table(path, columns)
    text = read_text(path, LIMIT_MB)
    if not text.lstrip().startswith(("{", "[")):
        return read_table(path, columns)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if len(lines) > 1 and lines[0][1].lstrip().startswith("{") and lines[0][1].rstrip().endswith("}"):
        return [as_row(parse_json(line, str(path), number), f"{path}, line {number}") for number, line in lines]
    document = parse_json(text, str(path))
    if isinstance(document, dict):
        lists = [value for key, value in document.items() if column_key(key) in LIST_KEYS and isinstance(value, list)]
        document = lists[0] if lists else [document]
    return as_rows(document, f"{path}, item")


def as_row(value: object, where: str) -> Row:
    if not isinstance(value, dict):
        raise UserError(f"{where}: expected an object with named fields, found {json.dumps(value)[:40]}.")
    return Row(value.items(), where)


def as_rows(values: object, where: str) -> list[Row]:
    if not isinstance(values, list):
        raise UserError(f"{where}: expected a list, found {json.dumps(values)[:40]}.")
    return [as_row(value, f"{where} {number}") for number, value in enumerate(values, start=1)]


def nested_rows(row: Row, *names: str) -> list[Row]:
    """A list of records inside a record. A table's cell holds it as JSON text."""
    value, where = row.value(*names), f"{row.where}, `{names[0]}`"
    if isinstance(value, str):
        value = parse_json(value, where) if value.strip() else None
    return [] if value is None else as_rows(value, where)


def nested_row(row: Row, name: str) -> Row:
    value = row.value(name)
    return as_row({} if value is None else value, f"{row.where}, `{name}`")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        for key, given in pairs:
            if given not in (value[key],):
                raise ValueError(f"the key {key!r} appears twice in one object, with different values")
    return value
