"""From the audit's answers to its verdict."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from worldgauge.judge.audit.asking import Outcome
from worldgauge.judge.audit.questions import LAST_FRAMES, PAIRS
from worldgauge.scoring.provenance import AuditResult

CHANCE = 0.5
LEAST_READABLE = 0.9
LEAST_ACCURACY = 0.75  # guessing reaches 30 of 40 about once in a thousand audits
LEAST_ON_LAST_FRAMES = 7 / 8  # and this once in thirty
MOST_LEAN = 0.25
LEAST_REPEATABILITY = 0.75


def graded(outcomes: Sequence[Outcome]) -> AuditResult:
    first = [each for each in outcomes if not each.question.repeat and not each.is_rejected]
    answered = [each for each in first if each.given]
    right = sum(each.given == each.question.answer for each in answered)
    earlier = {each.question: each.given for each in answered}
    repeated = [each for each in outcomes if each.question.repeat and replace(each.question, repeat=0) in earlier]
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
            for kind in dict.fromkeys(each.question.kind for each in outcomes)
        },
        yes_share=_share([each.given == "Yes" for each in answered if each.question.kind != PAIRS]),
        first_video_share=_share([each.given == "A" for each in answered if each.question.kind == PAIRS]),
        repeatability=_share([each.given == earlier[replace(each.question, repeat=0)] for each in repeated]),
        takes_two_videos=not any(each.is_rejected for each in outcomes),
        answered_by=sorted({each.model for each in outcomes if each.model}),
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
