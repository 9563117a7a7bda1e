"""Finds the final answer in a reply. It must be the judge's last word: a draft never stands in for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from worldgauge.io.rows import column_key
from worldgauge.judge.drafts import require_last_word, require_no_other_value
from worldgauge.judge.loose_json import Structure, structures
from worldgauge.judge.thinking import after_thinking
from worldgauge.judge.values import Unreadable

WRAPPERS = {"result", "results", "response", "output", "evaluation", "final", "finalanswer", "finaljson"}
# An object with only these keys comments on the answer. Any other might be meant to replace it.
COMMENTARY = {"explanation", "explanations", "evidence", "reason", "reasoning", "note", "notes", "confidence"}
BRACES_IN_PROSE = re.compile(r"""\{[^{}:"',]{0,40}\}""")  # as in LaTeX


@dataclass(frozen=True)
class Final:
    """The last structure that could be the answer, and what the judge wrote after it."""

    value: Any
    after: str


def final_text(reply: str) -> str:
    text = after_thinking(reply)
    if text is None:
        raise Unreadable("its thinking never ends")
    if not text:
        raise Unreadable("it is blank")
    return text


def last_object(reply: str, key: str, inner_keys: Sequence[str] = (), or_else: str = "") -> Final:
    """The final JSON object, which must have `key` or `or_else`. Its keys are spelt as `column_key` spells them.

    `inner_keys` are those of the object under `key`. If the final object has them itself, it is taken for that one.
    """
    final = _final(reply, key)
    value = _unwrapped(final.value)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    names = [name for name in (key, or_else, *inner_keys) if name]
    if not isinstance(value, dict) or not any(_has(value, name) for name in names):
        raise Unreadable(f"its final JSON has no `{key}`")
    found = plain_keys(value)
    inner = found.setdefault(column_key(key), value) if inner_keys else found.get(column_key(key))
    stated = found | (plain_keys(inner) if isinstance(inner, dict) else {})
    require_no_other_value(final.after, inner, {name: stated.get(column_key(name)) for name in names})
    return Final(found, final.after)


def last_list(reply: str, key: str, answer_key: str) -> list[dict[str, Any]]:
    """The final JSON list of objects that have `key`: bare, as a field of an object, or one object after another."""
    final = _final(reply, key, joins_objects=True)
    fields = list(final.value.values()) if isinstance(final.value, dict) else [final.value]
    if _has(final.value, key):
        fields = [[final.value]]
    lists = [each for each in fields if isinstance(each, list) and each and all(_has(item, key) for item in each)]
    if len(lists) != 1:
        raise Unreadable(f"its final JSON is not one list of objects with `{key}`")
    require_no_other_value(final.after, None, {key: None, answer_key: None})
    return [plain_keys(item) for item in lists[0]]


def plain_keys(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Unreadable(f"expected an object, found {value!r:.40}")
    return {column_key(key): inner for key, inner in value.items()}


def _final(reply: str, key: str, joins_objects: bool = False) -> Final:
    text = final_text(reply)
    everything = list(structures(text))
    found = [each for each in everything if not _is_commentary(each)]
    if not found:
        raise Unreadable(f"it holds no JSON with `{key}`")
    last = _joined(text, found) if joins_objects else found[-1]
    after = _prose_after(text, last, everything)
    rest = BRACES_IN_PROSE.sub("", after)
    # A stray closing brace is harmless, unless it could end something broken that holds or follows this structure.
    closes_something = "}" in rest and (":" in rest or any(each.value is None for each in found))
    if last.value is None or closes_something or "{" in rest or rest.endswith(("[", "```json")):
        raise Unreadable("its final JSON is malformed or cut off")
    require_last_word(text, last.start, last.end)
    return Final(last.value, after)


def _prose_after(text: str, last: Structure, everything: list[Structure]) -> str:
    pieces, position = [], last.end
    for each in everything:
        if each.start >= last.end:
            pieces.append(text[position : each.start])
            position = each.end
    return "".join([*pieces, text[position:]])


def _joined(text: str, found: list[Structure]) -> Structure:
    """The last structure; or as a list, the last objects if nothing stands between them."""
    run = [found[-1]]
    for earlier in reversed(found[:-1]):
        are_alike = isinstance(earlier.value, dict) and isinstance(run[0].value, dict)
        if not are_alike or text[earlier.end : run[0].start].strip(", \n"):
            break
        run.insert(0, earlier)
    return Structure(run[0].start, run[-1].end, [each.value for each in run]) if len(run) > 1 else run[0]


def _unwrapped(value: Any) -> Any:
    if isinstance(value, dict) and len(value) == 1:
        [(name, inner)] = value.items()
        if column_key(name) in WRAPPERS and isinstance(inner, dict):
            return inner
    return value


def _is_commentary(structure: Structure) -> bool:
    """Only valid JSON can be, since a flaw may have hidden the answer's key."""
    if not structure.is_valid_json or not isinstance(structure.value, dict):
        return False
    return all(column_key(name) in COMMENTARY for name in structure.value)


def _has(value: object, key: str) -> bool:
    return isinstance(value, dict) and column_key(key) in map(column_key, value)
