"""Ratings are averaged over a prompt's runs first, then over prompts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from worldgauge.benchmarks.videoscience.metrics import AVERAGE, RATED, overall
from worldgauge.io.rows import column_key
from worldgauge.scoring.evaluation import Sample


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
