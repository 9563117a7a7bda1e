"""The trial that a judge must pass before it gives a memory score: which controls it gets, and what passes.

Each of four kinds of control is put eight times, and six of each must be right. However a judge spreads its guesses,
it passes less than once in a million trials. With few ground truths, each is used again under other framing.
"""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from worldgauge.benchmarks.memobench.groups.judged_memory import ControlAnswer, TrialRecord
from worldgauge.benchmarks.memobench.memory_pictures import Cutout, Kind, Truth, control_pictures
from worldgauge.io.hashing import digest
from worldgauge.judge.query import Frames
from worldgauge.settings.root import MediaSettings

ITEM = "memory-controls"
ROUNDS, FEWEST_RIGHT = 8, 6
RIGHT_SCORES: dict[Kind, float] = {"truth": 1.0, "rewound": 0.5, "erased": 0.0, "swapped": 0.0}
MOST_ALIKE = 0.4  # the cosine up to which two subjects are plainly different things


@dataclass(frozen=True)
class Control:
    kind: Kind
    truth: Truth
    pictures: Frames


def by_lot(cases: Iterable[str]) -> list[str]:
    """The order in which ground truths are drawn. One more case seldom changes the first few."""
    return sorted(cases, key=digest)


def controls_of(truths: dict[str, Truth], limits: MediaSettings, max_side: int) -> list[Control]:
    """They are the same for every generator, so they are paid for once."""
    drawn = [truths[name] for name in by_lot(truths)[:ROUNDS]]
    controls = []
    for number in range(ROUNDS if drawn else 0):
        truth = drawn[number % len(drawn)]
        other = _something_else(truth, drawn, limits)
        for kind in RIGHT_SCORES:
            controls.append(Control(kind, truth, control_pictures(kind, truth, other, number, max_side)))
    return controls


def graded(answers: Sequence[ControlAnswer]) -> TrialRecord:
    if not answers:
        words = "no ground truth has a subject that leaves and comes back, so the judge could not be tried"
        return TrialRecord(id=ITEM, passed=False, in_words=words, answers=[])
    right = {kind: sum(each.is_right for each in answers if each.kind == kind) for kind in RIGHT_SCORES}
    passed = min(right.values()) >= FEWEST_RIGHT
    counts = ", ".join(f"{kind} {count}" for kind, count in right.items())
    words = (
        f"the judge {'told' if passed else 'did not tell'} the controls apart, on "
        f"{len({each.case for each in answers})} ground truth(s) "
        f"(right of {ROUNDS}, where each kind needs {FEWEST_RIGHT}: {counts})"
    )
    if unread := sum(not each.is_readable for each in answers):
        words += f"; {unread} of its {len(answers)} replies were unreadable, as judge/memory_controls/ shows"
    return TrialRecord(id=ITEM, passed=passed, in_words=words, answers=list(answers))


def _something_else(truth: Truth, drawn: Sequence[Truth], limits: MediaSettings) -> Cutout:
    """Another truth's subject. Where all are much alike, such as beakers, something that this one sees while away."""

    def likeness(other: Truth) -> float:
        return math.fsum(map(operator.mul, truth.subject["looks"], other.subject["looks"]))

    other = min(drawn, key=likeness)
    if likeness(other) <= MOST_ALIKE:
        return Cutout(other.clip, other.subject["frame"], tuple(other.subject["box"]), limits)
    away = min((truth.case.exit + truth.case.reenter) // 2, truth.clip.frames - 1)
    return Cutout(truth.clip, away, None, limits)
