"""How alike each DINOv2 patch of the reappearance is to the same patch of the first frame."""

from collections.abc import Iterator, Sequence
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
from worldgauge.hashing import frame_digest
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

    digests: dict[int, str] = context.scratch.setdefault(("frame digests", clip.digest), {})
    tokens: dict[str, np.ndarray] = context.scratch.setdefault("dinov2", {})
    lacking = sorted(index for index in set(indices) if digests.get(index) not in tokens)
    new_digests: list[str] = []

    def new_frames() -> Iterator[np.ndarray]:
        """Still clips and controls repeat frames."""
        for index, frame in zip(lacking, context.frames(clip, lacking), strict=True):
            digests[index] = frame_digest(frame)
            if digests[index] not in tokens and digests[index] not in new_digests:
                new_digests.append(digests[index])
                yield frame

    if lacking:
        encoded = list(context.models.get(Dinov2).patches(new_frames()))
        tokens.update(zip(new_digests, encoded, strict=True))
    return np.stack([tokens[digests[index]] for index in indices])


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
