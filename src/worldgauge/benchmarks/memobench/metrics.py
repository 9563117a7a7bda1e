"""MemoBench's metrics, as its groups declare them, with their average and the published results.

Raw values are on the scales of the published leaderboard.
"""

import numpy as np

from worldgauge.benchmarks.memobench.data import DIMENSIONS, PUBLISHED_CLIPS
from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.io.rows import Row
from worldgauge.scoring.evaluation import PublishedResults, PublishedRow
from worldgauge.scoring.metrics import Metric, MetricSet, Values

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
METRIC_SET = MetricSet(
    "memobench",
    "memobench",
    "MemoBench",
    METRICS,
    AVERAGE.id,
    (),
    PUBLISHED_CLIPS,
    "scene",
    judged_groups=tuple(name for name, group in GROUPS.items() if group.is_judged),
    portable_groups=tuple(
        name for name, group in GROUPS.items() if any(each.deviation for each in group.presets.get("portable", ()))
    ),
    removed_metrics=("memory_score", "memory"),
    headings=dict.fromkeys(OFFICIAL_GROUPS, "Automated metrics")
    | {"pixel": "Pixel fidelity", "lpips": "Pixel fidelity", "vqa": "Judged"},
)
# Per clip these run from 0 to 1, though the leaderboard shows them from 0 to 100.
SHARE_COLUMNS = {"object_revisit_score": "ors"} | {metric: dimension for dimension, metric in DIMENSIONS.items()}

# What each metric measures, for the report.
GLOSSARY = {
    "memobench_average": "the mean of whichever official metrics a row has, each scaled from 0 to 1",
    "visual_quality": "how good the frames look to an aesthetic and an image-quality model",
    "motion_smoothness": "how well optical flow explains each next frame; stillness scores well",
    "object_identity_consistency": "how alike the reappearance is to the first frame, by DINOv2's features",
    "geo3d_consistency": "how alike the estimated depth of neighbouring frames is",
    "camera_controllability": "how closely the camera turns as the ground truth's does",
    "image_reward_score": "how well the frames fit the prompt, by a model of people's preferences",
    "object_revisit_score": "how surely the subject is found once it should be back",
    "gt_all_psnr": "peak signal-to-noise ratio against the ground truth's frames, in dB",
    "gt_all_ssim": "structural similarity to the ground truth's frames",
    "gt_all_lpips": "learned perceptual distance from the ground truth's frames",
    "instruction_following": "the percentage of the judge's questions on the prompt that the video passes",
    "object_background": "the same, for questions on objects and background",
    "continuity_of_memory": "the same, for questions on what comes back into view",
    "physics_adherence": "the same, for questions on physics",
    "looked_away_rate": "the share of clips in which the subject travels out of view, as the prompt asks",
    "judged_memory": "1 if the same subject comes back with its state moved on, 0.5 if it is only the same, or else 0",
    "came_back_rate": "the share of clips in which the subject leaves and comes back; the others score 0 on memory",
    "same_subject": "the share of clips in which it comes back, and the judge takes it for the same thing",
    "state_moved_on": "the share in which the judge also finds that its state moved on as the ground truth's did",
}

# The authors' own results, by kind of model. Scores are in the order of OFFICIAL.
_LEADERBOARD = {
    "CI2V": {
        "LingBot-World": (47.4, 57.6, 59.0, 88.2, 37.4, 36.7, 38.1, 14.41, 0.490, 0.482, 64.2, 44.4, 42.1, 53.6),
        "Wan2.2": (40.0, 54.0, 50.7, 84.5, 29.8, 26.1, 32.8, 13.76, 0.469, 0.529, 50.6, 30.2, 36.8, 38.9),
        "FantasyWorld": (51.0, 55.2, 47.6, 88.7, 27.2, 30.7, 27.6, 13.23, 0.427, 0.571, 50.5, 25.6, 37.1, 33.6),
    },
    "3D-based": {
        "Matrix-Game2": (61.2, 83.6, 46.5, 93.7, 17.3, 22.3, 15.7, 13.49, 0.376, 0.550, 37.5, 12.7, 36.5, 21.8),
        "SVC": (43.3, 63.1, 59.5, 88.5, 65.2, 22.3, 29.4, 15.36, 0.523, 0.455, 49.7, 23.8, 29.6, 33.3),
    },
    "I2V": {
        "Open-SoRA": (49.7, 68.3, 47.2, 89.7, 16.8, 31.3, 18.2, 12.54, 0.384, 0.566, 43.2, 66.8, 48.3, 59.7),
        "LTX-Video": (44.9, 84.4, 81.6, 94.1, 17.1, 37.1, 33.0, 13.42, 0.455, 0.518, 41.0, 76.6, 57.0, 63.5),
        "CogVideoX": (40.1, 59.8, 54.0, 94.0, 12.0, 34.9, 25.1, 12.07, 0.480, 0.592, 40.5, 52.4, 42.7, 42.8),
    },
}
PUBLISHED = PublishedResults(
    source="the leaderboard of MemoBench (arXiv 2606.27537)",
    method="They were scored on all 360 clips, under the authors' own protocol; we compute their averages.",
    brief="Published, on 360 clips",
    rows=[
        PublishedRow(name, group, {metric.id: score for metric, score in zip(OFFICIAL, scores, strict=True)})
        for group, models in _LEADERBOARD.items()
        for name, scores in models.items()
    ],
)


def clip_values(row: Row) -> dict[str, float]:
    """The metrics in one row of a per-clip file, whether the authors' scripts wrote it or we did."""
    values = {}
    for metric in METRICS.values():
        if metric.id in SHARE_COLUMNS:
            share = row.number(SHARE_COLUMNS[metric.id], low=0, high=1)
            value = None if share is None else round(share * 100, 8)
        elif metric.parts:
            continue
        else:
            # Older files hold some scores on other scales; where a `_pct` column exists, it decides.
            column = f"{metric.column}_pct" if row.has(f"{metric.column}_pct") else metric.column
            value = row.number(column, low=metric.low, high=metric.high)
        if value is not None:
            values[metric.id] = value
    return values
