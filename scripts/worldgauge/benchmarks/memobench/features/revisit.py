"""CLIP similarity between the reappearance and the ground truth's."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one
from worldgauge.settings.root import Settings

SAMPLES = 3


def request(task: Task, settings: Settings) -> dict[str, Any]:
    truth = task.truth_phases
    spans = {"frames": task.phases.span("R"), "truth_frames": (min(truth.reappear, truth.last), truth.last)}
    samples = {name: (spread(*span, SAMPLES) * SAMPLES)[:SAMPLES] for name, span in spans.items()}
    return samples | {"truth": task.truth.digest, "max_side": settings.memobench.max_side}


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    from worldgauge.backbones.clip import Clip

    def embedded(frames: Iterable[np.ndarray], indices: list[int]) -> list[list[float]]:
        rows = context.models.get(Clip, "clip_b32").embeddings(frames)
        by_index = dict(zip(sorted(set(indices)), rows, strict=True))
        return [by_index[index].tolist() for index in indices]

    asked = request(task, context.settings)
    own, theirs = asked["frames"], asked["truth_frames"]
    truth = context.stored(task.truth, theirs, lambda: embedded(context.full_frames(task.truth, theirs), theirs))
    cosines = np.sum(np.multiply(embedded(context.frames(task.clip, own), own), truth), axis=1)
    return {"frames": own, "cosine": cosines.clip(0, 1).tolist()}
