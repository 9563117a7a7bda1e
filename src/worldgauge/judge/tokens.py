"""Every token that a service's document reports, under any of the names that servers use."""

import math
from typing import Any

from worldgauge.judge.query import Tokens

INPUT = ("prompt_tokens", "input_tokens", "promptTokenCount")
OUTPUT = ("completion_tokens", "output_tokens", "candidatesTokenCount")
TOTAL = ("total_tokens", "totalTokenCount")
# These lie within the two counts above on some servers, and beside them on others.
MORE_INPUT = ("cache_read_input_tokens", "cache_creation_input_tokens", "cached_tokens", "toolUsePromptTokenCount")
MORE_OUTPUT = ("reasoning_tokens", "thinking_tokens", "thoughtsTokenCount")


def tokens_in(body: Any) -> Tokens:
    usage = (body.get("usage") or body.get("usageMetadata")) if isinstance(body, dict) else None
    if not isinstance(usage, dict):
        return Tokens()
    read, written, total = (_count(usage, names) for names in (INPUT, OUTPUT, TOTAL))
    is_all_within = total == (read or 0) + (written or 0)
    read = _with_the_rest(usage, read, MORE_INPUT, ("prompt_tokens_details", "input_tokens_details"), is_all_within)
    written = _with_the_rest(
        usage, written, MORE_OUTPUT, ("completion_tokens_details", "output_tokens_details"), is_all_within
    )
    if total and not read and written is not None and total > written:
        return Tokens(total - written, written)
    if total and total >= (read or 0) + (written or 0):  # what only the total shows counts as output, the dearer
        return Tokens(read, total - (read or 0))
    return Tokens(read, written)


def _with_the_rest(
    usage: dict[str, Any], count: int | None, names: tuple[str, ...], details: tuple[str, ...], is_all_within: bool
) -> int | None:
    """A detail is part of the count, and a field beside it is not, unless the sizes or the total show otherwise."""
    beside = sum(_count(usage, (name,)) or 0 for name in names)
    detail = max(_count(usage.get(name), names) or 0 for name in details)
    if max(beside, detail) > (count or 0):
        return (count or 0) + max(beside, detail)
    return count if count is None or is_all_within else count + beside


def _count(fields: Any, names: tuple[str, ...]) -> int | None:
    """Some gateways fill the names that they do not use with 0."""
    given = [fields.get(name) for name in names] if isinstance(fields, dict) else []
    counts = [int(each) for each in given if isinstance(each, int | float) and 0 <= each < math.inf]
    return max(counts, default=None)
