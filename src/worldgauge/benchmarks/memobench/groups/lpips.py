"""LPIPS of each frame against its ground-truth partners."""

from typing import Any

from worldgauge.benchmarks.memobench.group import ClipFeatures, Columns, Context, Extractor, Group, Results, Task
from worldgauge.benchmarks.memobench.pairing import (
    FrameMetric,
    PairedValues,
    compare_with_truth,
    paired_request,
    phase_means,
)
from worldgauge.scoring.metrics import Metric


def extract(tasks: list[Task], context: Context) -> Results[PairedValues]:
    from worldgauge.backbones.lpips_distance import Lpips

    model = context.models.get(Lpips, "lpips")
    # On a CPU torch already has every core; a GPU needs several clips at once to stay busy.
    each: Any = map if context.models.runtime.device.type == "cpu" else context.pool.map
    metric = FrameMetric(model.taps, lambda a, b: {"LPIPS": model.distance(a, b)}, each)
    return compare_with_truth(tasks, context, metric)


def formula(clip: ClipFeatures) -> Columns:
    return phase_means(clip, "lpips", ("LPIPS",))


METRIC = Metric(
    "gt_all_lpips",
    "LPIPS",
    "lpips",
    high=2,
    higher_is_better=False,
    zero=1,
    one=0,
    column="GT_ALL_LPIPS",
    short="LPIPS",
    unit="distance",
)
GROUP = Group(
    "lpips", [METRIC], {"official": [Extractor("lpips", "lpips", paired_request, extract, ("lpips",))]}, formula
)
