"""A judge's verdicts in one form for all benchmarks, so that another judge's or people's can be set beside them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from worldgauge.scoring.bootstrap import leaves
from worldgauge.scoring.metrics import Scheme


@dataclass(frozen=True)
class JudgedValue:
    clip: str
    case: str
    question: str  # its id within the clip
    text: str
    metrics: tuple[str, ...]  # those that are a mean of it and its like
    value: float  # on their scale
    said: str = ""


@dataclass(frozen=True)
class SpotQuestion:
    """What a person is asked about a video. A metric from 0 to 1 takes yes or no."""

    id: str
    text: str
    expected: str
    metric: str


def clip_scores(values: Iterable[JudgedValue]) -> dict[str, dict[str, float]]:
    """By clip and metric."""
    given: dict[str, dict[str, list[float]]] = {}
    for each in values:
        for metric in each.metrics:
            given.setdefault(each.clip, {}).setdefault(metric, []).append(each.value)
    return {clip: {metric: fmean(own) for metric, own in metrics.items()} for clip, metrics in given.items()}


def case_scores(values: list[JudgedValue]) -> list[dict[str, float]]:
    """For each case, by metric: the mean over its clips."""
    case_of = {each.clip: each.case for each in values}
    by_case: dict[str, list[dict[str, float]]] = {}
    for clip, scores in clip_scores(values).items():
        by_case.setdefault(case_of[clip], []).append(scores)
    return [mean_scores(clips) for clips in by_case.values()]


def mean_scores(rows: list[dict[str, float]]) -> dict[str, float]:
    metrics = dict.fromkeys(metric for row in rows for metric in row)
    return {metric: fmean(row[metric] for row in rows if metric in row) for metric in metrics}


def with_whole_derived(scheme: Scheme, scores: Mapping[str, float]) -> dict[str, float]:
    """Adds the derived metrics that have every one of their parts."""
    values = dict(scores)
    for metric in scheme.metrics.values():
        if metric.combine and all(part in scores for part in leaves(scheme.metrics, metric.id)):
            values[metric.id] = float(metric.combine({part: np.array(values[part]) for part in metric.parts}))
    return values
