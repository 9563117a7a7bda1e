"""SAM 3's confidence in the subject, in every full-size frame of the reappearance."""

from collections.abc import Iterable
from typing import Any

from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one
from worldgauge.settings.root import Settings

SMALLEST, USUAL_LARGEST, LARGEST = 0.0005, 0.5, 0.7  # shares of the frame


def request(task: Task, _settings: Settings) -> dict[str, Any]:
    return {"frames": list(range(task.phases.reappear, task.clip.frames)), "subject": task.case.required_subject()}


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    from worldgauge.backbones.sam3 import Sam3

    asked = request(task, context.settings)
    found = context.models.get(Sam3).instances(context.full_frames(task.clip, asked["frames"]), asked["subject"])
    return {"frames": asked["frames"], "confidence": [best_confidence(instances) for instances in found]}


def best_confidence(instances: Iterable[tuple[float, float]]) -> float | None:
    """From (score, share) pairs, best first: the best mask of usual size, else the best large one."""
    large = None
    for score, share in instances:
        if SMALLEST <= share <= USUAL_LARGEST:
            return score
        if large is None and SMALLEST <= share <= LARGEST:
            large = score
    return large
