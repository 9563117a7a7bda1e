"""How alike the depth maps of neighbouring samples are, before the subject leaves and after it returns."""

from itertools import pairwise
from typing import Any

import numpy as np

from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one
from worldgauge.settings.root import Settings

SAMPLES = 3


def request(task: Task, settings: Settings) -> dict[str, Any]:
    frames = {phase: spread(*task.phases.span(phase), SAMPLES) for phase in "OR"}
    return {"frames": frames, "max_side": settings.memobench.max_side}


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    from worldgauge.backbones.depth_anything import DepthAnything

    frames = request(task, context.settings)["frames"]
    indices = sorted({*frames["O"], *frames["R"]})
    depth = dict(
        zip(indices, context.models.get(DepthAnything).depths(context.frames(task.clip, indices)), strict=True)
    )
    return {
        phase: [depth_cosine(depth[a], depth[b]) for a, b in pairwise(sampled)] for phase, sampled in frames.items()
    }


def depth_cosine(first: np.ndarray, second: np.ndarray) -> float:
    a, b = ((depth - depth.min()).ravel().astype(float) / (np.ptp(depth) + 1e-8) for depth in (first, second))
    return float(np.clip(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-8), 0, 1))
