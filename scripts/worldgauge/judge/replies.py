"""Finds the final answer in a reply. It must be the judge's last word: a draft never stands in for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from worldgauge.inputs.rows import column_key
from worldgauge.judge.loose_json import Structure, structures
from worldgauge.judge.thinking import after_thinking

YES_NO = {"yes": True, "no": False, "true": True, "false": False, "是": True, "否": False}
WRAPPERS = {"result", "results", "response", "output", "evaluation", "final", "finalanswer", "finaljson"}
# An object with only these keys comments on the answer. Any other might be meant to replace it.
COMMENTARY = {"explanation", "explanations", "evidence", "reason", "reasoning", "note", "notes", "confidence"}
LEAD_IN_LENGTH = 60

# The words just before an answer that make it no answer.
CALLED_A_DRAFT = re.compile(
    r"\b(?:draft|(?:first|initial|tentative|preliminary) (?:guess|attempt|try|thought|pass|answer|scores?|verdict)"
    r"|tentatively|maybe|perhaps|for example|e\.g\.)(?:\s|[:,*`(]|json)*\Z|\b(?:not|rather than|instead of)[ *]*\Z",
    re.IGNORECASE,
)
# The words after an answer that take it back.
TAKEN_BACK = re.compile(
    r"(?:^|[.!?;\n—])[ ,*_#>`(-]{0,8}(?:(?:but|no|oh|hmm+),? )?"
    r"(?:wait|actually|hmm+|oops|hold on|sorry|correct(?:ion|ed)|revis(?:ion|ed|ing)|updated?|edit|final json"
    r"|等等|更正|不对)\b"
    r"|\b(?:on (?:second thought|reflection|closer)|(?:look|check|think)(?:ing)? again|scratch that|but wait"
    r"|(?:that|this)(?:'s| is| was) (?:wrong|a mistake)|let me (?:re|look|check|fix|correct)|reconsider"
    r"|(?:ignore|disregard) (?:that|this|the above)|change my|i was wrong)",
    re.IGNORECASE,
)
HEDGE = re.compile(
    r"\b(?:at first|initially|maybe|perhaps|or not|(?:and|or) (?:yes|no)\s*(?:$|\W\W|[.,;:]))", re.IGNORECASE
)


class Unreadable(Exception):
    """The reply is not in the format that was asked for."""


@dataclass(frozen=True)
class _Final:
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


def last_object(reply: str, key: str, inner_keys: Sequence[str] = ()) -> dict[str, Any]:
    """The final JSON object, which must have `key`. Its keys are spelt as `column_key` spells them.

    `inner_keys` are those of the object under `key`. If the final object has them itself, it is taken for that one.
    """
    final = _final(reply, key)
    value = _unwrapped(final.value)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict) or not any(_has(value, name) for name in (key, *inner_keys)):
        raise Unreadable(f"its final JSON has no `{key}`")
    found = plain_keys(value)
    inner = found.setdefault(column_key(key), value)
    stated = found | (plain_keys(inner) if isinstance(inner, dict) else {})
    _require_no_other_value(final.after, {name: stated.get(column_key(name)) for name in (key, *inner_keys)})
    return found


def last_list(reply: str, key: str, answer_key: str) -> list[dict[str, Any]]:
    """The final JSON list of objects that have `key`: bare, as a field of an object, or one object after another."""
    final = _final(reply, key, joins_objects=True)
    fields = list(final.value.values()) if isinstance(final.value, dict) else [final.value]
    if _has(final.value, key):
        fields = [[final.value]]
    lists = [each for each in fields if isinstance(each, list) and each and all(_has(item, key) for item in each)]
    if len(lists) != 1:
        raise Unreadable(f"its final JSON is not one list of objects with `{key}`")
    _require_no_other_value(final.after, {key: None, answer_key: None})
    return [plain_keys(item) for item in lists[0]]


def require_last_word(text: str, start: int, end: int) -> None:
    """Refuses the answer between `start` and `end` if the words around it call it a draft, or take it back."""
    if CALLED_A_DRAFT.search(text, max(0, start - LEAD_IN_LENGTH), start):
        raise Unreadable("its only answer is a draft")
    if TAKEN_BACK.search(text[end:]):
        raise Unreadable("it takes its answer back, and gives no other in the form asked for")


def plain_keys(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Unreadable(f"expected an object, found {value!r:.40}")
    return {column_key(key): inner for key, inner in value.items()}


def rating(value: object, low: int, high: int) -> float:
    is_numeric_text = isinstance(value, str) and re.fullmatch(r"[0-9](\.[0-9]+)?", value.strip())
    number = float(str(value).strip()) if is_numeric_text else value
    if isinstance(number, bool) or not isinstance(number, int | float) or not low <= number <= high:
        raise Unreadable(f"{value!r:.40} is not a score from {low} to {high}")
    return number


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
    if re.search(reversal, text, re.IGNORECASE) or HEDGE.search(text) or TAKEN_BACK.search(text):
        raise Unreadable(f"{value!r:.60} is both yes and no")
    return is_yes


def _final(reply: str, key: str, joins_objects: bool = False) -> _Final:
    text = final_text(reply)
    everything = list(structures(text))
    found = [each for each in everything if not _is_commentary(each)]
    if not found:
        raise Unreadable(f"it holds no JSON with `{key}`")
    last = _joined(text, found) if joins_objects else found[-1]
    after = _prose_after(text, last, everything)
    is_inside_broken = any(each.value is None for each in found) and "}" in after
    if last.value is None or is_inside_broken or "{" in after or after.endswith(("[", "```json")):
        raise Unreadable("its final JSON is malformed or cut off")
    require_last_word(text, last.start, last.end)
    return _Final(last.value, after)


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


def _require_no_other_value(after: str, values: Mapping[str, object]) -> None:
    """Prose after the answer may repeat its values. One that differs was meant to replace it."""
    for name, value in values.items():
        spelt = "[ _-]?".join(re.escape(word) for word in name.split("_"))
        marks = r"[\s\"'*`]{0,8}+"
        for stated in re.finditer(rf"\b{spelt}{marks}(?:[:=]|is\b|to\b|should be){marks}(\w+|\S|\Z)", after, re.I):
            word = stated[1].casefold()
            is_value = not word.isalpha() or word in YES_NO or isinstance(value, str)
            if is_value and word != str(value).casefold().partition(" ")[0].strip(".,"):
                raise Unreadable(f"it gives `{name}` again after its JSON, and differently")
    for value in values.values():
        _require_no_opposite(after, value)


def _require_no_opposite(after: str, value: object) -> None:
    try:
        is_contradicted = isinstance(value, str) and yes_or_no(after.strip()) != yes_or_no(value)
    except Unreadable:
        return
    if is_contradicted:
        raise Unreadable("it says the opposite after its JSON")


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
