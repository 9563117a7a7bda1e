"""Single values in a reply: a rating, a yes or no, or the JSON that is all of it."""

import json
import math
import re
from typing import Any

YES_NO = {"yes": True, "no": False, "true": True, "false": False, "是": True, "否": False}
HEDGE = re.compile(
    r"\b(?:at first|initially|maybe|perhaps|wait|on second thought|or not|(?:and|or) (?:yes|no)\s*(?:$|\W\W|[.,;:]))",
    re.IGNORECASE,
)


class Unreadable(Exception):
    """The reply is not in the format that was asked for."""


def rating(value: object, low: int, high: int) -> float:
    """A number, or its text, such as `3` or `3/4`."""
    text = re.fullmatch(rf"([0-9](?:\.[0-9]+)?)(?: ?/ ?{high})?", value.strip()) if isinstance(value, str) else None
    number = float(text[1]) if text else value
    if isinstance(number, bool) or not isinstance(number, int | float) or not low <= number <= high:
        raise Unreadable(f"{value!r:.40} is not a score from {low} to {high}")
    return number


def any_number(value: Any) -> float:
    """On no particular scale, as the authors' scripts take it."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise Unreadable(f"{value!r:.40} is not a number")
    return number


def strict_json(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        raise Unreadable("it is not the plain JSON that the paper's protocol reads") from None


def yes_or_no(value: object) -> bool:
    """A leading yes or no. `No way to tell` and `yes/no` are neither."""
    clause = r"\s(?:it|there|they|the|he|she|this|because)\b"
    word = re.match(rf"\W*+(\w++)(?:{clause}|\s*+(?:$|[.,;:!(*\n，。（–—-]))", str(value).casefold())
    if not word or word[1] not in YES_NO:
        raise Unreadable(f"{value!r:.40} is neither yes nor no")
    return YES_NO[word[1]]


def firm_yes_or_no(value: object) -> bool:
    """A leading yes or no that the rest neither hedges nor reverses."""
    is_yes, text = yes_or_no(value), str(value)
    opposite = "no|false|否" if is_yes else "yes|true|是"
    reversal = rf"\b(?:{opposite})(?: {{0,3}}(?:$|[.,;:!?)*\n，。–—])| -| (?:it|there|they|the)\b)"
    if re.search(reversal, text, re.IGNORECASE) or HEDGE.search(text):
        raise Unreadable(f"{value!r:.60} is both yes and no")
    return is_yes
