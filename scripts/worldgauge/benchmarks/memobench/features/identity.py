"""How alike each patch of the reappearance is to the same patch of the first frame."""

from typing import Any

import numpy as np

from worldgauge.benchmarks.memobench.features.patch_tokens import patch_tokens
from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one
from worldgauge.settings.root import Settings

SAMPLES = 9
TOP_PATCHES = 102


def request(task: Task, settings: Settings) -> dict[str, Any]:
    return {"frames": spread(*task.phases.span("R"), SAMPLES), "max_side": settings.memobench.max_side}


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    frames = request(task, context.settings)["frames"]
    tokens = patch_tokens(context, task.clip, [0, *frames])
    cosines = (tokens[1:] * tokens[0]).sum(axis=-1).clip(0, 1)
    top = np.sort(cosines, axis=1)[:, -TOP_PATCHES:]
    return {"frames": frames, "mean": top.mean(axis=1).tolist(), "min": top[:, 0].tolist()}
