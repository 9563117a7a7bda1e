"""Reads JSON as models write it: with any quotes or none, stray commas, comments, and flaws inside text.

Repair libraries will not do here, since they guess: they close a reply that was cut off, and read `3 or 4` as 3. Here
a flawed value stays the text that it is, or becomes None, and a structure that never closes is not read at all.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from worldgauge.io.rows import column_key

MOST_STRUCTURES = 2_000  # bounds the work on a reply that repeats itself
DEEPEST = 32
CLOSING_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’"}
WORDS = {"true": True, "false": False, "null": None, "none": None}

# Every repeat is bounded or cannot be given back, so that no reply makes a search slow.
GAP = r"(?:\s{1,200}+|(?://|#)[^\n{}]{0,300}+(?=\n)|/\*[^*]{0,300}+\*/){0,20}+"
QUOTED_KEY = r"""["'“‘][^"'“”‘’\n{}]{0,80}+["'”’]"""
ANY_KEY = rf"(?:{QUOTED_KEY}|[^\W\d][\w -]{{0,40}}+)"
COLON = r"\s{0,20}+[:：]"
COMMA = "[,，]"
AFTER_MEMBER = rf"{GAP}(?:{COMMA}?{GAP}(?:\}}|{QUOTED_KEY}{COLON})|{COMMA}{GAP}{ANY_KEY}{COLON})"
AFTER_ITEM = rf"{GAP}(?:{COMMA}|\])"

OPENING = re.compile(rf"\{{(?={GAP}(?:[\"'“‘]|{ANY_KEY}{COLON}))|\[(?={GAP}\{{)")
SEPARATORS = re.compile(rf"{GAP}{COMMA}?{GAP}")
KEY = re.compile(rf"({ANY_KEY}){COLON}{GAP}")
SOUND_STRING = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*+\1""", re.DOTALL)
NUMBER = re.compile(r"[+-]?[0-9]{1,30}(\.[0-9]{1,30})?")
ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)


@dataclass(frozen=True)
class Structure:
    """An object or a list in a reply. `value` is None if it is beyond reading."""

    start: int
    end: int
    value: dict[str, Any] | list[Any] | None
    is_valid_json: bool = False


class _Broken(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


def structures(text: str) -> Iterator[Structure]:
    """The outermost ones, in order."""
    strict = json.JSONDecoder(strict=False, object_pairs_hook=_as_object, parse_constant=str, parse_float=_finite)
    position = 0
    for _ in range(MOST_STRUCTURES):
        opening = OPENING.search(text, position)
        if opening is None:
            return
        start = opening.start()
        try:
            value, position = strict.raw_decode(text, start)
            is_valid_json = True
        except (ValueError, RecursionError):
            value, position = _read_loosely(text, start)
            is_valid_json = False
        yield Structure(start, position, value if _depth(value) <= DEEPEST else None, is_valid_json)
    yield Structure(position, len(text), None)


def _read_loosely(text: str, start: int) -> tuple[Any, int]:
    try:
        return _value(text, start, _IN_LIST, depth=0)
    except _Broken as broken:
        return None, max(broken.position, start + 1)


class _Place:
    """What may follow a value in an object, or in a list."""

    def __init__(self, follows: str, unquoted_end: str) -> None:
        self.follows = re.compile(follows)
        # An opening brace ends the search too: reading past it could swallow a later answer.
        self.bare_end = re.compile(rf"(?P<brace>\{{)|(?=\S)(?={follows})")
        self.quoted_end = re.compile(rf"""(?P<brace>\{{)|(?P<quote>["'”’])(?={follows})|(?={unquoted_end})""")


_IN_OBJECT = _Place(AFTER_MEMBER, rf"{COMMA}{GAP}{QUOTED_KEY}{COLON}|\}}")
_IN_LIST = _Place(AFTER_ITEM, r"\]")


def _value(text: str, position: int, place: _Place, depth: int) -> tuple[Any, int]:
    """The value that starts at `position`, and where it ends."""
    if position >= len(text) or depth > DEEPEST:
        raise _Broken(position)
    if text[position] == "{":
        return _object(text, position + 1, depth)
    if text[position] == "[":
        return _list(text, position + 1, depth)
    if text[position] in CLOSING_QUOTES:
        return _string(text, position, place)
    end = _find_end(place.bare_end, text, position).start()
    return _bare(text[position:end].strip()), end


def _object(text: str, position: int, depth: int) -> tuple[dict[str, Any], int]:
    members: list[tuple[str, Any]] = []
    while True:
        position = _past_separators(text, position)
        if text.startswith("}", position):
            return _as_object(members), position + 1
        key = KEY.match(text, position)
        if key is None:
            raise _Broken(position)
        value, position = _value(text, key.end(), _IN_OBJECT, depth + 1)
        members.append((key[1].strip("\"'“”‘’ "), value))


def _list(text: str, position: int, depth: int) -> tuple[list[Any], int]:
    items: list[Any] = []
    while True:
        position = _past_separators(text, position)
        if text.startswith("]", position):
            return items, position + 1
        value, position = _value(text, position, _IN_LIST, depth + 1)
        items.append(value)


def _string(text: str, position: int, place: _Place) -> tuple[str | None, int]:
    sound = SOUND_STRING.match(text, position)
    if sound and place.follows.match(text, sound.end()):
        return _unescaped(sound[0][1:-1]), sound.end()
    end = _find_end(place.quoted_end, text, position + 1)
    if end["quote"] != CLOSING_QUOTES[text[position]]:
        return None, end.end()  # where the text stops would be a guess
    return _unescaped(text[position + 1 : end.start()]), end.end()


def _find_end(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    end = pattern.search(text, position)
    if end is None:
        raise _Broken(len(text))
    if end["brace"]:
        raise _Broken(end.start())
    return end


def _past_separators(text: str, position: int) -> int:
    separators = SEPARATORS.match(text, position)
    return separators.end() if separators else position


def _bare(word: str) -> Any:
    number = NUMBER.fullmatch(word)
    if number:
        return float(word) if number[1] else int(word)
    return WORDS.get(word.casefold(), word or None)


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1 or escape[1] in 'bfnrt"\\/':
            return json.loads(f'"{escape[0]}"')
        return "'" if escape[1] == "'" else escape[0]

    # Through UTF-16, two escapes that are halves of one character become that character.
    return ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _as_object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is given two values has none."""
    first_values: dict[str, Any] = {}
    disputed = set()
    for key, value in members:
        if first_values.setdefault(column_key(key), value) != value:
            disputed.add(column_key(key))
    return {key: None if column_key(key) in disputed else value for key, value in members}


def _finite(text: str) -> float | str:
    return float(text) if math.isfinite(float(text)) else text


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level:
        containers = [list(item.values()) if isinstance(item, dict) else item for item in level]
        level = [inner for item in containers if isinstance(item, list) for inner in item]
        depth += 1
    return depth
