"""The official QA summary, and score_pr overall and by category."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from worldgauge.benchmarks.worldreasonbench.diagnostics import SHARE_FIELDS, grouped, mean, rounded
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS, SHARES
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.metrics import with_derived

Video = Mapping[str, Any]
AVERAGED = ("weighted_score", *SHARE_FIELDS.values(), "chain_score", "bottleneck_score")
SAMPLE_FIELDS = {"qa_accuracy": "sample_score", **SHARES}
BREAKDOWNS = ("category", "sub_category", "sub_category_v2")


def summarise(videos: Sequence[Video], skipped: int = 0) -> dict[str, Any]:
    by_category = grouped(videos, lambda video: video["category"])
    by_sub_category = grouped(videos, lambda video: f"{video['category']}::{video['sub_category']}")
    difficulties = _nested_means(videos, "difficulty_scores")
    hard, easy = difficulties.get("hard"), difficulties.get("easy")
    return {
        "num_videos_evaluated": len(videos),
        "num_videos_skipped": skipped,
        "num_questions_evaluated": sum(video["num_questions"] for video in videos),
        "overall_average_score": _average(videos, "sample_score"),
        "category_average_scores": {name: _average(group, "sample_score") for name, group in by_category.items()},
        "sub_category_average_scores": {
            name: _average(group, "sample_score") for name, group in by_sub_category.items()
        },
        "question_type_average_scores": {k: rounded(v) for k, v in _nested_means(videos, "type_scores").items()},
        "difficulty_average_scores": {level: rounded(value) for level, value in difficulties.items()},
        "process_aware": {
            **{field: _average(videos, field) for field in (*AVERAGED, "reasoning_radar_area")},
            **{
                f"{flag}_rate": _rate(videos, flag)
                for flag in ("outcome_hacking", "incomplete_transition", "consistent")
            },
            "difficulty_discrimination": None if hard is None or easy is None else rounded(hard - easy),
            "diagnosis_distribution": dict(sorted(Counter(video["diagnosis"] for video in videos).items())),
            "per_category": {
                name: {field: _average(group, field) for field in AVERAGED}
                | {"outcome_hacking_rate": _rate(group, "outcome_hacking")}
                for name, group in by_category.items()
            },
        },
    }


def add_qa(evaluation: Evaluation, videos: Sequence[Video]) -> None:
    """Totals are the summary's rounded values, since the official score_pr is computed from those."""
    for video in videos:
        values = {metric: video[field] for metric, field in SAMPLE_FIELDS.items() if video[field] is not None}
        labels = {"protocol": "qa"} | {label: video.get(label, "") for label in BREAKDOWNS}
        evaluation.samples.append(Sample(video["id"], video["id"], values, labels))
    totals = {metric: _average(videos, field) for metric, field in SAMPLE_FIELDS.items()}
    evaluation.totals |= {metric: Total(value) for metric, value in totals.items() if value is not None}
    for label in BREAKDOWNS:
        groups = grouped((video for video in videos if video.get(label)), itemgetter(label))
        evaluation.details[f"by_{label}"] = [{label: name, **_qa_metrics(group)} for name, group in groups.items()]


def _qa_metrics(videos: Sequence[Video]) -> dict[str, float | None]:
    means = {metric: np.array(_average(videos, field), dtype=float) for metric, field in SAMPLE_FIELDS.items()}
    values = with_derived(METRICS, means)
    return {"videos": len(videos)} | {k: None if np.isnan(v) else round(float(v), 6) for k, v in values.items()}


def _average(videos: Sequence[Video], field: str) -> float | None:
    return rounded(mean(video[field] for video in videos))


def _rate(videos: Sequence[Video], flag: str) -> float | None:
    return rounded(mean(video["poc_flag"] == flag for video in videos))


def _nested_means(videos: Sequence[Video], field: str) -> dict[str, float | None]:
    names = sorted({name for video in videos for name in video[field]})
    return {name: mean(video[field].get(name) for video in videos) for name in names}
