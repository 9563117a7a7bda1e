"""Finds result files to import, and recognises their formats by their columns.

A benchmark's `Importer` lists its formats and reads the files that `find_results` finds for them.
"""

import logging
import os
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from worldgauge.errors import UserError, some_of
from worldgauge.io.documents import read_records
from worldgauge.io.rows import Row
from worldgauge.io.table_files import TABLE_SUFFIXES, Column, MissingColumns
from worldgauge.scoring.evaluation import Evaluation

log = logging.getLogger(__name__)

SUFFIXES = (*TABLE_SUFFIXES, ".json", ".jsonl")
# worldgauge's working files, which repeat what its result files hold.
WORKING_FOLDERS = frozenset(
    {"judge", "metrics", "cache", "features", "clips", "weights", "logs", "receipts", "workflow", "tables"}
)
WORKING_FILES = re.compile(r"(manifest|skipped|cv_metrics|check|imports|comparisons|checklist_.*)\..*|[.~].*", re.I)
ROUNDING = 0.006  # a summary may round what a per-clip file has in full

Item = TypeVar("Item")


@dataclass(frozen=True)
class Format:
    name: str  # the usual file name, for messages
    pattern: str  # file names that promise this format
    columns: tuple[Column, ...]
    needs_name: bool = False  # its columns are another format's too
    lists_models: bool = False  # a leaderboard, with a row for each

    def is_promised_by(self, path: Path) -> bool:
        return bool(re.fullmatch(self.pattern, path.stem, re.IGNORECASE))


@dataclass(frozen=True)
class ResultFile:
    path: Path
    rows: list[Row]


Found = dict[Format, list[ResultFile]]


@dataclass(frozen=True)
class Importer:
    """How one benchmark's result files are read."""

    formats: Sequence[Format]
    # From the files that were found, and the model to take from those that hold several. The fullest part comes first.
    read: Callable[[Found, str | None], Iterator[Evaluation]]


class Once(Generic[Item]):
    """Collects items so that each counts once, however many files repeat it. A repeat must have the same scores."""

    def __init__(self) -> None:
        self.items: dict[Hashable, Item] = {}
        self._seen: dict[Hashable, tuple[Mapping[str, float], str]] = {}

    def add(self, key: Hashable, item: Item, values: Mapping[str, float], row: Row) -> None:
        earlier, where = self._seen.setdefault(key, (values, row.where))
        if any(abs(value - earlier[name]) > ROUNDING for name, value in values.items() if name in earlier):
            raise row.error(
                f"it repeats {where} with other scores. If these are different generators or runs, "
                "import each one's own file or folder."
            )
        if key not in self.items or (values and not earlier):
            self.items[key], self._seen[key] = item, (values, row.where)


def find_results(root: Path, formats: Sequence[Format], model: str | None) -> Found:
    """The result files at or under `root`, by format. Where some lie in a folder named `model`, only those."""
    found: Found = {}
    files = list(candidate_files(root)) if root.is_dir() else [root]
    if root.is_dir():
        files = [file for file in files if model in file.relative_to(root).parts] or files
    for path in files:
        named = [each for each in formats if each.is_promised_by(path)]
        try:
            each, rows = _recognise(path, [*named, *(each for each in formats if not each.needs_name)])
            found.setdefault(each, []).append(ResultFile(path, rows))
        except UserError as error:
            if named or not root.is_dir():
                raise
            log.warning("Passed over: %s", error)
    if not found:
        held = some_of([file.name for file in files]) or "no table or JSON file"
        raise UserError(f"{root}: no results here. Expected {', '.join(each.name for each in formats)}; found {held}.")
    return found


def candidate_files(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if name not in WORKING_FOLDERS and not name.startswith("."))
        usable = (name for name in sorted(names) if name.lower().endswith(SUFFIXES))
        yield from (Path(folder, name) for name in usable if not WORKING_FILES.fullmatch(name))


def chosen_model(names: Sequence[str], wanted: str | None, where: object) -> str | None:
    """Which of a file's models was asked for. With only one there, the name asked for is just a label."""
    distinct = list(dict.fromkeys(filter(None, names)))
    if wanted is None or len(distinct) < 2:
        return None
    if wanted in distinct:
        return wanted
    for name in distinct:
        if name.casefold() == wanted.casefold():
            return name
    raise UserError(
        f"{where}: it has no model {wanted!r}. It has: {some_of(distinct, 12)}. Give `model` or --model-name."
    )


def _recognise(path: Path, formats: Sequence[Format]) -> tuple[Format, list[Row]]:
    rows = None
    for each in dict.fromkeys(formats):
        try:
            # A table's header is found by its columns, so a table is read for each format; JSON only once.
            rows = rows if rows is not None else read_records(path, each.columns)
        except MissingColumns:
            continue
        if not rows:
            if each.is_promised_by(path) and any((p / "scorecard.json").exists() for p in path.parents[:2]):
                return each, rows  # a stage of our own run that had nothing to score
            raise UserError(f"{path}: it holds no results.")
        if all(any(row.has(*_names(column)) for row in rows) for column in each.columns):
            return each, rows
    names = ", ".join(dict.fromkeys(each.name for each in formats))
    raise UserError(f"{path}: its columns are not those of one of this benchmark's result formats ({names}).")


def _names(column: Column) -> tuple[str, ...]:
    return (column,) if isinstance(column, str) else column
