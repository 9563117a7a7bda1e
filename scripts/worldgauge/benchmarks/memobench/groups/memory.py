"""memory_score: high only if the view left the subject, came back, and shows it in its updated state.

The subject is followed by its DINOv2 patches, and the ground truth says which patches those are. Each factor runs from
0 to 1 between two levels that the clip's own ground truth sets; docs/metrics.md has more.
"""

from dataclasses import asdict
from typing import TypedDict

import numpy as np

from worldgauge.benchmarks.memobench.group import ClipFeatures, Columns, Extractor, Group, Rows, percent_metric
from worldgauge.benchmarks.memobench.groups.identity import patch_tokens, sampled_frames
from worldgauge.benchmarks.memobench.groups.motion import DIS, RAFT, smoothness
from worldgauge.benchmarks.memobench.percentages import percent
from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.benchmarks.memobench.task import Context, Request, Task, one_by_one
from worldgauge.errors import ClipError, some_of
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.metric import Metric

EARLY_SAMPLES = 6
LATE_SAMPLES = 3
SUBJECT_PATCHES, STATE_PATCHES = 64, 16  # a quarter of the frame, and a quarter of that
LEAST_CHANGE = 0.1  # in cosine; less is within what compression does to a patch
LOOKED_AWAY = 0.5  # the subject is nearer to gone than to still there


class Traces(TypedDict):
    """Per sampled frame: how much of the subject it shows, as it was and as it should be, and in which state."""

    present: list[float]
    present_when_hidden: float
    returned: list[float]
    returned_when_hidden: float
    state: list[float]
    state_range: list[float] | None  # None where the ground truth shows no change


class SampledTraces(Traces):
    frames: list[int]


def request(task: Task) -> Request:
    # The frames of the reappearance are identity's, so they are encoded once for both.
    frames = {*spread(0, task.phases.reappear, EARLY_SAMPLES), *sampled_frames(task)}
    return {
        "frames": sorted(frames),
        "truth": task.truth.digest,
        "phases": asdict(task.truth_phases),
        "max_side": task.options.max_side,
    }


@one_by_one
def extract(task: Task, context: Context) -> SampledTraces:
    truth = task.truth_phases
    frames = request(task)["frames"]
    middle = min((truth.hidden + truth.reappear) // 2, truth.last)
    start, hidden, end = patch_tokens(context, task.truth, [0, middle, truth.last])
    return {"frames": frames, **traces(patch_tokens(context, task.clip, frames), start, hidden, end)}


def traces(clip: np.ndarray, start: np.ndarray, hidden: np.ndarray, end: np.ndarray) -> Traces:
    """From the tokens of the clip's frames, and of the ground truth's first, hidden and last frame."""
    leaving = _least_like(start, hidden, SUBJECT_PATCHES)
    before = start[leaving]
    after = end[_least_like(end, hidden, SUBJECT_PATCHES)]
    old = before[_least_like(before, end, STATE_PATCHES)]
    new = after[_least_like(after, start, STATE_PATCHES)]
    if max(_found(before, hidden), _found(after, hidden)) > 1 - LEAST_CHANGE:
        raise ClipError("nothing leaves the view in its ground truth's hidden phase, so memory cannot be tested")

    def state(frame: np.ndarray) -> float:
        return _found(new, frame) - _found(old, frame)

    return {
        # The clip's own first frame, so that a mere difference in style does not pass for the subject leaving.
        "present": [_found(clip[0][leaving], frame) for frame in clip],
        "present_when_hidden": _found(before, hidden),
        "returned": [_found(after, frame) for frame in clip],
        "returned_when_hidden": _found(after, hidden),
        "state": [state(frame) for frame in clip],
        "state_range": [state(start), state(end)] if state(end) - state(start) > LEAST_CHANGE else None,
    }


def _best_matches(patches: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Anywhere in the frame, so that neither the camera nor the subject has to be in the same place."""
    return (patches @ frame.T).max(axis=1)


def _found(patches: np.ndarray, frame: np.ndarray) -> float:
    return float(_best_matches(patches, frame).mean())


def _least_like(patches: np.ndarray, frame: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(_best_matches(patches, frame), kind="stable")[:count]


def memory_columns(feature: Traces) -> Columns:
    gone = _between(feature["present"], 1, feature["present_when_hidden"])
    returned = _between(feature["returned"], feature["returned_when_hidden"], 1)
    updated = np.ones(len(gone))  # where the ground truth shows no change, any state is the right one
    if feature["state_range"]:
        updated = _between(feature["state"], *feature["state_range"])
    # Only leaving before a frame counts for that frame.
    left = np.concatenate([[0], np.maximum.accumulate(gone)[:-1]])
    scores = np.where(left >= LOOKED_AWAY, left * returned * updated, 0)
    # The worst of the last frames: a view that has come back stays, and a lucky glimpse is not memory.
    worst = min(range(len(gone))[-LATE_SAMPLES:], key=lambda frame: (scores[frame], -frame))
    factors = {"memory_score": scores, "memory_left": left, "memory_returned": returned, "memory_updated": updated}
    columns: Columns = {"looked_away": int(left[-1] >= LOOKED_AWAY)}
    return columns | {name: round(float(per_frame[worst]), 4) for name, per_frame in factors.items()}


def _between(values: list[float], zero: float, one: float) -> np.ndarray:
    return np.clip((np.array(values) - zero) / (one - zero), 0, 1)


def formula(clip: ClipFeatures) -> Columns:
    """Its smoothness has the warp the right way round, and leaves out a phase too short to measure."""
    measured = [phase["corrected"] for phase in clip.values["motion"].values() if phase["corrected"]]
    corrected = percent(smoothness(measured)) if measured else None
    return memory_columns(clip.values["memory"]) | {"CorrectedSmoothness": corrected}


def review(rows: Rows, evaluation: Evaluation) -> None:
    stayed = [row["id"] for row in rows if row.get("looked_away") == "0"]
    if stayed:
        evaluation.remark(f"In {len(stayed)} clip(s) the subject never leaves the view: {some_of(stayed)}.")


EXTRACTOR = Extractor("memory", "dinov2", request, extract, ("dinov2",))
GROUP = Group(
    "memory",
    [
        Metric("memory_score", "Memory score", "memory", column="memory_score", short="Memory"),
        Metric("looked_away_rate", "Looked away", "memory", column="looked_away", digits=2),
        percent_metric("corrected_smoothness", "Corrected smoothness", "memory", "CorrectedSmoothness", "CorrSmooth"),
    ],
    {"official": [EXTRACTOR, RAFT], "portable": [EXTRACTOR, DIS]},
    formula,
    review=review,
)
