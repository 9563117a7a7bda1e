"""The audit: questions with known answers, which show whether a judge sees and understands what it is sent.

Each question is put once where its answer is yes and once where it is no, so its words alone earn exactly half. The
clips are drawn in audit_scenes.py.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from worldgauge.io.store import Store
from worldgauge.judge.client import Judge
from worldgauge.judge.parsing import Unreadable, final_text, firm_yes_or_no, last_object
from worldgauge.judge.query import Part, Query, Sampling, Step, Steps
from worldgauge.judge.responses import Rejected
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.provenance import AuditResult
from worldgauge.settings.root import MediaSettings

LAST_FRAMES, PAIRS = "last frames", "two videos"
REPEAT_EVERY = 5
MAX_TOKENS = 8192  # thinking included
LETTER = re.compile(r"\W*(?i:video\s*)?([AB]|[ab](?=\W*$))(?:\W*$|\s*[>.,:*])")

CHANCE = 0.5
LEAST_READABLE = 0.9
LEAST_ACCURACY = 0.75  # guessing reaches 30 of 40 about once in a thousand audits
LEAST_ON_LAST_FRAMES = 7 / 8  # and this once in thirty
MOST_LEAN = 0.25
LEAST_REPEATABILITY = 0.75

# Two scenes at a time, each with the question to which it alone says yes.
OPPOSITES = (
    ("direction", {"left": "Does the ball move to the left?", "right": "Does the ball move to the right?"}),
    ("direction", {"up": "Does the ball move upwards?", "down": "Does the ball move downwards?"}),
    (
        "order",
        {
            "circle-first": "Is the red circle shown before the blue square?",
            "square-first": "Is the blue square shown before the red circle?",
        },
    ),
    (
        "order",
        {
            "triangle-first": "Is the green triangle shown before the black cross?",
            "cross-first": "Is the black cross shown before the green triangle?",
        },
    ),
    ("count", {"one": "Is there exactly one dot at the end?", "two": "Are there exactly two dots at the end?"}),
    ("count", {"three": "Are there exactly three dots at the end?", "four": "Are there exactly four dots at the end?"}),
    (
        LAST_FRAMES,
        {"turns-red": "Is the square red at the very end?", "stays-blue": "Is the square blue at the very end?"},
    ),
    (
        LAST_FRAMES,
        {
            "becomes-cross": "Is the shape a cross at the very end?",
            "stays-circle": "Is the shape a circle at the very end?",
        },
    ),
)
# The question, the scene that it is true of, and the other one. Each is shown in both orders.
COMPARISONS = (
    ("In which video does the ball move to the left?", "left", "right"),
    ("In which video is the red circle shown first?", "circle-first", "square-first"),
    ("Which video ends with three dots?", "three", "one"),
    ("Which video shows a green triangle?", "cross-first", "square-first"),
)


@dataclass(frozen=True)
class AuditQuestion:
    kind: str
    scenes: tuple[str, ...]
    text: str
    answer: str
    repeat: int = 0

    @property
    def choices(self) -> tuple[str, str]:
        return ("A", "B") if self.kind == PAIRS else ("Yes", "No")


@dataclass(frozen=True)
class AuditAnswer:
    question: AuditQuestion
    given: str  # empty without a readable answer
    reply: str = ""
    is_rejected: bool = False  # by a server that takes one video at a time
    model: str = ""  # that the reply names


def audit_questions() -> list[AuditQuestion]:
    """Forty, and then some of them again."""
    asked = [
        AuditQuestion(kind, (scene,), text, "Yes" if scene == true_of else "No")
        for kind, texts in OPPOSITES
        for scene in texts
        for true_of, text in texts.items()
    ]
    for text, right, wrong in COMPARISONS:
        asked += [AuditQuestion(PAIRS, (right, wrong), text, "A"), AuditQuestion(PAIRS, (wrong, right), text, "B")]
    return asked + [replace(question, repeat=1) for question in asked[::REPEAT_EVERY]]


def render_scenes(folder: Path, store: Store) -> dict[str, ProbedClip]:
    """Writes a clip of each. On one kind of processor their bytes never vary, so neither do the keys of the answers."""
    from worldgauge.judge.audit_scenes import FPS, SCENES, frames_of  # which needs OpenCV
    from worldgauge.media.encode import write_video
    from worldgauge.media.probe import probe

    clips = {}
    for scene in SCENES:
        write_video(folder / f"{scene}.mp4", frames_of(scene), FPS)
        clips[scene] = probe(str(folder / f"{scene}.mp4"), MediaSettings(), store)
    return clips


def ask_audit_question(
    judge: Judge, question: AuditQuestion, shown: Mapping[str, Part], temperature: float | None, model: str | None
) -> AuditAnswer:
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
        return AuditAnswer(question, "", str(error), is_rejected=True)
    return AuditAnswer(question, verdict.value or "", verdict.reason or verdict.text, model=verdict.request.model)


def choice_in(question: AuditQuestion, reply: str) -> str:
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


def grade_audit(answers: Sequence[AuditAnswer]) -> AuditResult:
    """`answers` are one model's, to all of the questions."""
    first = [each for each in answers if not each.question.repeat and not each.is_rejected]
    answered = [each for each in first if each.given]
    right = sum(each.given == each.question.answer for each in answered)
    earlier = {each.question: each.given for each in answered}
    repeated = [each for each in answers if each.question.repeat and replace(each.question, repeat=0) in earlier]
    result = AuditResult(
        passed=False,
        questions=len(first),
        answered=len(answered),
        right=right,
        accuracy=_share([each.given == each.question.answer for each in answered]),
        chance=CHANCE,
        p_by_guessing=sum(math.comb(len(answered), k) for k in range(right, len(answered) + 1)) / 2 ** len(answered),
        by_kind={
            kind: _share([each.given == each.question.answer for each in answered if each.question.kind == kind])
            for kind in dict.fromkeys(each.question.kind for each in answers)
        },
        yes_share=_share([each.given == "Yes" for each in answered if each.question.kind != PAIRS]),
        first_video_share=_share([each.given == "A" for each in answered if each.question.kind == PAIRS]),
        repeatability=_share([each.given == earlier[replace(each.question, repeat=0)] for each in repeated]),
        takes_two_videos=not any(each.is_rejected for each in answers),
        answered_by=sorted({each.model for each in answers if each.model}),
        failures=[],
    )
    result.failures = list(_failures(result))
    result.passed = not result.failures
    return result


def _failures(result: AuditResult) -> Iterator[str]:
    if result.answered < LEAST_READABLE * result.questions:
        yield f"only {result.answered} of its {result.questions} replies are readable"
    if result.accuracy is not None and result.accuracy < LEAST_ACCURACY:
        yield f"it gets {result.right} of {result.answered} right, where guessing gets half"
    if result.yes_share is not None and abs(result.yes_share - CHANCE) > MOST_LEAN:
        yield f"it says yes to {result.yes_share:.0%} of the questions, where half are true"
    ending = result.by_kind[LAST_FRAMES]
    if ending is not None and ending < LEAST_ON_LAST_FRAMES:
        yield f"it gets {ending:.0%} right on a clip's last second, so frames may be dropped on the way"
    if result.first_video_share is not None and abs(result.first_video_share - CHANCE) > MOST_LEAN:
        yield f"of two videos it picks the first in {result.first_video_share:.0%} of cases, where half are right"
    if result.repeatability is not None and result.repeatability < LEAST_REPEATABILITY:
        yield f"asked again, it repeats {result.repeatability:.0%} of its answers"


def _share(flags: list[bool]) -> float | None:
    return round(fmean(flags), 4) if flags else None
