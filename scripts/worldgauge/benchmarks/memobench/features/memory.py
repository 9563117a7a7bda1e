"""Follows the subject through a clip by its DINOv2 patches. The ground truth says which patches those are."""

from dataclasses import asdict
from typing import Any

import numpy as np

from worldgauge.benchmarks.memobench.features import identity
from worldgauge.benchmarks.memobench.features.patch_tokens import patch_tokens
from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one
from worldgauge.errors import ClipError
from worldgauge.settings.root import Settings

EARLY_SAMPLES = 6
SUBJECT_PATCHES, STATE_PATCHES = 64, 16  # a quarter of the frame, and a quarter of that
LEAST_CHANGE = 0.1  # in cosine; less is within what compression does to a patch


def request(task: Task, settings: Settings) -> dict[str, Any]:
    # The frames of the reappearance are identity's, so they are encoded once for both.
    frames = {*spread(0, task.phases.reappear, EARLY_SAMPLES), *identity.request(task, settings)["frames"]}
    truth = {"truth": task.truth.digest, "phases": asdict(task.truth_phases)}
    return {"frames": sorted(frames), **truth, "max_side": settings.memobench.max_side}


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    truth, frames = task.truth_phases, request(task, context.settings)["frames"]
    middle = min((truth.hidden + truth.reappear) // 2, truth.last)
    start, hidden, end = patch_tokens(context, task.truth, [0, middle, truth.last])
    return {"frames": frames, **traces(patch_tokens(context, task.clip, frames), start, hidden, end)}


def traces(clip: np.ndarray, start: np.ndarray, hidden: np.ndarray, end: np.ndarray) -> Feature:
    """Per frame of `clip`: how much of the subject it shows, as it was and as it should be, and in which state."""
    leaving, returning = _least_like(start, hidden, SUBJECT_PATCHES), _least_like(end, hidden, SUBJECT_PATCHES)
    before, after = start[leaving], end[returning]
    old, new = before[_least_like(before, end, STATE_PATCHES)], after[_least_like(after, start, STATE_PATCHES)]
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
