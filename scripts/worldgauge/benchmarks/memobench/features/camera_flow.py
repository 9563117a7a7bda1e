"""Camera rotations fitted to optical flow."""

from dataclasses import asdict
from typing import Any

from worldgauge.backbones.flow_rotation import Lens, camera_rotations
from worldgauge.benchmarks.memobench.features.trajectory import trajectory_feature, trajectory_request
from worldgauge.benchmarks.memobench.poses import read_poses
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one
from worldgauge.settings.root import Settings


def request(task: Task, settings: Settings) -> dict[str, Any]:
    return {**trajectory_request(task, settings), "lens": asdict(_lens(task, settings))}


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    lens = _lens(task, context.settings)
    return trajectory_feature(task, context, lambda clip: camera_rotations(context.frames(clip), lens), asdict(lens))


def _lens(task: Task, settings: Settings) -> Lens:
    """A generated frame shows the ground truth's view at another size, so one lens serves both."""
    if (intrinsics := read_poses(task.case).intrinsics) is None:
        return Lens.from_field_of_view(settings.memobench.field_of_view, task.truth.width, task.truth.height)
    # The files do not say which frame size they are for, but a centred principal point does.
    fx, fy, cx, cy = intrinsics[0].tolist()
    return Lens(fx / (2 * cx), fy / (2 * cy))
