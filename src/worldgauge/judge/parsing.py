"""Reads the judge's answer out of its reply.

The answer is the last JSON after any thinking, and it must be the judge's last word: a draft never stands in for it.
Whatever is in doubt is `Unreadable`, and never guessed. The JSON itself is read by loose_json.py.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from worldgauge.io.rows import column_key
from worldgauge.judge.loose_json import Structure, structures

WRAPPERS = {"result", "results", "response", "output", "evaluation", "final", "finalanswer", "finaljson"}
# An object with only these keys comments on the answer. Any other might be meant to replace it.
COMMENTARY = {"explanation", "explanations", "evidence", "reason", "reasoning", "note", "notes", "confidence"}
BRACES_IN_PROSE = re.compile(r"""\{[^{}:"',]{0,40}\}""")  # as in LaTeX
YES_NO = {"yes": True, "no": False, "true": True, "false": False, "是": True, "否": False}
HEDGE = re.compile(
    r"\b(?:at first|initially|maybe|perhaps|wait|on second thought|or not|(?:and|or) (?:yes|no)\s*(?:$|\W\W|[.,;:]))",
    re.IGNORECASE,
)


class Unreadable(Exception):
    """The reply is not in the format that was asked for."""


@dataclass(frozen=True)
class FinalJson:
    """The last structure that could be the answer, and what the judge wrote after it."""

    value: Any
    after: str


# The final answer


def last_object(reply: str, key: str, inner_keys: Sequence[str] = (), or_else: str = "") -> FinalJson:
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
    return FinalJson(found, final.after)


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
    """An object, with its keys spelt as `column_key` spells them."""
    if not isinstance(value, dict):
        raise Unreadable(f"expected an object, found {value!r:.40}")
    return {column_key(key): inner for key, inner in value.items()}


def _final(reply: str, key: str, joins_objects: bool = False) -> FinalJson:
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
    return FinalJson(last.value, after)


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


# Single values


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


# Thinking. Each family of models has marks of its own for its start and its end.

THOUGHT = r"(?:think(?:ing)?|thoughts?|reasoning|reflection|analysis|scratch_?pad|inner_monologue)"
NAMESPACE = r"(?:\w{1,20}:)?"
BAR = r"[|｜]?"
JOINT = r"[_▁]"
STARTS = (
    rf"[<◁]{BAR}{NAMESPACE}{THOUGHT}(?: [^<>\n]{{0,80}})?{BAR}[>▷]",  # <think>, <seed:think>, ◁think▷
    rf"<{BAR}(?:begin|start){JOINT}(?:of{JOINT})?{THOUGHT}{BAR}>",  # <|begin_of_thought|>, <|START_THINKING|>
    rf"<{BAR}{THOUGHT}{JOINT}(?:begin|start){BAR}>",
    r"\[think(?:ing)?\]",  # not [Reasoning] or [Analysis], which are headings in plain replies
    r"<\|channel\|?>(?:analysis|thought)",
    r"<unused94>",
    r"<details type=.reasoning.",
    r"\Aanalysis(?=(?-i:[A-Z]))",  # a channel's name, where the server has dropped the special tokens around it
)
ENDS = (
    rf"[<◁]{BAR}/{NAMESPACE}{THOUGHT}{BAR}[>▷]",
    rf"<{BAR}end{JOINT}(?:of{JOINT})?{THOUGHT}{BAR}>",
    rf"<{BAR}{THOUGHT}{JOINT}end{BAR}>",
    r"\[/think(?:ing)?\]",
    r"<\|channel\|>final(?:[^\n{]{0,40}<\|message\|>)?|<channel\|>",
    r"<unused95>",
    r"assistantfinal",
    r"\[begin final response\]|here is my response:|(?:^|\n)#{1,3} final response\b",
)
START = re.compile("|".join(STARTS), re.IGNORECASE)
END = re.compile("|".join(ENDS), re.IGNORECASE)
DETAILS = re.compile(r"<details type=.reasoning.", re.IGNORECASE)


def final_text(reply: str) -> str:
    """What the judge says after its thinking."""
    text = after_thinking(reply)
    if text is None:
        raise Unreadable("its thinking never ends")
    if not text:
        raise Unreadable("it is blank")
    return text


def after_thinking(reply: str) -> str | None:
    """None if the thinking never ends. The opening mark may be absent, since some servers put it in the prompt."""
    text = reply.strip()
    if DETAILS.match(text):  # </details> alone is ordinary Markdown
        _, closing, text = text.partition("</details>")
        if not closing:
            return None
    start = 0
    for mark in END.finditer(text):
        start = mark.end()
    if START.search(text, start) or _is_still_open(text, start):
        return None
    return text[start:].strip()


def _is_still_open(text: str, last_end: int) -> bool:
    """Whether the last closing mark ends only an inner block, as in `<think> <reflection> </reflection>`."""
    opened = {_mark_name(mark[0]) for mark in START.finditer(text, 0, last_end)}
    closed = {_mark_name(mark[0]) for mark in END.finditer(text, 0, last_end)}
    return "think" in opened and "think" not in closed and closed <= opened


def _mark_name(mark: str) -> str:
    word = re.search(THOUGHT, mark, re.IGNORECASE)
    return word[0].casefold().removesuffix("ing") if word else ""


# Drafts. The words around an answer tell whether it is the judge's last word.

LEAD_IN_LENGTH = 60
MARKS = r"[\s\"'*`]{0,8}+"

# The words just before an answer that make it no answer.
CALLED_A_DRAFT = re.compile(
    r"\b(?:draft|(?:first|initial|tentative|preliminary) (?:guess|attempt|try|thought|pass|answer|scores?|verdict)"
    r"|tentatively|maybe|perhaps|for example|e\.g\.)(?:\s|[:,*`(]|json)*\Z|\b(?:not|rather than|instead of)[ *]*\Z",
    re.IGNORECASE,
)
# The words after an answer that take it back.
TAKEN_BACK = re.compile(
    r"(?:^|[.!?;\n—])[ ,*_#>`(-]{0,8}(?:(?:but|no|oh|hmm+),? )?"
    r"(?:wait|actually|hmm+|oops|hold on|correct(?:ion|ed)|revis(?:ion|ed|ing)|updated?|edit"
    r"|等等|更正|不对)\b"
    r"|\b(?:on (?:second thought|reflection|closer)|(?:look|check|think)(?:ing)? again|scratch that|but wait"
    r"|(?:that|this)(?:'s| is| was) (?:wrong|a mistake)|let me (?:re|look|check|fix|correct)|reconsider"
    r"|(?:ignore|disregard) (?:that|this|the above)|change my|i was wrong)",
    re.IGNORECASE,
)
# The words that bring in a conclusion, whatever it is of.
CONCLUDING = (
    rf"\bfinal(?: answer| json| verdict| response| scores?| ratings?)?{MARKS}:|\b(?:so|hence|therefore),? (?=[0-9]\b)"
)


def require_last_word(text: str, start: int, end: int) -> None:
    """Refuses the answer between `start` and `end` if the words around it call it a draft, or take it back."""
    if CALLED_A_DRAFT.search(text, max(0, start - LEAD_IN_LENGTH), start):
        raise Unreadable("its only answer is a draft")
    if TAKEN_BACK.search(text[end:]):
        raise Unreadable("it takes its answer back, and gives no other in the form asked for")


def require_no_other_value(after: str, answer: object, by_name: Mapping[str, object]) -> None:
    """Prose after the answer may repeat it, or its named parts. A value that differs was meant to replace it."""
    for stated in re.finditer(rf"(?:{CONCLUDING}){MARKS}(\w+|\S|\Z)", after, re.IGNORECASE):
        if stated[1].casefold() not in map(_first_word, [answer, *by_name.values()]):
            raise Unreadable("it concludes anew after its JSON, and not in the form asked for")
    for name, value in by_name.items():
        spelt = "[ _-]?".join(re.escape(word) for word in name.split("_"))
        naming = rf"(?<!overall )(?<!average )\b{spelt}{MARKS}(?:[:=]|is\b|to\b|should be){MARKS}(\w+|\S|\Z)"
        for stated in re.finditer(naming, after, re.IGNORECASE):
            word = stated[1].casefold()
            is_value = not word.isalpha() or word in YES_NO or isinstance(value, str)
            if is_value and word != _first_word(value):
                raise Unreadable(f"it gives `{name}` again after its JSON, and differently")
    if isinstance(answer, str) and _says_opposite(after, answer):
        raise Unreadable("it says the opposite after its JSON")


def _first_word(value: object) -> str:
    return str(value).casefold().partition(" ")[0].strip(".,")


def _says_opposite(after: str, answer: str) -> bool:
    try:
        return yes_or_no(after.strip()) != yes_or_no(answer)
    except Unreadable:
        return False
