"""Gathers what a clip shows of leaving and returning. Frames are encoded only as far as it gets."""

from collections.abc import Iterator
from dataclasses import dataclass

from worldgauge.benchmarks.memobench.memory.footage import Footage
from worldgauge.benchmarks.memobench.memory.score import Evidence, is_in_view
from worldgauge.benchmarks.memobench.memory.subject import Sight, Subject
from worldgauge.benchmarks.memobench.memory.travel import Exit, backwards, exit_with_scene, own_exit
from worldgauge.benchmarks.memobench.phases import spread

AFTER_RETURN = (0.12, 0.25, 0.4, 0.65, 1)  # shares of the last phase; a subject may soon leave again
LATE_SAMPLES = 7


@dataclass(frozen=True)
class Truth:
    """What the ground truth says that a clip should do."""

    subject: Subject
    stays: bool  # in view, once it is back
    comes_back_the_way_it_left: bool  # or else the camera or the subject goes round

    @classmethod
    def of(cls, footage: Footage, hidden: int, reappear: int) -> "Truth":
        before = [0, round(0.65 * hidden), round(0.8 * hidden)]
        unseen = spread(hidden, reappear, 7)[1::2]
        after = [round(reappear + share * (footage.last - reappear)) for share in AFTER_RETURN]
        footage.patches([*before, *unseen, *after])
        subject = Subject.of(footage.patches(before), footage.patches(unseen), footage.patches(after))
        last_seen = max(subject.after)
        leaving = next(_exits(footage, subject.before[0]), None)
        entry = _entry(footage, after[last_seen], subject.after[last_seen])
        return cls(
            subject,
            stays=last_seen == len(after) - 1,
            comes_back_the_way_it_left=bool(leaving and entry and _are_on_one_side(leaving, entry)),
        )

    def presence(self, sight: Sight) -> float:
        return sight.strength / self.subject.strength


def evidence_of(footage: Footage, truth: Truth) -> Evidence:
    [first] = _sights(footage, truth, [0])
    breaks = sum(step is None for step in footage.path)
    evidence = Evidence(presence_when_away=None, presences_when_back=[], breaks=breaks)
    for leaving in _exits(footage, first):
        for away in leaving.outside:
            presence = truth.presence(*_sights(footage, truth, [away]))
            evidence["presence_when_away"] = presence
            if not is_in_view(presence):
                evidence["presences_when_back"] = list(_presences_when_back(footage, truth, leaving, away))
                return evidence
    return evidence


def _presences_when_back(footage: Footage, truth: Truth, leaving: Exit, away: int) -> Iterator[float]:
    # If the ground truth's subject stays, a glimpse on the way is not enough.
    frames = [footage.last] if truth.stays else spread(away, footage.last, LATE_SAMPLES + 1)
    frames = sorted({frame for frame in frames if frame > away})
    for frame, sight in zip(frames, _sights(footage, truth, frames), strict=True):
        entry = _entry(footage, frame, sight)
        if entry is None or (truth.comes_back_the_way_it_left and not _are_on_one_side(leaving, entry)):
            continue
        yield truth.presence(sight)


def _sights(footage: Footage, truth: Truth, frames: list[int]) -> list[Sight]:
    return [truth.subject.sight_in(patches) for patches in footage.patches(frames)]


def _exits(footage: Footage, first: Sight) -> Iterator[Exit]:
    """Its place may leave, or the subject itself."""
    exits = [exit_with_scene(first.centre, footage.path), own_exit(footage.greys, first.region)]
    yield from filter(None, exits)


def _entry(footage: Footage, frame: int, sight: Sight) -> Exit | None:
    """Coming in is leaving, played backwards."""
    with_scene = exit_with_scene(sight.centre, backwards(footage.path[:frame]))
    return with_scene or own_exit(footage.greys[frame::-1], sight.region)


def _are_on_one_side(leaving: Exit, entry: Exit) -> bool:
    return bool(leaving.direction @ entry.direction > 0)
