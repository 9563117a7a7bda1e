"""The object revisit score: is the subject there in the reappearance? SAM 3 says, or else SmolVLM."""

from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import TypedDict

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
    percent_metric,
)
from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.io.outputs import write_csv

SMALLEST, USUAL_LARGEST, LARGEST = 0.0005, 0.5, 0.7  # shares of the frame
OFFICIAL_COLUMNS = (
    *("clip_id", "data_type", "scene", "n_gen", "r_start", "ors", "detection_rate", "mean_confidence"),
    *("n_r_frames", "n_detected"),
)


class Visibility(TypedDict):
    frames: list[int]
    confidence: list[float | None]  # None for a frame without a detection


def request_for_sam(task: Task) -> Request | None:
    if task.case.is_own and not task.case.subject:
        return None
    return {"frames": list(range(task.phases.reappear, task.clip.frames)), "subject": task.case.required_subject()}


@one_by_one
def extract_with_sam(task: Task, context: Context) -> Visibility:
    """In every full-size frame of the reappearance."""
    from worldgauge.backbones.sam3 import Sam3

    asked = context.request(task)
    found = context.models.get(Sam3).instances(context.full_frames(task.clip, asked["frames"]), asked["subject"])
    return {"frames": asked["frames"], "confidence": [best_confidence(instances) for instances in found]}


def best_confidence(instances: Iterable[tuple[float, float]]) -> float | None:
    """From (score, share) pairs, best first: the best mask of usual size, else the best large one."""
    large = None
    for score, share in instances:
        if SMALLEST <= share <= USUAL_LARGEST:
            return score
        if large is None and SMALLEST <= share <= LARGEST:
            large = score
    return large


def request_for_judge(task: Task) -> Request | None:
    if task.case.is_own and not task.case.subject:
        return None
    first, last = task.phases.span("R")
    count = task.options.ors_frames
    frames = sorted(set(spread(first, last, count))) if count > 1 else [last]
    subject = " ".join(task.case.required_subject().replace("(subject)", "").split())
    return {"frames": frames, "question": task.options.visibility_prompt.replace("<subject>", subject)}


@one_by_one
def extract_with_judge(task: Task, context: Context) -> Visibility:
    """The probability of a Yes, in a few frames."""
    from worldgauge.backbones.smolvlm import SmolVlm

    asked = context.request(task)
    model = context.models.get(SmolVlm)
    confidences: list[float | None] = []
    for frame in context.full_frames(task.clip, asked["frames"]):
        model.look([frame])
        confidences.append(model.choose(asked["question"], ("Yes", "No"))["Yes"])
    return {"frames": asked["frames"], "confidence": confidences}


def formula(clip: ClipFeatures) -> Columns:
    visibility: Visibility = clip.values["visibility"]
    detected = [confidence for confidence in visibility["confidence"] if confidence is not None]
    rate = len(detected) / len(visibility["confidence"])
    confidence = fmean(detected) if detected else 0.0
    return {
        "ors": round(rate * confidence, 4),
        "detection_rate": round(rate, 4),
        "mean_confidence": round(confidence, 4),
        "n_gen": clip.phases.frames,
        "r_start": clip.phases.reappear,
        "n_r_frames": len(visibility["confidence"]),
        "n_detected": len(detected),
    }


def write_official_file(rows: Rows, path: Path) -> None:
    scored = [{**row, "clip_id": row["id"]} for row in rows if row.get("ors")]
    write_csv(path, [{column: row[column] for column in OFFICIAL_COLUMNS} for row in scored], OFFICIAL_COLUMNS)


SAM = Extractor("visibility", "sam3", request_for_sam, extract_with_sam, ("sam3",), mem_mb=10000)
EMBEDDED_JUDGE = Extractor(
    "visibility",
    "smolvlm",
    request_for_judge,
    extract_with_judge,
    ("smolvlm",),
    deviation="ORS is SmolVLM's probability that the subject is visible, in a few frames, "
    "in place of SAM 3's detections in all.",
)
GROUP = Group(
    "ors",
    [percent_metric("object_revisit_score", "Object revisit score", "ors", "ORS", "ORS")],
    {"official": [SAM], "portable": [EMBEDDED_JUDGE]},
    formula,
    in_eval_file=False,
)
