"""WorldReasonBench's metrics."""

from collections.abc import Callable
from typing import Any

import numpy as np

from worldgauge.scoring.metrics import Metric, Scheme

PAPER_CASES, RELEASED_CASES = 436, 428


def _derived(metric: str, name: str, parts: tuple[str, str], formula: Callable[..., np.ndarray], **rest: Any) -> Metric:
    return Metric(metric, name, "qa", parts=parts, combine=lambda values: formula(*map(values.get, parts)), **rest)


def _mean(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first + second) / 2


def _rated(metric: str, name: str) -> Metric:
    return Metric(metric, name, "pointwise", low=1, high=5, is_bounded=False, one=5, digits=2)


def _agreement(metric: str, name: str, low: float = 0) -> Metric:
    return Metric(metric, name, "agreement", low=low, describes_judge=True)


# Metric id to the per-video field and summary key of the official files.
SHARES = {
    "state_score": "state_score",
    "process_score": "process_satisfaction",
    "fidelity_score": "fidelity_score",
    "mechanism_score": "mechanism_score",
}
ASPECTS = ("reasoning_correctness", "content_fidelity", "visual_aesthetics")
_ALL = [
    Metric("qa_accuracy", "QA accuracy", "qa"),
    Metric("state_score", "State", "qa"),
    Metric("process_score", "Process", "qa"),
    Metric("fidelity_score", "Fidelity", "qa"),
    Metric("mechanism_score", "Mechanism", "qa"),
    _derived("static_outcome_score", "Static outcome", ("state_score", "fidelity_score"), _mean),
    _derived("dynamic_reasoning_score", "Dynamic reasoning", ("process_score", "mechanism_score"), _mean),
    _derived(
        "reasoning_gap",
        "Reasoning gap",
        ("static_outcome_score", "dynamic_reasoning_score"),
        np.subtract,
        low=-1,
        higher_is_better=False,
    ),
    _derived("score_pr", "Score PR", ("qa_accuracy", "dynamic_reasoning_score"), lambda a, d: a**0.8 * d**0.2),
    _rated("pointwise_score", "Point-wise score"),
    _rated("reasoning_correctness", "Reasoning correctness"),
    _rated("content_fidelity", "Content fidelity"),
    _rated("visual_aesthetics", "Visual aesthetics"),
    # These measure the judge against people, not a generator.
    _agreement("pointwise_spearman", "Judge: Spearman with people", low=-1),
    _agreement("induced_pairwise_accuracy", "Judge: induced accuracy"),
    _agreement("pairwise_accuracy_with_ties", "Judge: pair accuracy, with ties"),
    _agreement("pairwise_accuracy_without_ties", "Judge: pair accuracy, no ties"),
]
METRICS = {metric.id: metric for metric in _ALL}
SCHEME = Scheme(
    "worldreasonbench",
    "worldreasonbench",
    "WorldReasonBench",
    METRICS,
    "score_pr",
    ("qa_accuracy", "pointwise_score"),
    RELEASED_CASES,
    judged_groups=("qa", "pointwise"),
    averages_within_items=True,
)
