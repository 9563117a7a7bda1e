"""Aesthetic and technical quality of every n-th frame."""

from statistics import fmean
from typing import TypedDict

import numpy as np

from worldgauge.benchmarks.memobench.group import (
    ClipFeatures,
    Columns,
    Context,
    Extractor,
    Group,
    Request,
    Task,
    one_by_one,
    percent_metric,
    with_percent,
)

WEIGHTS = ("clip_l14", "aesthetic", "clip_rn50", "clipiqa")


class FrameQuality(TypedDict):
    frames: list[int]
    aesthetic: list[float]  # about 0 to 10
    quality: list[float]  # 0 to 1


def request(task: Task) -> Request:
    frames = list(range(0, task.clip.frames, task.options.sample_step))
    return {"frames": frames, "max_side": task.options.max_side}


@one_by_one
def extract(task: Task, context: Context) -> FrameQuality:
    from worldgauge.backbones.aesthetic import Aesthetic
    from worldgauge.backbones.clip_iqa import ClipIqa

    frames = context.request(task)["frames"]
    return {
        "frames": frames,
        "aesthetic": context.models.get(Aesthetic).scores(context.frames(task.clip, frames)),
        "quality": context.models.get(ClipIqa).scores(context.frames(task.clip, frames)),
    }


def formula(clip: ClipFeatures) -> Columns:
    per_frame: FrameQuality = clip.values["quality"]
    columns = with_percent("AestheticScore", fmean(per_frame["aesthetic"]), top=10)
    columns |= with_percent("ImageQuality", fmean(per_frame["quality"]))
    mean = (columns["AestheticScore_pct"] + columns["ImageQuality_pct"]) / 2
    return {**columns, "VisualQuality": float(np.round(mean, 2))}


GROUP = Group(
    "quality",
    [percent_metric("visual_quality", "Visual quality", "quality", "VisualQuality", "VisQual")],
    {"official": [Extractor("quality", "clip_quality", request, extract, WEIGHTS, mem_mb=6000)]},
    formula,
)
