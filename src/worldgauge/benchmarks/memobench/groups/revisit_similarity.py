"""CLIP similarity between the reappearance and the ground truth's. It is on no leaderboard."""

from collections.abc import Iterable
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
    Task,
    one_by_one,
    overwritten_by_percent,
)
from worldgauge.benchmarks.memobench.phases import spread

SAMPLES = 3


class Similarities(TypedDict):
    frames: list[int]
    cosine: list[float]


def request(task: Task) -> Request:
    truth = task.truth_phases
    return {
        "frames": _sampled_frames(*task.phases.span("R")),
        "truth_frames": _sampled_frames(min(truth.reappear, truth.last), truth.last),
        "truth": task.truth.digest,
        "max_side": task.options.max_side,
    }


def _sampled_frames(first: int, last: int) -> list[int]:
    """Always as many, so that those of the two clips pair up."""
    return [first] * SAMPLES if first == last else spread(first, last, SAMPLES)


@one_by_one
def extract(task: Task, context: Context) -> Similarities:
    from worldgauge.backbones.clip_encoder import ClipEncoder

    def embedded(frames: Iterable[np.ndarray], indices: list[int]) -> list[list[float]]:
        rows = context.models.get(ClipEncoder, "clip_b32").embeddings(frames)
        by_index = dict(zip(sorted(set(indices)), rows, strict=True))
        return [by_index[index].tolist() for index in indices]

    asked = context.request(task)
    own, theirs = asked["frames"], asked["truth_frames"]
    truth = context.stored(task.truth, theirs, lambda: embedded(context.full_frames(task.truth, theirs), theirs))
    generated = embedded(context.frames(task.clip, own), own)
    cosines = np.sum(np.multiply(generated, truth), axis=1)
    return {"frames": own, "cosine": cosines.clip(0, 1).tolist()}


def formula(clip: ClipFeatures) -> Columns:
    similarities: Similarities = clip.values["revisit"]
    return overwritten_by_percent("GTRevisitSim", fmean(similarities["cosine"]))


GROUP = Group(
    "revisit_similarity", [], {"official": [Extractor("revisit", "clip_b32", request, extract, ("clip_b32",))]}, formula
)
