"""VideoScience's five dimensions, rated from 1 to 4, and their weighted sum."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from worldgauge.benchmarks.videoscience.experiments import RELEASED_PROMPTS
from worldgauge.scoring.metrics import Metric, Scheme


@dataclass(frozen=True)
class Dimension:
    key: str  # in the judge's reply and in the human ratings
    weight: float
    metric: Metric


def _rated(metric: str, name: str, short: str, **derived: Any) -> Metric:
    return Metric(metric, name, "rubric", low=1, high=4, zero=1, one=4, short=short, digits=2, **derived)


DIMENSIONS = [
    Dimension("prompt_consistency", 0.20, _rated("prompt_consistency", "Prompt consistency", "PCS")),
    Dimension("expected_phenomenon", 0.30, _rated("phenomenon_congruency", "Phenomenon congruency", "PCG")),
    Dimension("dynamism", 0.15, _rated("correct_dynamism", "Correct dynamism", "CDN")),
    Dimension("immutability", 0.15, _rated("immutability", "Immutability", "IMB")),
    Dimension("coherence", 0.20, _rated("spatio_temporal_coherence", "Spatio-temporal coherence", "STC")),
]


def overall(values: Mapping[str, Any]) -> Any:
    """From ratings by metric id."""
    return sum(dimension.weight * values[dimension.metric.id] for dimension in DIMENSIONS)


def by_metric(rubric: Mapping[str, float]) -> dict[str, float]:
    return {dimension.metric.id: rubric[dimension.key] for dimension in DIMENSIONS}


RATED = tuple(dimension.metric.id for dimension in DIMENSIONS)
AVERAGE = _rated("videoscience_average", "Weighted overall", "Overall", parts=RATED, combine=overall)
METRICS = {metric.id: metric for metric in [*(dimension.metric for dimension in DIMENSIONS), AVERAGE]}
SCHEME = Scheme(
    "videoscience",
    "videoscience-bench",
    "VideoScience-Bench",
    METRICS,
    AVERAGE.id,
    published_items=RELEASED_PROMPTS,
    category_label="field",
    judged_groups=("rubric",),
    averages_within_items=True,
)
