"""Per-video QA scores and diagnostics, from the questions' scores alone."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

from worldgauge.benchmarks.worldreasonbench.cases import QUESTION_TYPES

Question = Mapping[str, Any]  # has score, question_type and difficulty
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


def video_scores(questions: Sequence[Question]) -> dict[str, Any]:
    """Unscored questions are left out; at least one must be scored."""
    scored = [question for question in questions if question["score"] is not None]
    shares, by_difficulty = _shares(scored, "question_type"), _shares(scored, "difficulty")
    static = mean(map(shares.get, ("factual", "detail")))
    dynamic = mean(map(shares.get, ("temporal", "reasoning")))
    gap = None if static is None or dynamic is None else static - dynamic
    all_four = {kind: shares.get(kind, 0.0) for kind in QUESTION_TYPES}
    return {
        "num_questions": len(scored),
        "sample_score": rounded(mean(question["score"] for question in scored)),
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


def _shares(questions: Sequence[Question], label: str) -> dict[str, float]:
    groups = grouped(questions, lambda question: question[label])
    return {name: sum(question["score"] for question in group) / len(group) for name, group in groups.items()}


def _weighted(questions: Sequence[Question]) -> float:
    weights = [WEIGHT_IF_WRONG_OR_RIGHT.get(q["difficulty"], (1.0, 1.0))[q["score"]] for q in questions]
    return reduce(add, (weight * q["score"] for weight, q in zip(weights, questions, strict=True))) / reduce(
        add, weights
    )


def _flag(gap: float | None) -> str:
    if gap is None:
        return "insufficient_data"
    return "outcome_hacking" if gap > GAP_LIMIT else "incomplete_transition" if gap < -GAP_LIMIT else "consistent"


def _chain(questions: Sequence[Question]) -> float | None:
    factor, scores = 1.0, []
    for question in sorted(questions, key=lambda question: QUESTION_TYPES.index(question["question_type"])):
        scores.append(question["score"] * factor)
        if not question["score"] and question["question_type"] in ("temporal", "reasoning"):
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
