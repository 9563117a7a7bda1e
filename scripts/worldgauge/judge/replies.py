"""Finds the final answer in a reply. Whatever precedes it is the judge's reasoning, and never counts."""

import json
import re
from collections.abc import Iterator
from typing import Any

from worldgauge.inputs.rows import column_key

MOST_CANDIDATES = 2_000  # bounds the work on a reply that repeats itself
YES_NO = {"yes": True, "no": False, "true": True, "false": False, "是": True, "否": False}


class Unreadable(Exception):
    """The reply is not in the format that was asked for."""


def final_text(reply: str) -> str:
    """What follows the thinking. Some servers send only the closing tag."""
    text = reply.rpartition("</think>")[2]
    if "<think>" in text:
        raise Unreadable("its thinking never ends")
    if not text.strip():
        raise Unreadable("it is blank")
    return text.strip()


def last_object(reply: str, key: str) -> dict[str, Any]:
    """The last JSON object that has `key`, with keys spelt as `column_key` spells them."""
    return _last(reply, key, lambda value: plain_keys(value) if _has(value, key) else None)


def last_list(reply: str, key: str) -> list[dict[str, Any]]:
    """The last JSON list of objects that have `key`, bare or as a field of an object."""

    def listed(value: Any) -> list[dict[str, Any]] | None:
        for inner in value.values() if isinstance(value, dict) else [value]:
            if isinstance(inner, list) and inner and all(_has(item, key) for item in inner):
                return [plain_keys(item) for item in inner]
        return None

    return _last(reply, key, listed)


def plain_keys(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Unreadable(f"expected an object, found {value!r:.40}")
    return {column_key(key): inner for key, inner in value.items()}


def rating(value: object, low: int, high: int) -> float:
    is_numeric_text = isinstance(value, str) and re.fullmatch(r"\s*[0-9](\.[0-9]+)?\s*", value)
    number = float(str(value)) if is_numeric_text else value
    if isinstance(number, bool) or not isinstance(number, int | float) or not low <= number <= high:
        raise Unreadable(f"{value!r:.40} is not a score from {low} to {high}")
    return number


def yes_or_no(value: object) -> bool:
    """A leading yes or no. `No way to tell` and `yes/no` are neither."""
    clause = r"\s(?:it|there|they|the|he|she|this|because)\b"
    word = re.match(rf"\W*(\w+)(?:{clause}|\s*(?:$|[.,;:!(*\n，。（–—-]))", str(value).casefold())
    if not word or word[1] not in YES_NO:
        raise Unreadable(f"{value!r:.40} is neither yes nor no")
    return YES_NO[word[1]]


def _has(value: object, key: str) -> bool:
    return isinstance(value, dict) and column_key(key) in map(column_key, value)


def _last(reply: str, key: str, accept: Any) -> Any:
    text = final_text(reply)
    accepted = [(end, found) for end, value in _json_values(text) if (found := accept(value)) is not None]
    if not accepted:
        raise Unreadable(f"it holds no JSON with `{key}`")
    end, value = accepted[-1]
    if re.search(rf"""["']{re.escape(key)}["']\s*:\s*(?:$|[\[{{"'\d])|final json\W*:""", text[end:], re.IGNORECASE):
        raise Unreadable("its final JSON is malformed")  # so an earlier draft must not stand in for it
    return value


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    decoder, end = json.JSONDecoder(strict=False, parse_constant=str, parse_float=_finite), 0
    for start in [match.start() for match in re.finditer(r'\{\s*"|\[(?=\s*\{)', text)][-MOST_CANDIDATES:]:
        if start >= end:
            try:
                value, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                continue
            yield end, value


def _finite(text: str) -> float | str:
    return number if abs(number := float(text)) < float("inf") else text
