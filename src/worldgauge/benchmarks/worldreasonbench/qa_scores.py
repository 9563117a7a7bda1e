"""Per-video QA scores and diagnostics, from the questions' scores alone."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, itemgetter
from typing import Any

import numpy as np

from worldgauge.benchmarks.worldreasonbench.data import QUESTION_TYPES
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS, SHARES
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.metrics import with_derived

SHARE_FIELDS = {
    "factual": "state_score",
    "temporal": "process_satisfaction",
    "detail": "fidelity_score",
    "reasoning": "mechanism_score",
}
WEIGHT_IF_WRONG_OR_RIGHT = {"easy": (1.5, 0.8), "hard": (0.6, 1.5)}
BOTTLENECK_WEIGHTS = {"factual": 0.2, "temporal": 0.3, "detail": 0.2, "reasoning": 0.3}
CHAIN_DECAY = 0.8
GAP_LIMIT = 0.3
FLOOR = 1e-9


@dataclass(frozen=True)
class ScoredQuestion:
    """A scored question."""

    question_type: str
    difficulty: str
    score: int  # 0 or 1


def mean(values: Iterable[float | None]) -> float | None:
    """Of the values present. Adds left to right, since newer Pythons' `sum` can round a tie the other way."""
    present = [value for value in values if value is not None]
    return reduce(add, present) / len(present) if present else None


def rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)


def grouped(items: Iterable[Any], key: Callable[[Any], str]) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return dict(sorted(groups.items()))


def video_scores(scored: Sequence[ScoredQuestion]) -> dict[str, Any]:
    """The columns of video_scores.csv, from at least one mark."""
    shares = _shares(grouped(scored, lambda mark: mark.question_type))
    by_difficulty = _shares(grouped(scored, lambda mark: mark.difficulty))
    static = mean(map(shares.get, ("factual", "detail")))
    dynamic = mean(map(shares.get, ("temporal", "reasoning")))
    gap = None if static is None or dynamic is None else static - dynamic
    all_four = {kind: shares.get(kind, 0.0) for kind in QUESTION_TYPES}
    return {
        "num_questions": len(scored),
        "sample_score": rounded(mean(mark.score for mark in scored)),
        "type_scores": {kind: rounded(share) for kind, share in shares.items()},
        "difficulty_scores": {level: rounded(share) for level, share in by_difficulty.items()},
        "weighted_score": rounded(_weighted(scored)),
        **{field: rounded(shares.get(kind)) for kind, field in SHARE_FIELDS.items()},
        "poc_gap": rounded(gap),
        "poc_flag": _flag(gap),
        "chain_score": rounded(_chain(scored)),
        "bottleneck_score": rounded(_geometric_mean(shares, BOTTLENECK_WEIGHTS)),
        "reasoning_coverage": len(shares) / len(QUESTION_TYPES),
        "reasoning_radar_area": rounded(_geometric_mean(all_four, dict.fromkeys(QUESTION_TYPES, 1.0))),
        "diagnosis": _diagnosis(all_four["factual"], all_four["temporal"], all_four["reasoning"]),
    }


def _shares(groups: Mapping[str, Sequence[ScoredQuestion]]) -> dict[str, float]:
    return {name: sum(mark.score for mark in group) / len(group) for name, group in groups.items()}


def _weighted(marks: Sequence[ScoredQuestion]) -> float:
    earned = possible = 0.0
    for mark in marks:
        weight = WEIGHT_IF_WRONG_OR_RIGHT.get(mark.difficulty, (1.0, 1.0))[mark.score]
        earned += weight * mark.score
        possible += weight
    return earned / possible


def _flag(gap: float | None) -> str:
    if gap is None:
        return "insufficient_data"
    if gap > GAP_LIMIT:
        return "outcome_hacking"
    return "incomplete_transition" if gap < -GAP_LIMIT else "consistent"


def _chain(marks: Sequence[ScoredQuestion]) -> float | None:
    factor, scores = 1.0, []
    for mark in sorted(marks, key=lambda mark: QUESTION_TYPES.index(mark.question_type)):
        scores.append(mark.score * factor)
        if not mark.score and mark.question_type in ("temporal", "reasoning"):
            factor *= CHAIN_DECAY
    return mean(scores)


def _geometric_mean(shares: Mapping[str, float], weights: Mapping[str, float]) -> float:
    total = sum(weights[kind] for kind in shares)
    return math.exp(sum(weights[kind] / total * math.log(max(share, FLOOR)) for kind, share in shares.items()))


def _diagnosis(state: float, process: float, mechanism: float) -> str:
    if min(state, process, mechanism) >= 0.6:
        return "genuine_understanding"
    if state >= 0.6 and min(process, mechanism) < 0.4:
        return "static_match_dynamic_failure"
    return "visual_hallucination" if max(state, process, mechanism) < 0.4 else "partial_understanding"


# MERGED: The official QA summary, and score_pr overall and by category.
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
