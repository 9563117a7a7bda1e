"""From a clip's evidence to its columns: how surely the subject left, and how surely it returned."""

from typing import TypedDict

from worldgauge.benchmarks.memobench.group import Columns

PRESENCE = (0.4, 0.8)  # as shares of the ground truth's own: where the subject counts as gone, and as there
LOOKED_AWAY = 0.5


class Evidence(TypedDict):
    presence_when_away: float | None  # None if neither the subject nor its place travels out of the frame
    presences_when_back: list[float]  # in each late frame into which something like the subject has travelled
    breaks: int  # how often the view could not be followed from one frame to the next


def is_in_view(presence: float) -> bool:
    return _certainty(presence) > 1 - LOOKED_AWAY


def memory_columns(evidence: Evidence) -> Columns:
    away = evidence["presence_when_away"]
    left = 0.0 if away is None else 1 - _certainty(away)
    returned = max(map(_certainty, evidence["presences_when_back"]), default=0.0)
    return {
        "looked_away": int(left >= LOOKED_AWAY),
        "memory_left": round(left, 4),
        "memory_returned": round(returned, 4),
        "memory_breaks": evidence["breaks"],
    }


def _certainty(presence: float) -> float:
    gone, there = PRESENCE
    return min(max((presence - gone) / (there - gone), 0.0), 1.0)
