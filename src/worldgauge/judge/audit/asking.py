"""Puts one of the audit's questions to a judge."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from worldgauge.judge.audit.questions import PAIRS, Question
from worldgauge.judge.failures import Rejected
from worldgauge.judge.query import Part, Query, Sampling, Step, Steps
from worldgauge.judge.replies import final_text, last_object
from worldgauge.judge.values import Unreadable, firm_yes_or_no
from worldgauge.judge.wrapper import Judge

MAX_TOKENS = 8192  # thinking included
LETTER = re.compile(r"\W*(?i:video\s*)?([AB]|[ab](?=\W*$))(?:\W*$|\s*[>.,:*])")


@dataclass(frozen=True)
class Outcome:
    question: Question
    given: str  # empty without a readable answer
    reply: str = ""
    is_rejected: bool = False  # by a server that takes one video at a time
    model: str = ""  # that the reply names


def ask(
    judge: Judge, question: Question, shown: Mapping[str, Part], temperature: float | None, model: str | None
) -> Outcome:
    """`shown` has each scene as the benchmark would send it."""
    media: list[Part] = [shown[question.scenes[0]]]
    if question.kind == PAIRS:
        media = ["Video A:", shown[question.scenes[0]], "Video B:", shown[question.scenes[1]]]
    first, second = question.choices
    text = f'{question.text} End your reply with {{"answer": "{first}"}} or {{"answer": "{second}"}}.'
    step = Step(f"{question.text} Answer {first} or {second}.", question.choices)
    steps = Steps(media, [step], lambda said: json.dumps({"answer": said[0].text}))
    sampling = Sampling(MAX_TOKENS, temperature)
    try:
        verdict = judge.ask(
            Query([*media, text], steps, partial(choice_in, question), sampling, model, repeat=question.repeat)
        )
    except Rejected as error:
        if question.kind != PAIRS:
            raise
        return Outcome(question, "", str(error), is_rejected=True)
    return Outcome(question, verdict.value or "", verdict.reason or verdict.text, model=verdict.request.model)


def choice_in(question: Question, reply: str) -> str:
    """An unreadable reply is a finding here, so it is not asked for again."""
    try:
        text = final_text(reply)
        answer = str(last_object(reply, "answer").value["answer"]) if "{" in text else text
        if question.kind != PAIRS:
            return "Yes" if firm_yes_or_no(answer) else "No"
    except Unreadable:
        return ""
    letter = LETTER.match(answer)
    return letter[1].upper() if letter else ""
