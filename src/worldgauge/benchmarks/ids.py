"""The key `ids` of a benchmark's section, which chooses the cases to score: as a list, or as a file of them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.listing import CaseType, Listing
from worldgauge.errors import UserError, some_of
from worldgauge.io import limits
from worldgauge.io.rows import column_key
from worldgauge.io.table_files import SEPARATORS, MissingColumns, is_workbook, read_table
from worldgauge.io.text import read_text
from worldgauge.media.discovery import id_key
from worldgauge.notes import Note
from worldgauge.settings.root import BenchmarkSection, Settings

ID_COLUMN = ("id", "ids", "Unique ID")
COMMENT = re.compile(r"(^|\s)#.*")
PADDING = " \t\u00a0\u200b\ufeff\"'\u201c\u201d,;"  # what spreadsheets, and lists copied from code, leave around an id
MOST_NAMED = 20


@dataclass(frozen=True)
class ChosenIds:
    where: str  # the setting, and its file, as messages name them
    as_given: dict[str, str]  # by `id_key`
    file: Path | None = None

    def includes(self, *names: str) -> bool:
        """Whether it chooses the case that has these names."""
        return any(id_key(name) in self.as_given for name in names)

    def besides(self, names: Iterable[str]) -> list[str]:
        keys = set(map(id_key, names))
        return [name[:80] for key, name in self.as_given.items() if key not in keys]

    def require_known(self, names: Iterable[str], tables: Iterable[Path]) -> None:
        """`names` are those of all cases in the tables."""
        names = list(dict.fromkeys(names))
        if unknown := self.besides(names):
            raise UserError(
                f"{self.where}: no case has the id {some_of([repr(name) for name in unknown], MOST_NAMED)}. "
                f"The ids in {some_of([str(table) for table in tables], 2)} are {some_of(names)}."
            )

    def among(self, cases: Mapping[str, CaseType], listing: Listing[Any], noun: str = "cases") -> dict[str, CaseType]:
        """The chosen ones, in their own order. `listing` is told of the file, and of the deviation."""
        chosen = {key: case for key, case in cases.items() if self.includes(key, case.id)}
        if not chosen:
            raise UserError(f"{self.where} chooses none of the {noun}, which are {some_of(list(cases))}.")
        if self.file and self.file not in listing.tables:
            listing.tables.append(self.file)
        if len(chosen) < len(cases):
            text = f"`ids` chooses only {len(chosen)} of the {len(cases)} {noun}: {some_of(list(chosen), 8)}."
            listing.deviations.append(Note(text))
        return chosen


def ids_in(section: BenchmarkSection, target: str) -> ChosenIds | None:
    """None if the section chooses none, so that all cases are scored."""
    if section.ids is None:
        return None
    if isinstance(section.ids, list):
        return ChosenIds(f"{target}.ids", {id_key(name): name for name in section.ids})
    file = Path(section.ids)
    if not file.exists():
        raise UserError(f"{target}.ids: there is no file {file}. To give the ids themselves, write a list: [3, 98].")
    return ChosenIds(f"{target}.ids ({file})", {id_key(name): name for name in read_ids(file)}, file)


def chosen_by_ids(
    settings: Settings,
    target: str,
    cases: Mapping[str, CaseType],
    listing: Listing[Any],
    noun: str = "cases",
    other_ids: Iterable[str] = (),
) -> dict[str, CaseType]:
    """The cases that `ids` leaves. Any limit and `sample` come after it, so they take from the chosen ones.

    `listing.prompts` must already have every case. `other_ids` may be chosen too, and are the caller's to apply.
    """
    ids = ids_in(settings.section(target, BenchmarkSection), target)
    if ids is None:
        return dict(cases)
    available = [*cases, *(case.id for case in cases.values()), *other_ids]
    ids.require_known([*listing.prompts, *available], listing.tables)
    if excluded := ids.besides(available):
        raise UserError(f"{ids.where} chooses {some_of(excluded, MOST_NAMED)}, which other keys of {target} leave out.")
    return ids.among(cases, listing, noun)


def read_ids(path: Path) -> list[str]:
    """One a line, with any comments after `#`; or the column `id` of a table, such as the one that `inputs` writes."""
    if is_workbook(path):
        ids = _id_column(path)
    else:
        lines = _cleaned(read_text(path, limits.TABLE_MB).splitlines())
        ids = [line for line in lines if column_key(line) not in map(column_key, ID_COLUMN)]
        # A plain list is not read as a table, where all above a line such as `# ids` would pass for a title.
        if any(separator in line for line in lines for separator in SEPARATORS):
            with suppress(MissingColumns):  # then such a line is named as an unknown id
                ids = _id_column(path)
    if not ids:
        raise UserError(f"{path}: it lists no id.")
    if max(map(len, ids)) > limits.NAME_CHARACTERS:
        raise UserError(f"{path}: a line is longer than {limits.NAME_CHARACTERS:,} characters. Give one id a line.")
    return ids


def _id_column(path: Path) -> list[str]:
    return _cleaned(row.text(*ID_COLUMN) for row in read_table(path, [ID_COLUMN]))


def _cleaned(lines: Iterable[str]) -> list[str]:
    return [name for line in lines if (name := COMMENT.sub("", line.strip(PADDING)).strip(PADDING))]
