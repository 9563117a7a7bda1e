"""Aesthetic and technical quality of every n-th frame."""

from typing import Any

from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one
from worldgauge.settings.root import Settings


def request(task: Task, settings: Settings) -> dict[str, Any]:
    frames = list(range(0, task.clip.frames, settings.memobench.sample_step))
    return {"frames": frames, "max_side": settings.memobench.max_side}


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    from worldgauge.backbones.aesthetic import Aesthetic
    from worldgauge.backbones.clip_iqa import ClipIqa

    frames = request(task, context.settings)["frames"]
    return {
        "frames": frames,
        "aesthetic": context.models.get(Aesthetic).scores(context.frames(task.clip, frames)),
        "quality": context.models.get(ClipIqa).scores(context.frames(task.clip, frames)),
    }
