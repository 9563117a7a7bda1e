"""LPIPS of each frame against its ground-truth partners."""

from typing import Any

from worldgauge.benchmarks.memobench.pairing import compare_with_truth, paired_request
from worldgauge.benchmarks.memobench.task import Context, Results, Task

request = paired_request


def extract(tasks: list[Task], context: Context) -> Results:
    from worldgauge.backbones.lpips_distance import Lpips

    model = context.models.get(Lpips, "lpips")
    # On a CPU torch already has every core; a GPU needs several clips at once to stay busy.
    each: Any = map if context.models.runtime.device.type == "cpu" else context.pool.map
    return compare_with_truth(tasks, context, model.taps, lambda a, b: {"LPIPS": model.distance(a, b)}, each)
