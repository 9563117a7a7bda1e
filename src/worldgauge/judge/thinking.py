"""Tells a model's thinking from what it says afterwards. Each family of models has marks of its own."""

import re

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
    opened = {_name(mark[0]) for mark in START.finditer(text, 0, last_end)}
    closed = {_name(mark[0]) for mark in END.finditer(text, 0, last_end)}
    return "think" in opened and "think" not in closed and closed <= opened


def _name(mark: str) -> str:
    word = re.search(THOUGHT, mark, re.IGNORECASE)
    return word[0].casefold().removesuffix("ing") if word else ""
