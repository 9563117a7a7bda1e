"""A clip's estimated camera rotations beside the true ones, whichever model estimates them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from worldgauge.benchmarks.memobench.poses import read_poses
from worldgauge.benchmarks.memobench.task import Context, Feature, Task
from worldgauge.hashing import digest
from worldgauge.media.clip import Clip
from worldgauge.settings.root import Settings


def trajectory_request(task: Task, settings: Settings) -> dict[str, Any]:
    rotations = read_poses(task.case).rotations
    truth = task.truth.digest if rotations is None else digest(rotations.tolist())
    return {"truth": truth, "max_side": settings.memobench.max_side}


def trajectory_feature(
    task: Task, context: Context, estimate: Callable[[Clip], np.ndarray], options: object = None
) -> Feature:
    """Without true poses, the ground-truth video goes through the same estimator, once for all generators."""

    def rotations_of(clip: Clip) -> list[Any]:
        request = [options, context.settings.memobench.max_side]
        return context.stored(clip, request, lambda: estimate(clip).astype(float).round(7).tolist())

    given = read_poses(task.case).rotations
    truth = rotations_of(task.truth) if given is None else given.tolist()
    count = task.clip.frames
    sampled = [truth[round(i * (len(truth) - 1) / (count - 1))] for i in range(count)]
    return {"rotations": rotations_of(task.clip), "truth": sampled, "truth_is_estimated": given is None}
