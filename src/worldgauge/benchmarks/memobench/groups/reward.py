"""ImageReward of a few frames against the clip's prompt."""

import math
from statistics import fmean
from typing import TypedDict

from worldgauge.benchmarks.memobench.group import (
    ClipFeatures,
    Columns,
    Context,
    Extractor,
    Group,
    Request,
    Rows,
    Task,
    one_by_one,
    overwritten_by_percent,
    percent_metric,
)
from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.errors import ClipError
from worldgauge.scoring.evaluation import Evaluation

SAMPLES = 5
METRIC = percent_metric("image_reward_score", "ImageReward", "reward", "ImageRewardScore", "ImgReward")


class Rewards(TypedDict):
    frames: list[int]
    reward: list[float]


def request(task: Task) -> Request | None:
    if task.case.split == "real" and not task.options.has_real_prompts:
        return None  # as in the reference, which has no prompts for them
    if task.case.is_own and not task.case.prompt:
        return None
    if not task.case.prompt:
        raise ClipError("its prompt is blank")
    return {"frames": _sampled_frames(task), "prompt": task.case.prompt, "max_side": task.options.max_side}


@one_by_one
def extract(task: Task, context: Context) -> Rewards:
    from worldgauge.backbones.image_reward import ImageReward

    frames = _sampled_frames(task)
    rewards = context.models.get(ImageReward).rewards(context.frames(task.clip, frames), task.case.prompt)
    return {"frames": frames, "reward": rewards}


def _sampled_frames(task: Task) -> list[int]:
    return spread(0, task.phases.last, SAMPLES)


def formula(clip: ClipFeatures) -> Columns:
    rewards: Rewards = clip.values["reward"]
    sigmoids = [(1 + math.tanh(value / 2)) / 2 for value in rewards["reward"]]
    return overwritten_by_percent("ImageRewardScore", fmean(sigmoids))


def review(rows: Rows, evaluation: Evaluation) -> None:
    real = [row for row in rows if row["data_type"] == "real"]
    if any(row.get(METRIC.column) for row in real):
        evaluation.deviations.append("ImageReward covers the real clips too, which the reference leaves out.")
    elif any(not row["error"] for row in real):
        evaluation.unavailable[METRIC.id] = "no synthetic clip was scored, and memobench.real_prompts is unset"


EXTRACTOR = Extractor("reward", "image_reward", request, extract, ("image_reward", "bert_tokenizer"), mem_mb=6000)
GROUP = Group("reward", [METRIC], {"official": [EXTRACTOR]}, formula, review=review)
