"""VideoScience's five dimensions, rated from 1 to 4, and their weighted sum."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from worldgauge.benchmarks.videoscience.data import RELEASED_PROMPTS
from worldgauge.io.rows import column_key
from worldgauge.scoring.evaluation import PublishedResults, PublishedRow, Sample
from worldgauge.scoring.metrics import Metric, MetricSet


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
METRIC_SET = MetricSet(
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


# MERGED: Ratings are averaged over a prompt's runs first, then over prompts.
@dataclass(frozen=True)
class Rating:
    id: str
    run: int
    values: dict[str, float]  # by metric id, from 1 to 4
    field: str = ""


def prompt_samples(ratings: Iterable[Rating]) -> list[Sample]:
    by_prompt: dict[str, list[Rating]] = {}
    for rating in ratings:
        by_prompt.setdefault(rating.id, []).append(rating)
    return [
        Sample(
            name, name, _means([run.values for run in runs]), {"field": runs[0].field, "runs": [r.run for r in runs]}
        )
        for name, runs in by_prompt.items()
    ]


def by_field(samples: list[Sample]) -> list[dict[str, Any]]:
    """A prompt with several fields counts in each."""
    members: dict[str, list[Mapping[str, float]]] = {}
    spellings: dict[str, str] = {}
    for sample in samples:
        for field in filter(None, map(str.strip, sample.labels["field"].split(","))):
            members.setdefault(spellings.setdefault(column_key(field), field), []).append(sample.values)
    return [
        {"field": field, "prompts": len(rows), **with_overall(_means(rows))} for field, rows in sorted(members.items())
    ]


def with_overall(values: Mapping[str, float]) -> dict[str, float]:
    """The five ratings and their weighted sum, without any other metric."""
    return {name: round(values[name], 10) for name in RATED} | {AVERAGE.id: round(overall(values), 10)}


def _means(rows: list[Mapping[str, float]]) -> dict[str, float]:
    return {metric: fmean(row[metric] for row in rows) for metric in RATED}


# MERGED: What each metric measures, for the report.
GLOSSARY = {
    "videoscience_average": "the weighted sum of the judge's five ratings, each from 1 to 4",
    "prompt_consistency": "whether it shows the set-up that the prompt describes",
    "phenomenon_congruency": "whether it shows the outcome that science expects",
    "correct_dynamism": "whether things move as physics requires",
    "immutability": "whether objects stay as they are unless something changes them",
    "spatio_temporal_coherence": "whether it is one continuous scene",
}


# MERGED: The mean ratings by the expert raters of VideoScience's authors, who publish no table of the judge's scores.
# In the order of RATED.
MEANS = {
    "sora-2": (3.320833, 2.560417, 3.333333, 3.73125, 3.7125),
    "veo3": (3.008929, 2.352679, 2.830357, 3.303571, 3.424107),
    "wan2.5": (2.866667, 1.835417, 2.83125, 3.360417, 3.45625),
    "klingv2.5": (2.76875, 1.90625, 2.754167, 3.3625, 3.604167),
    "seed-dance": (2.564583, 1.779167, 2.516667, 3.145833, 3.4625),
    "hailuo2.3": (2.385417, 1.66875, 2.570833, 3.158333, 3.45625),
    "ray-2": (1.645833, 1.258333, 2.127083, 2.4375, 2.925),
}

PUBLISHED = PublishedResults(
    source="the human ratings of VideoScience-Bench (arXiv 2512.02942)",
    method="They are its expert raters' means on 160 prompts, not a judge's scores; Overall is computed here.",
    rows=[PublishedRow(name, "rated by people", dict(zip(RATED, means, strict=True))) for name, means in MEANS.items()],
)
