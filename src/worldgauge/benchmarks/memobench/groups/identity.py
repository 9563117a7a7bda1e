"""How alike each DINOv2 patch of the reappearance is to the same patch of the first frame."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from statistics import fmean
from typing import TypedDict

import numpy as np

from worldgauge.benchmarks.memobench.group import (
    ClipFeatures,
    Columns,
    Context,
    Extractor,
    Group,
    Request,
    Results,
    Task,
    in_both_presets,
    mean_and_minimum,
    percent_metric,
)
from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.errors import ClipError
from worldgauge.io.hashing import frame_digest

SAMPLES = 9
TOP_PATCHES = 102
CLIPS_AT_ONCE = 12
Encoder = Callable[[Iterable[np.ndarray]], Iterator[np.ndarray]]


class PatchSimilarity(TypedDict):
    """Per sampled frame, over its best-matching patches."""

    frames: list[int]
    mean: list[float]
    min: list[float]


def request(task: Task) -> Request:
    return {"frames": _sampled_frames(task), "max_side": task.options.max_side}


def extract(tasks: list[Task], context: Context) -> Results[PatchSimilarity]:
    """Decoding and the network take turns, so that each has every core. The first clips decode while it loads."""
    for start in range(0, len(tasks), CLIPS_AT_ONCE):
        decoding = {task: context.pool.submit(_frames, task, context) for task in tasks[start : start + CLIPS_AT_ONCE]}
        encode = _encoder(context)
        wait(decoding.values())
        for task, frames in decoding.items():
            try:
                yield task, _similarity(task, _patch_tokens(frames.result(), encode))
            except ClipError as error:
                yield task, error


def formula(clip: ClipFeatures) -> Columns:
    likeness: PatchSimilarity = clip.values["identity"]
    return mean_and_minimum("ObjIdentity", fmean(likeness["mean"]), min(likeness["min"]), "ObjIdentityConsistency")


def _sampled_frames(task: Task) -> list[int]:
    return spread(*task.phases.span("R"), SAMPLES)


def _frames(task: Task, context: Context) -> list[np.ndarray]:
    """The first, and then the sampled ones."""
    indices = [0, *_sampled_frames(task)]
    decoded = dict(zip(sorted(set(indices)), context.frames(task.clip, indices), strict=True))
    return [decoded[index] for index in indices]


def _encoder(context: Context) -> Encoder:
    from worldgauge.backbones.dinov2 import Dinov2

    return context.models.get(Dinov2).patches


def _patch_tokens(frames: list[np.ndarray], encode: Encoder) -> np.ndarray:
    """(len(frames), 256, width), at unit length. A frame that a still clip repeats is encoded once.

    Clips share nothing, since a frame's last digits can depend on the batch that it is in.
    """
    digests = [frame_digest(frame) for frame in frames]
    distinct = dict(zip(digests, frames, strict=True))
    tokens = dict(zip(distinct, encode(distinct.values()), strict=True))
    return np.stack([tokens[digest] for digest in digests])


def _similarity(task: Task, tokens: np.ndarray) -> PatchSimilarity:
    cosines = (tokens[1:] * tokens[0]).sum(axis=-1).clip(0, 1)
    top = np.sort(cosines, axis=1)[:, -TOP_PATCHES:]
    return {"frames": _sampled_frames(task), "mean": top.mean(axis=1).tolist(), "min": top[:, 0].tolist()}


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
