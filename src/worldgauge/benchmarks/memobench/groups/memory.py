"""Whether the subject travelled out of view and came back, which no official metric asks.

`memory_evidence.py` looks for the subject, and `memory_tracking.py` follows its motion. They are apart from this file
since they import OpenCV. docs/metrics.md describes the method.
"""

from dataclasses import asdict
from typing import TYPE_CHECKING, TypedDict

from worldgauge.benchmarks.memobench.group import (
    ClipFeatures,
    Columns,
    Context,
    Extractor,
    Group,
    Request,
    Rows,
    Task,
    one_by_one,
    percent,
    percent_metric,
)
from worldgauge.benchmarks.memobench.groups.motion import DIS, RAFT, smoothness
from worldgauge.errors import some_of
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.metrics import Metric

if TYPE_CHECKING:
    from worldgauge.benchmarks.memobench.groups.memory_evidence import Expectation, Footage

PRESENCE = (0.4, 0.8)  # as shares of the ground truth's own: where the subject counts as gone, and as there
LOOKED_AWAY = 0.5


class MemoryEvidence(TypedDict):
    presence_when_away: float | None  # None if neither the subject nor its place travels out of the frame
    presences_when_back: list[float]  # in each late frame into which something like the subject has travelled
    breaks: int  # how often the view could not be followed from one frame to the next
    left_at: int | None  # the first frame that it has travelled out of
    back_at: int | None  # the late frame in which it is most present


def request(task: Task) -> Request:
    return {"truth": task.truth.digest, "phases": asdict(task.truth_phases)}


@one_by_one
def extract(task: Task, context: Context) -> MemoryEvidence:
    from worldgauge.benchmarks.memobench.groups.memory_evidence import evidence_of

    expected = expectation(task, context)
    evidence = evidence_of(_footage(task.clip, context), expected)
    for key in ("left_at", "back_at"):
        if (frame := evidence[key]) is not None:
            evidence[key] = in_clip(task.clip, frame)
    return evidence


def expectation(task: Task, context: Context) -> "Expectation":
    from worldgauge.benchmarks.memobench.groups.memory_evidence import Expectation

    if "memory" not in context.scratch:
        footage = _footage(task.truth, context)
        phases = task.truth_phases.scaled_to(footage.last + 1)
        context.scratch["memory"] = Expectation.of(footage, phases.hidden, phases.reappear)
    return context.scratch["memory"]


def in_clip(clip: ProbedClip, tracked: int) -> int:
    """The number in the clip of one of the frames that are tracked."""
    from worldgauge.benchmarks.memobench.groups.memory_evidence import tracked_frames

    return tracked_frames(clip.frames)[tracked]


def formula(clip: ClipFeatures) -> Columns:
    """Its smoothness has the warp the right way round, and leaves out a phase too short to measure."""
    measured = [phase["corrected"] for phase in clip.values["motion"].values() if phase["corrected"]]
    corrected = percent(smoothness(measured)) if measured else None
    return memory_columns(clip.values["memory"]) | {"CorrectedSmoothness": corrected}


def memory_columns(evidence: MemoryEvidence) -> Columns:
    """How surely the subject left, and how surely it returned."""
    away = evidence["presence_when_away"]
    left = 0.0 if away is None else 1 - _certainty(away)
    returned = max(map(_certainty, evidence["presences_when_back"]), default=0.0)
    return {
        "looked_away": int(left >= LOOKED_AWAY),
        "memory_left": round(left, 4),
        "memory_returned": round(returned, 4),
        "memory_breaks": evidence["breaks"],
    }


def has_left(evidence: MemoryEvidence) -> bool:
    return bool(memory_columns(evidence)["looked_away"])


def has_returned(evidence: MemoryEvidence) -> bool:
    return any(map(is_in_view, evidence["presences_when_back"]))


def is_in_view(presence: float) -> bool:
    return _certainty(presence) > 1 - LOOKED_AWAY


def review(rows: Rows, evaluation: Evaluation) -> None:
    stayed = [row["id"] for row in rows if row.get("looked_away") == "0"]
    if stayed:
        evaluation.remark(f"In {len(stayed)} clip(s) the subject is never seen to leave the view: {some_of(stayed)}.")
    unfollowed = [
        row["id"] for row in rows if row.get("memory_breaks", "") not in ("", "0") and not float(row["memory_returned"])
    ]
    if unfollowed:
        evaluation.remark(
            f"In {len(unfollowed)} clip(s) with no return, the view could not be followed throughout. That is right "
            f"for a cut or a fade, but not if it only moves too far between frames: {some_of(unfollowed)}."
        )


def _footage(clip: ProbedClip, context: Context) -> "Footage":
    from worldgauge.backbones.dinov2 import Dinov2
    from worldgauge.benchmarks.memobench.groups.memory_evidence import Footage, tracked_frames

    return Footage(context.full_frames(clip, tracked_frames(clip.frames)), context.models.get(Dinov2).whole_frames)


def _certainty(presence: float) -> float:
    gone, there = PRESENCE
    return min(max((presence - gone) / (there - gone), 0.0), 1.0)


EXTRACTOR = Extractor("memory", "dinov2", request, extract, ("dinov2",))
GROUP = Group(
    "memory",
    [
        Metric("looked_away_rate", "Looked away", "memory", column="looked_away", digits=2),
        percent_metric("corrected_smoothness", "Corrected smoothness", "memory", "CorrectedSmoothness", "CorrSmooth"),
    ],
    {"official": [EXTRACTOR, RAFT], "portable": [EXTRACTOR, DIS]},
    formula,
    review=review,
)
