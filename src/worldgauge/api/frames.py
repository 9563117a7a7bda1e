"""Entries as the rows of `Results`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from worldgauge.api.results import Results
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.display.entries import Entry
from worldgauge.scoring.metric import Scheme

WHO = {"benchmark": "str", "generator": "str", "model": "str", "step": "Int64", "seed": "Int64"}
SCORES = WHO | {"metric": "str", "value": "float64", "low": "float64", "high": "float64", "n": "Int64"}
ITEMS = WHO | dict.fromkeys(["item", "category", "question", "question_type", "difficulty", "metric"], "str")
ITEMS |= {"value": "float64"}
QUESTION_METRIC = "question_correct"


def results_of(path: Path, entries: Mapping[str, Sequence[Entry]]) -> Results:
    """`entries` are by target."""
    scores, items = [], []
    for target, own in entries.items():
        for entry in own:
            scheme = BENCHMARKS[target].scheme.with_plugins(entry.card.provenance.plugins)
            variant = entry.card.as_variant
            who = [target, entry.name, variant.model, variant.step, variant.seed]
            scores += [[*who, *row] for row in _scores(scheme, entry)]
            items += [[*who, *row] for row in _items(scheme, entry)]
    return Results(path, _frame(scores, SCORES), _frame(items, ITEMS))


def _frame(rows: list[list[object]], columns: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns), dtype=object).astype(columns)


def _scores(scheme: Scheme, entry: Entry) -> Iterator[list[object]]:
    for metric in scheme.metrics.values():
        if entry.raw(metric) is not None:
            low, high = entry.interval(metric) or (None, None)
            yield [metric.id, entry.raw(metric), low, high, entry.sample_count(metric.id)]


def _items(scheme: Scheme, entry: Entry) -> Iterator[list[object]]:
    for sample in entry.samples:
        item = [
            sample.unit if sample.labels.get("model") else sample.id,
            sample.labels.get(scheme.category_label) or None,
        ]
        for metric, value in sample.values.items():
            if metric not in scheme.removed_metrics:
                yield [*item, None, None, None, metric, value]
        for question in sample.questions:
            if question.score is not None:
                yield [*item, question.id, question.type, question.difficulty or None, QUESTION_METRIC, question.score]
