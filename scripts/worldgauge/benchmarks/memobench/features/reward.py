"""ImageReward of a few frames against the clip's prompt."""

from typing import Any

from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one
from worldgauge.errors import ClipError
from worldgauge.settings.root import Settings

SAMPLES = 5


def request(task: Task, settings: Settings) -> dict[str, Any] | None:
    if task.case.split == "real" and not settings.memobench.real_prompts:
        return None  # as in the reference, which has no prompts for them
    if not task.case.prompt:
        raise ClipError("its prompt is blank")
    frames = spread(0, task.phases.last, SAMPLES)
    return {"frames": frames, "prompt": task.case.prompt, "max_side": settings.memobench.max_side}


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    from worldgauge.backbones.image_reward import ImageReward

    frames = spread(0, task.phases.last, SAMPLES)
    rewards = context.models.get(ImageReward).rewards(context.frames(task.clip, frames), task.case.prompt)
    return {"frames": frames, "reward": rewards}
