"""Camera rotations from MapAnything."""

from worldgauge.benchmarks.memobench.features.trajectory import trajectory_feature, trajectory_request
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one

request = trajectory_request


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    from worldgauge.backbones.map_anything import MapAnything

    return trajectory_feature(
        task, context, lambda clip: context.models.get(MapAnything).camera_rotations(context.frames(clip))
    )
