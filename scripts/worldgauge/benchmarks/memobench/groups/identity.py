"""How alike each DINOv2 patch of the reappearance is to the same patch of the first frame."""

from collections.abc import Sequence
from statistics import fmean
from typing import TypedDict

import numpy as np

from worldgauge.benchmarks.memobench.group import (
    ClipFeatures,
    Columns,
    Extractor,
    Group,
    in_both_presets,
    percent_metric,
)
from worldgauge.benchmarks.memobench.percentages import mean_and_minimum
from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.benchmarks.memobench.task import Context, Request, Task, one_by_one
from worldgauge.media.clip import Clip

SAMPLES = 9
TOP_PATCHES = 102


class Likeness(TypedDict):
    """Per sampled frame, over its best-matching patches."""

    frames: list[int]
    mean: list[float]
    min: list[float]


def sampled_frames(task: Task) -> list[int]:
    return spread(*task.phases.span("R"), SAMPLES)


def request(task: Task) -> Request:
    return {"frames": sampled_frames(task), "max_side": task.options.max_side}


@one_by_one
def extract(task: Task, context: Context) -> Likeness:
    frames = sampled_frames(task)
    tokens = patch_tokens(context, task.clip, [0, *frames])
    cosines = (tokens[1:] * tokens[0]).sum(axis=-1).clip(0, 1)
    top = np.sort(cosines, axis=1)[:, -TOP_PATCHES:]
    return {"frames": frames, "mean": top.mean(axis=1).tolist(), "min": top[:, 0].tolist()}


def patch_tokens(context: Context, clip: Clip, indices: Sequence[int]) -> np.ndarray:
    """(len(indices), 256, width), at unit length. They are kept for the case, so that no frame is encoded twice."""
    from worldgauge.backbones.dinov2 import Dinov2

    known = context.scratch.setdefault(("dinov2", clip.digest), {})
    lacking = sorted(set(indices) - set(known))
    if lacking:
        encoded = context.models.get(Dinov2).patches(context.frames(clip, lacking))
        known.update(zip(lacking, encoded, strict=True))
    return np.stack([known[index] for index in indices])


def formula(clip: ClipFeatures) -> Columns:
    likeness: Likeness = clip.values["identity"]
    return mean_and_minimum("ObjIdentity", fmean(likeness["mean"]), min(likeness["min"]), "ObjIdentityConsistency")


GROUP = Group(
    "identity",
    [
        percent_metric(
            "object_identity_consistency", "Object identity", "identity", "ObjIdentityConsistency", "ObjConsist"
        )
    ],
    in_both_presets(Extractor("identity", "dinov2", request, extract, ("dinov2",))),
    formula,
)
