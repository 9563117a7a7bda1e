"""Whether the subject travelled out of view and came back, which no official metric asks."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from worldgauge.benchmarks.memobench.group import ClipFeatures, Columns, Extractor, Group, Rows, percent_metric
from worldgauge.benchmarks.memobench.groups.motion import DIS, RAFT, smoothness
from worldgauge.benchmarks.memobench.memory.score import Evidence, memory_columns
from worldgauge.benchmarks.memobench.percentages import percent
from worldgauge.benchmarks.memobench.task import Context, Request, Task, one_by_one
from worldgauge.errors import some_of
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.metrics import Metric

if TYPE_CHECKING:
    from worldgauge.benchmarks.memobench.memory.footage import Footage


def request(task: Task) -> Request:
    return {"truth": task.truth.digest, "phases": asdict(task.truth_phases)}


@one_by_one
def extract(task: Task, context: Context) -> Evidence:
    from worldgauge.benchmarks.memobench.memory.evidence import Truth, evidence_of

    if "memory" not in context.scratch:
        footage = _footage(task.truth, context)
        phases = task.truth_phases.scaled_to(footage.last + 1)
        context.scratch["memory"] = Truth.of(footage, phases.hidden, phases.reappear)
    return evidence_of(_footage(task.clip, context), context.scratch["memory"])


def _footage(clip: ProbedClip, context: Context) -> "Footage":
    from worldgauge.backbones.dinov2 import Dinov2
    from worldgauge.benchmarks.memobench.memory.footage import Footage, followed_frames

    return Footage(context.full_frames(clip, followed_frames(clip.frames)), context.models.get(Dinov2).whole_frames)


def formula(clip: ClipFeatures) -> Columns:
    """Its smoothness has the warp the right way round, and leaves out a phase too short to measure."""
    measured = [phase["corrected"] for phase in clip.values["motion"].values() if phase["corrected"]]
    corrected = percent(smoothness(measured)) if measured else None
    return memory_columns(clip.values["memory"]) | {"CorrectedSmoothness": corrected}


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
