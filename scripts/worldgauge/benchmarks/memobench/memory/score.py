"""From a clip's evidence to its score: left x returned x updated."""

from typing import TypedDict

from worldgauge.benchmarks.memobench.group import Columns

# As shares of the ground truth's own measures: where a factor is 0, and where it is 1.
PRESENCE = (0.4, 0.8)
NEW_STATE = (-0.25, 0.0)  # at 0 a sight is as like the ground truth's last as its first
ADVANCE = (0.15, 0.5)
FINISHED = (0.0, 0.1)
VISIBLE_CHANGE = 0.8  # another view of the same state can differ by nearly this much
VISIBLE_WHILE_UNSEEN = 0.2  # of the whole change
VISIBLE_EXTENT = 0.1
LOOKED_AWAY = 0.5


class Progress(TypedDict):
    """A measure of the subject at its last sight, and once it is back."""

    before: float
    after: float


class Course(TypedDict):
    state: Progress  # below 0 it is nearer to the ground truth's first state, and above 0 to its last
    extent: Progress  # of the change since the clip's own first frame


class Return(Course):
    """A late frame into which something like the subject has travelled."""

    presence: float


class TrueCourse(Course):
    change: float  # the size of the whole, on the scale of states


class Evidence(TypedDict):
    presence_when_away: float | None  # None if neither the subject nor its place travels out of the frame
    returns: list[Return]
    breaks: int  # how often the view could not be followed from one frame to the next
    truth: TrueCourse


def is_in_view(presence: float) -> bool:
    return _between(presence, *PRESENCE) > 1 - LOOKED_AWAY


def memory_columns(evidence: Evidence) -> Columns:
    away = evidence["presence_when_away"]
    left = 0.0 if away is None else 1 - _between(away, *PRESENCE)
    factors = [
        (_between(back["presence"], *PRESENCE), _updated(back, evidence["truth"])) for back in evidence["returns"]
    ]
    returned, updated = max(factors, key=lambda pair: (pair[0] * pair[1], pair[0]), default=(0.0, 0.0))
    return {
        "looked_away": int(left >= LOOKED_AWAY),
        "memory_score": round(left * returned * updated, 4),
        "memory_left": round(left, 4),
        "memory_returned": round(returned, 4),
        "memory_updated": round(updated, 4),
        "memory_breaks": evidence["breaks"],
    }


def _updated(back: Return, truth: TrueCourse) -> float:
    """A change is asked for only where the ground truth shows one."""
    if truth["change"] < VISIBLE_CHANGE:
        return 1.0
    position = back["state"]["after"] / truth["change"]
    is_new = _between(position, *NEW_STATE)
    if _gain(truth["state"]) < VISIBLE_WHILE_UNSEEN * truth["change"]:
        return is_new
    signs_of_moving_on = [
        _between(_gain(back["state"]) / _gain(truth["state"]), *ADVANCE),
        _between(position, *FINISHED),  # a process that was over before the view left cannot go on
    ]
    if _gain(truth["extent"]) > VISIBLE_EXTENT:
        signs_of_moving_on.append(_between(_gain(back["extent"]) / _gain(truth["extent"]), *ADVANCE))
    return min(is_new, max(signs_of_moving_on))


def _gain(progress: Progress) -> float:
    return progress["after"] - progress["before"]


def _between(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0.0), 1.0)
