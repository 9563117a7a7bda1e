"""The authors' QA formulas: each video's scores and diagnostics, and their summary over all videos.

The field names, the rounding and the order of additions are those of the authors' script, so that the result files
equal theirs to the last digit.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, itemgetter
from typing import Any, TypeVar

import numpy as np

from worldgauge.benchmarks.worldreasonbench.data import QUESTION_TYPES
from worldgauge.benchmarks.worldreasonbench.metrics import METRIC_OF_QUESTION_TYPE, METRICS
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.metrics import with_derived

Item = TypeVar("Item")
# An entry of `per_video` in full_results.json: a video's labels, and its `video_scores`.
ScoredVideo = Mapping[str, Any]
BREAKDOWNS = ("category", "sub_category", "sub_category_v2")
# The field of a ScoredVideo that holds each metric. The summary's `process_aware` has the same keys.
FIELD_OF_METRIC = {
    "qa_accuracy": "sample_score",
    "state_score": "state_score",
    "process_score": "process_satisfaction",
    "fidelity_score": "fidelity_score",
    "mechanism_score": "mechanism_score",
}
_FIELD_OF_TYPE = {kind: FIELD_OF_METRIC[metric] for kind, metric in METRIC_OF_QUESTION_TYPE.items()}
_AVERAGED_FIELDS = ("weighted_score", *_FIELD_OF_TYPE.values(), "chain_score", "bottleneck_score")
_WEIGHT_IF_WRONG_OR_RIGHT = {"easy": (1.5, 0.8), "hard": (0.6, 1.5)}
_BOTTLENECK_WEIGHTS = {"factual": 0.2, "temporal": 0.3, "detail": 0.2, "reasoning": 0.3}
_CHAIN_DECAY = 0.8
_GAP_LIMIT = 0.3
_FLOOR = 1e-9  # for an accuracy of 0 in a geometric mean


@dataclass(frozen=True)
class ScoredQuestion:
    question_type: str
    difficulty: str
    score: int  # 0 or 1


def video_scores(scored: Sequence[ScoredQuestion]) -> dict[str, Any]:
    """The columns of video_scores.csv, from at least one question."""
    by_type = _accuracies(scored, lambda each: each.question_type)
    by_difficulty = _accuracies(scored, lambda each: each.difficulty)
    static = _mean(map(by_type.get, ("factual", "detail")))
    dynamic = _mean(map(by_type.get, ("temporal", "reasoning")))
    gap = None if static is None or dynamic is None else static - dynamic
    all_four = {kind: by_type.get(kind, 0.0) for kind in QUESTION_TYPES}
    return {
        "num_questions": len(scored),
        "sample_score": _rounded(_mean(each.score for each in scored)),
        "type_scores": {kind: _rounded(accuracy) for kind, accuracy in by_type.items()},
        "difficulty_scores": {level: _rounded(accuracy) for level, accuracy in by_difficulty.items()},
        "weighted_score": _rounded(_difficulty_weighted(scored)),
        **{field: _rounded(by_type.get(kind)) for kind, field in _FIELD_OF_TYPE.items()},
        "poc_gap": _rounded(gap),
        "poc_flag": _gap_flag(gap),
        "chain_score": _rounded(_chain_score(scored)),
        "bottleneck_score": _rounded(_geometric_mean(by_type, _BOTTLENECK_WEIGHTS)),
        "reasoning_coverage": len(by_type) / len(QUESTION_TYPES),
        "reasoning_radar_area": _rounded(_geometric_mean(all_four, dict.fromkeys(QUESTION_TYPES, 1.0))),
        "diagnosis": _diagnosis(all_four["factual"], all_four["temporal"], all_four["reasoning"]),
    }


def summarise(videos: Sequence[ScoredVideo], skipped: int = 0) -> dict[str, Any]:
    """The content of summary.json."""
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
        "question_type_average_scores": {k: _rounded(v) for k, v in _nested_means(videos, "type_scores").items()},
        "difficulty_average_scores": {level: _rounded(value) for level, value in difficulties.items()},
        "process_aware": {
            **{field: _average(videos, field) for field in (*_AVERAGED_FIELDS, "reasoning_radar_area")},
            **{
                f"{flag}_rate": _rate(videos, flag)
                for flag in ("outcome_hacking", "incomplete_transition", "consistent")
            },
            "difficulty_discrimination": None if hard is None or easy is None else _rounded(hard - easy),
            "diagnosis_distribution": dict(sorted(Counter(video["diagnosis"] for video in videos).items())),
            "per_category": {
                name: {field: _average(group, field) for field in _AVERAGED_FIELDS}
                | {"outcome_hacking_rate": _rate(group, "outcome_hacking")}
                for name, group in by_category.items()
            },
        },
    }


def add_qa(evaluation: Evaluation, videos: Sequence[ScoredVideo]) -> None:
    """Adds a sample for each video, and the breakdowns.

    The totals are the summary's rounded values, since the official score_pr is computed from those.
    """
    for video in videos:
        values = {metric: video[field] for metric, field in FIELD_OF_METRIC.items() if video[field] is not None}
        labels = {"protocol": "qa"} | {label: video.get(label, "") for label in BREAKDOWNS}
        evaluation.samples.append(Sample(video["id"], video["id"], values, labels))
    totals = {metric: _average(videos, field) for metric, field in FIELD_OF_METRIC.items()}
    evaluation.totals |= {metric: Total(value) for metric, value in totals.items() if value is not None}
    for label in BREAKDOWNS:
        groups = grouped((video for video in videos if video.get(label)), itemgetter(label))
        evaluation.details[f"by_{label}"] = [{label: name, **_qa_metrics(group)} for name, group in groups.items()]


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> dict[str, list[Item]]:
    """In the order of the keys."""
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return dict(sorted(groups.items()))


def _accuracies(questions: Sequence[ScoredQuestion], key: Callable[[ScoredQuestion], str]) -> dict[str, float]:
    return {name: sum(each.score for each in group) / len(group) for name, group in grouped(questions, key).items()}


def _difficulty_weighted(questions: Sequence[ScoredQuestion]) -> float:
    earned = possible = 0.0
    for each in questions:
        weight = _WEIGHT_IF_WRONG_OR_RIGHT.get(each.difficulty, (1.0, 1.0))[each.score]
        earned += weight * each.score
        possible += weight
    return earned / possible


def _gap_flag(gap: float | None) -> str:
    """`gap` is the static accuracy minus the dynamic one."""
    if gap is None:
        return "insufficient_data"
    if gap > _GAP_LIMIT:
        return "outcome_hacking"
    return "incomplete_transition" if gap < -_GAP_LIMIT else "consistent"


def _chain_score(questions: Sequence[ScoredQuestion]) -> float | None:
    """Each wrong answer on process or mechanism lowers the worth of the questions after it."""
    factor, scores = 1.0, []
    for each in sorted(questions, key=lambda each: QUESTION_TYPES.index(each.question_type)):
        scores.append(each.score * factor)
        if not each.score and each.question_type in ("temporal", "reasoning"):
            factor *= _CHAIN_DECAY
    return _mean(scores)


def _geometric_mean(by_type: Mapping[str, float], weights: Mapping[str, float]) -> float:
    total = sum(weights[kind] for kind in by_type)
    return math.exp(sum(weights[kind] / total * math.log(max(accuracy, _FLOOR)) for kind, accuracy in by_type.items()))


def _diagnosis(state: float, process: float, mechanism: float) -> str:
    if min(state, process, mechanism) >= 0.6:
        return "genuine_understanding"
    if state >= 0.6 and min(process, mechanism) < 0.4:
        return "static_match_dynamic_failure"
    return "visual_hallucination" if max(state, process, mechanism) < 0.4 else "partial_understanding"


def _qa_metrics(videos: Sequence[ScoredVideo]) -> dict[str, float | None]:
    means = {metric: np.array(_average(videos, field), dtype=float) for metric, field in FIELD_OF_METRIC.items()}
    values = with_derived(METRICS, means)
    return {"videos": len(videos)} | {k: None if np.isnan(v) else round(float(v), 6) for k, v in values.items()}


def _average(videos: Sequence[ScoredVideo], field: str) -> float | None:
    return _rounded(_mean(video[field] for video in videos))


def _rate(videos: Sequence[ScoredVideo], flag: str) -> float | None:
    return _rounded(_mean(video["poc_flag"] == flag for video in videos))


def _nested_means(videos: Sequence[ScoredVideo], field: str) -> dict[str, float | None]:
    names = sorted({name for video in videos for name in video[field]})
    return {name: _mean(video[field].get(name) for video in videos) for name in names}


def _mean(values: Iterable[float | None]) -> float | None:
    """Of the values present. Adds left to right, since newer Pythons' `sum` can round a tie the other way."""
    present = [value for value in values if value is not None]
    return reduce(add, present) / len(present) if present else None


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
