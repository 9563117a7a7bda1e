"""MemoBench's metrics, as its groups declare them. Raw values are on the scales of the published leaderboard."""

import numpy as np

from worldgauge.benchmarks.memobench.dataset import PUBLISHED_CLIPS
from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.scoring.metrics import Metric, Scheme, Values

# In the leaderboard's order. Any other group stands beside the official average.
OFFICIAL_GROUPS = ("quality", "motion", "identity", "geometry", "camera", "reward", "ors", "pixel", "lpips", "vqa")
OFFICIAL = [metric for name in OFFICIAL_GROUPS for metric in GROUPS[name].metrics]
ADDITIONAL = [metric for name, group in GROUPS.items() if name not in OFFICIAL_GROUPS for metric in group.metrics]


def _mean_of_available(values: Values) -> np.ndarray:
    scores = np.stack([metric.normalised(values[metric.id]) for metric in OFFICIAL])
    available = (~np.isnan(scores)).sum(axis=0)
    return np.nansum(scores, axis=0) / np.where(available, available, np.nan)


AVERAGE = Metric(
    "memobench_average",
    "MemoBench average",
    "overall",
    short="Average",
    parts=tuple(metric.id for metric in OFFICIAL),
    combine=_mean_of_available,
    is_average=True,
)
METRICS = {metric.id: metric for metric in [*OFFICIAL, AVERAGE, *ADDITIONAL]}
SCHEME = Scheme(
    "memobench",
    "memobench",
    "MemoBench",
    METRICS,
    AVERAGE.id,
    (),
    PUBLISHED_CLIPS,
    "scene",
    judged_groups=("vqa",),
    portable_groups=tuple(
        name for name, group in GROUPS.items() if any(each.deviation for each in group.presets.get("portable", ()))
    ),
    removed_metrics=("memory_score", "memory"),
)
