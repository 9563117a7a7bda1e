"""VideoScience's five dimensions, rated from 1 to 4, their weighted sum, and the published ratings.

Ratings are averaged over a prompt's runs first, and then over prompts.
"""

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


@dataclass(frozen=True)
class RunRating:
    """The ratings of one video."""

    id: str  # of its experiment
    run: int
    values: dict[str, float]  # by metric id, from 1 to 4
    field: str = ""


def _rated(metric: str, name: str, short: str, **derived: Any) -> Metric:
    return Metric(metric, name, "rubric", low=1, high=4, zero=1, one=4, short=short, digits=2, **derived)


def _overall(values: Mapping[str, Any]) -> Any:
    """From ratings by metric id."""
    return sum(dimension.weight * values[dimension.metric.id] for dimension in DIMENSIONS)


DIMENSIONS = [
    Dimension("prompt_consistency", 0.20, _rated("prompt_consistency", "Prompt consistency", "PCS")),
    Dimension("expected_phenomenon", 0.30, _rated("phenomenon_congruency", "Phenomenon congruency", "PCG")),
    Dimension("dynamism", 0.15, _rated("correct_dynamism", "Correct dynamism", "CDN")),
    Dimension("immutability", 0.15, _rated("immutability", "Immutability", "IMB")),
    Dimension("coherence", 0.20, _rated("spatio_temporal_coherence", "Spatio-temporal coherence", "STC")),
]
RATED = tuple(dimension.metric.id for dimension in DIMENSIONS)
AVERAGE = _rated("videoscience_average", "Weighted overall", "Overall", parts=RATED, combine=_overall)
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
    headings={"rubric": "Mean rating"},
)
GLOSSARY = {
    "videoscience_average": "the weighted sum of the judge's five ratings, each from 1 to 4",
    "prompt_consistency": "whether it shows the set-up that the prompt describes",
    "phenomenon_congruency": "whether it shows the outcome that science expects",
    "correct_dynamism": "whether things move as physics requires",
    "immutability": "whether objects stay as they are unless something changes them",
    "spatio_temporal_coherence": "whether it is one continuous scene",
}
# The means of the authors' expert raters, in the order of RATED. The authors publish no table of a judge's scores.
_PUBLISHED_MEANS = {
    "sora-2": (3.320833, 2.560417, 3.333333, 3.73125, 3.7125),
    "veo3": (3.008929, 2.352679, 2.830357, 3.303571, 3.424107),
    "wan2.5": (2.866667, 1.835417, 2.83125, 3.360417, 3.45625),
    "klingv2.5": (2.76875, 1.90625, 2.754167, 3.3625, 3.604167),
    "seed-dance": (2.564583, 1.779167, 2.516667, 3.145833, 3.4625),
    "hailuo2.3": (2.385417, 1.66875, 2.570833, 3.158333, 3.45625),
    "ray-2": (1.645833, 1.258333, 2.127083, 2.4375, 2.925),
}
# The models' names for readers, by the ids that the authors' files have.
MODEL_NAMES = {
    "sora-2": "Sora 2",
    "veo3": "Veo 3",
    "wan2.5": "Wan2.5",
    "klingv2.5": "Kling 2.5 Turbo Pro",
    "seed-dance": "Seedance 1.0 Pro",
    "hailuo2.3": "Hailuo 2.3",
    "ray-2": "Ray2",
}
PUBLISHED = PublishedResults(
    source="the human ratings of VideoScience-Bench (arXiv 2512.02942)",
    method="They are expert raters' means on 160 prompts, not a judge's scores; we compute their Overall.",
    brief="Published ratings by people",
    rows=[
        PublishedRow(name, "rated by people", dict(zip(RATED, means, strict=True)), label=MODEL_NAMES[name])
        for name, means in _PUBLISHED_MEANS.items()
    ],
)


def by_metric(rubric: Mapping[str, float]) -> dict[str, float]:
    """From ratings by the dimensions' keys."""
    return {dimension.metric.id: rubric[dimension.key] for dimension in DIMENSIONS}


def with_overall(values: Mapping[str, float]) -> dict[str, float]:
    """The five ratings and their weighted sum, without any other metric."""
    return {name: round(values[name], 10) for name in RATED} | {AVERAGE.id: round(_overall(values), 10)}


def prompt_samples(ratings: Iterable[RunRating]) -> list[Sample]:
    """One for each prompt, with the means of its runs."""
    by_prompt: dict[str, list[RunRating]] = {}
    for rating in ratings:
        by_prompt.setdefault(rating.id, []).append(rating)
    samples = []
    for name, runs in by_prompt.items():
        labels = {"field": runs[0].field, "runs": [each.run for each in runs]}
        samples.append(Sample(name, name, _means([each.values for each in runs]), labels))
    return samples


def by_field(samples: list[Sample]) -> list[dict[str, Any]]:
    """A prompt with several fields counts in each."""
    members: dict[str, list[Mapping[str, float]]] = {}
    spellings: dict[str, str] = {}
    for sample in samples:
        for field in field_labels(sample.labels["field"]):
            members.setdefault(spellings.setdefault(column_key(field), field), []).append(sample.values)
    return [
        {"field": field, "prompts": len(rows), **with_overall(_means(rows))} for field, rows in sorted(members.items())
    ]


def field_labels(label: str) -> list[str]:
    """The fields of science that an experiment's `field` names."""
    return [field.strip() for field in label.split(",") if field.strip()]


def _means(rows: list[Mapping[str, float]]) -> dict[str, float]:
    return {metric: fmean(row[metric] for row in rows) for metric in RATED}
