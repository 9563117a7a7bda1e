"""WorldReasonBench's metrics, what each measures, and the results that its authors published."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES
from worldgauge.scoring.evaluation import PublishedResults, PublishedRow
from worldgauge.scoring.metrics import Metric, MetricSet

PAPER_CASES, RELEASED_CASES = 436, 428
# QA accuracy is also given for each type of question, as a metric of its own.
METRIC_OF_QUESTION_TYPE = {
    "factual": "state_score",
    "temporal": "process_score",
    "detail": "fidelity_score",
    "reasoning": "mechanism_score",
}
SHORT_CATEGORIES = dict(
    zip(CATEGORIES, ("World knowledge", "Human-centric", "Logic reasoning", "Information-based"), strict=True)
)
ASPECTS = ("reasoning_correctness", "content_fidelity", "visual_aesthetics")  # the three point-wise ratings


def _derived(metric: str, name: str, parts: tuple[str, str], formula: Callable[..., np.ndarray], **rest: Any) -> Metric:
    return Metric(metric, name, "qa", parts=parts, combine=lambda values: formula(*map(values.get, parts)), **rest)


def _mean(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first + second) / 2


def _rated(metric: str, name: str) -> Metric:
    return Metric(metric, name, "pointwise", low=1, high=5, is_bounded=False, one=5, digits=2)


def _agreement(metric: str, name: str, low: float = 0) -> Metric:
    return Metric(metric, name, "agreement", low=low, describes_judge=True)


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
METRIC_SET = MetricSet(
    "worldreasonbench",
    "worldreasonbench",
    "WorldReasonBench",
    METRICS,
    "score_pr",
    ("qa_accuracy", "pointwise_score"),
    RELEASED_CASES,
    judged_groups=("qa", "pointwise"),
    averages_within_items=True,
    headings={"qa": "Question answering", "pointwise": "Judge's ratings"},
)
GLOSSARY = {
    "score_pr": "the process-aware reasoning score: QA accuracy to the power 0.8, times dynamic reasoning to the 0.2",
    "qa_accuracy": "the share of the questions on a video that the judge, watching it, answers as the key does",
    "state_score": "QA accuracy on the factual questions",
    "process_score": "QA accuracy on the temporal questions",
    "fidelity_score": "QA accuracy on the questions on details",
    "mechanism_score": "QA accuracy on the reasoning questions",
    "static_outcome_score": "the mean of state and fidelity",
    "dynamic_reasoning_score": "the mean of process and mechanism",
    "reasoning_gap": "static outcome minus dynamic reasoning",
    "pointwise_score": "the weighted sum of the judge's three ratings, each from 1 to 5",
    "reasoning_correctness": "the judge's rating of whether the change of state is right",
    "content_fidelity": "the judge's rating of whether the input image's content is kept",
    "visual_aesthetics": "the judge's rating of the looks",
    "pointwise_spearman": "the rank correlation between the judge's scores and people's",
    "induced_pairwise_accuracy": "how often the judge's scores order a pair of videos as people did",
    "pairwise_accuracy_with_ties": "how often the judge, shown both videos, decides as people did",
    "pairwise_accuracy_without_ties": "the same, without the pairs that people tied",
}
# The paper's name for each generator in WorldRewardBench's pairs. Its tables omit ltx2.
MODEL_NAMES = {
    "hunyuan": "HunyuanVideo-1.5",
    "keling": "Kling",
    "longcat": "LongCat-Video",
    "ltx2": "LTX2",
    "ltx2_3": "LTX2.3",
    "seedance2.0": "Seedance2.0",
    "sora2-8s": "Sora2-8s",
    "sora_12s": "Sora2-12s",
    "uni": "UniVideo",
    "veo3.1_fast": "Veo3.1-Fast",
    "wan2.2-14b": "Wan2.2-14B",
    "wan2.6": "Wan2.6",
}
# Score PR and S(v), in percent: overall, then in the order of CATEGORIES.
_PUBLISHED_PERCENTAGES = {
    "closed": {
        "Sora2": ((34.3, 36.9, 44.7, 25.9, 37.3), (56.9, 62.6, 76.7, 43.0, 58.0)),
        "Kling": ((32.7, 42.2, 32.5, 22.4, 35.7), (55.4, 72.0, 87.2, 37.3, 48.8)),
        "Wan2.6": ((32.4, 35.2, 34.5, 26.2, 35.5), (50.3, 61.8, 64.2, 42.3, 42.6)),
        "Seedance2.0": ((39.8, 43.2, 35.9, 31.7, 47.6), (59.4, 70.4, 83.9, 56.7, 42.5)),
        "Veo3.1-Fast": ((35.3, 55.0, 35.1, 25.7, 28.6), (54.8, 80.1, 77.2, 31.5, 47.2)),
    },
    "open": {
        "LTX2.3": ((16.8, 15.6, 19.3, 11.9, 22.7), (28.1, 35.1, 27.8, 24.7, 25.8)),
        "Wan2.2-14B": ((17.5, 22.9, 14.5, 16.4, 15.0), (30.0, 39.4, 38.1, 19.5, 30.5)),
        "UniVideo": ((14.4, 13.8, 15.8, 11.2, 17.3), (21.3, 29.4, 37.2, 14.4, 16.0)),
        "HunyuanVideo-1.5": ((17.9, 21.6, 8.1, 12.7, 24.2), (27.0, 37.7, 35.3, 19.8, 22.5)),
        "Cosmos-Predict2.5": ((16.9, 15.2, 22.2, 7.1, 24.7), (30.5, 40.8, 30.8, 26.7, 26.1)),
        "LongCat-Video": ((17.4, 13.3, 22.8, 12.6, 22.8), (25.3, 35.1, 42.8, 16.3, 20.2)),
    },
}


def _published_row(name: str, family: str, score_pr: Sequence[float], pointwise: Sequence[float]) -> PublishedRow:
    overall, *by_category = (
        {"score_pr": share / 100, "pointwise_score": 1 + 4 * rating / 100}
        for share, rating in zip(score_pr, pointwise, strict=True)
    )
    rows = [{"category": category, **scores} for category, scores in zip(CATEGORIES, by_category, strict=True)]
    return PublishedRow(name, f"{family} models", overall, {"by_category": rows})


PUBLISHED = PublishedResults(
    source="the project page of WorldReasonBench (arXiv 2605.10434)",
    method="They were scored on 436 cases, under the authors' own protocol; the public files have 428.",
    brief="Published, on 436 cases",
    rows=[
        _published_row(name, family, *scores)
        for family, models in _PUBLISHED_PERCENTAGES.items()
        for name, scores in models.items()
    ],
)
