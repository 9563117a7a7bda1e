"""Tells from the words around an answer whether it is the judge's last word."""

import re
from collections.abc import Mapping

from worldgauge.judge.values import YES_NO, Unreadable, yes_or_no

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
