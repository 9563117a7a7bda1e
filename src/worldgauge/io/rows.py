"""One record of a table or a JSON document, with getters for text, ids, numbers and yes or no.

The getters accept the ways in which people and spreadsheets spell a value. Their errors name the file, the row and the
cause.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from worldgauge.errors import UserError
from worldgauge.io.limits import NAME_CHARACTERS
from worldgauge.io.outputs import unescaped

BLANKS = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "\u2013", "\u2014"})
NUMBER = re.compile(r"[+-]?(\d++(\.\d*+)?|\.\d++)([eE][+-]?\d++)?")
YES, NO = frozenset({"yes", "y", "true", "1", "x"}), frozenset({"no", "n", "false", "0"})


def column_key(name: str) -> str:
    """`Re-Enter `, `re_enter` and `reenter` are one column."""
    return _spellings(name[:NAME_CHARACTERS])[1]


def plain_id(text: str) -> str:
    """7, 007 and 7.0 are one id. Other ids are kept as they are."""
    text = text.strip()
    if whole := re.fullmatch(r"'?([0-9]++)(?:[.,]0++)?", text):
        return whole[1].lstrip("0") or "0"
    return unicodedata.normalize("NFC", text) if len(text) <= NAME_CHARACTERS else text


class Row:
    """Getters take a column's name and its aliases; the first that the row has is used."""

    def __init__(self, cells: Iterable[tuple[str, Any]], where: str, *, decimal_comma: bool = False) -> None:
        self.where = where
        self._decimal_comma = decimal_comma
        self._cells: dict[str, Any] = {}
        self._repeated: set[str] = set()
        self.names: list[str] = []  # as spelt, in lower case
        for name, value in cells:
            lower_case, key = _spellings(name[:NAME_CHARACTERS])
            self.names.append(lower_case)
            first = self._cells.setdefault(key, value)
            if first is not value and first != value:
                self._repeated.add(key)

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.where}: {cause}")

    def has(self, *names: str) -> bool:
        return any(column_key(name) in self._cells for name in names)

    def value(self, *names: str) -> Any:
        for name in names:
            if (key := column_key(name)) in self._repeated:
                raise self.error(f"two columns are called `{name}`, and they differ. Remove one.")
            if key in self._cells:
                return self._cells[key]
        return None

    def text(self, *names: str) -> str:
        value = self.value(*names)
        if isinstance(value, dict | list):
            raise self.error(f"`{names[0]}` should be text, not a list or an object.")
        if isinstance(value, float):
            value = None if math.isnan(value) else int(value) if value.is_integer() else value
        return "" if value is None else unescaped(str(value).replace("\u00a0", " ").strip())

    def required(self, *names: str) -> str:
        if not (text := self.text(*names)):
            raise self.error(f"`{names[0]}` is missing or empty.")
        return text

    def id(self, *names: str) -> str:
        if len(text := self.required(*names)) > NAME_CHARACTERS:
            raise self.error(f"`{names[0]}` is longer than the limit of {NAME_CHARACTERS:,} characters.")
        return plain_id(text)

    def number(self, *names: str, low: float = -math.inf, high: float = math.inf) -> float | None:
        """None for a blank cell."""
        typed = self.text(*names)
        if typed.casefold() in BLANKS:
            return None
        if not self._decimal_comma and re.fullmatch(r"[1-9]\d{0,2},\d{3}", typed):
            raise self.error(f"`{names[0]}` is {typed}, where the comma may mark decimals or thousands. Use a point.")
        if len(typed) > NAME_CHARACTERS:
            raise self.error(f"`{names[0]}` should be a plain number, not {len(typed):,} characters.")
        text = _ascii_digits(typed).lstrip("'").replace("\u2212", "-").replace(",", ".")
        if not NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
            raise self.error(f"`{names[0]}` should be a plain number, not {typed[:40]!r}.")
        if not low <= number <= high:
            raise self.error(f"`{names[0]}` is {typed[:40]}, outside its range of {low:g} to {high:g}.")
        return number

    def required_number(self, *names: str, low: float = -math.inf, high: float = math.inf) -> float:
        if (number := self.number(*names, low=low, high=high)) is None:
            raise self.error(f"`{names[0]}` is missing or empty.")
        return number

    def count(self, *names: str) -> int:
        if not (number := self.required_number(*names, low=0)).is_integer():
            raise self.error(f"`{names[0]}` should be a whole number, not {number:g}.")
        return int(number)

    def yes(self, *names: str) -> bool:
        text = plain_id(self.text(*names)).casefold()
        if text not in YES | NO | BLANKS:
            raise self.error(f"`{names[0]}` should be yes or no, not {text[:40]!r}.")
        return text in YES


@lru_cache(maxsize=4096)
def _spellings(name: str) -> tuple[str, str]:
    """In lower case, and as a key. Callers shorten the name, since normalising takes quadratic time at worst."""
    return name.casefold(), re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def _ascii_digits(text: str) -> str:
    """East Asian keyboards type full-width digits and marks."""
    return re.sub("[\uff01-\uff5e]", lambda wide: chr(ord(wide[0]) - 0xFEE0), text)
