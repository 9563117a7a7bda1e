"""Scores a row again on what the contest leaves, so that one column holds one kind of number."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from worldgauge.display.entries import Entry
from worldgauge.display.models import pooled
from worldgauge.scoring.evaluation import Evaluation, Total
from worldgauge.scoring.metric import Metric, Scheme, with_derived
from worldgauge.scoring.resampling import leaves
from worldgauge.scoring.scorecard import MetricScore
from worldgauge.scoring.write_scorecard import scorecard_of


def without_cases(scheme: Scheme, entry: Entry, cases: Mapping[str, frozenset[str]]) -> Entry:
    """`cases` are by metric."""
    changed = {metric for metric, units in entry.units_by_metric.items() if units & cases.get(metric, frozenset())}
    if not changed:
        return entry
    if entry.seeds:
        return _with_seeds(scheme, entry, [without_cases(scheme, seed, cases) for seed in entry.seeds])
    samples = [
        replace(
            each, values={name: value for name, value in each.values.items() if each.unit not in cases.get(name, ())}
        )
        for each in entry.samples
    ]
    stated = [
        metric for metric in scheme.metrics.values() if not metric.parts and metric.id not in entry.units_by_metric
    ]
    totals = {metric.id: Total(value) for metric in stated if (value := entry.raw(metric)) is not None}
    scores = scorecard_of(scheme, entry.name, Evaluation(samples, totals)).metrics.per_metric
    affected = {name: score for name, score in scores.items() if not changed.isdisjoint(leaves(scheme.metrics, name))}
    rescored = _with_scores(entry, affected)
    rescored.card.details = {}  # its breakdowns were over all cases
    return replace(rescored, samples=samples)


def averaged_over(scheme: Scheme, entry: Entry, average: Metric, parts: Collection[str]) -> Entry:
    """A row that lacks one of the parts has no average."""
    own = {part for part in average.parts if entry.has(part)}
    if not parts or own == set(parts) or entry.raw(average) is None:
        return entry
    if entry.seeds:
        return _with_seeds(scheme, entry, [averaged_over(scheme, seed, average, parts) for seed in entry.seeds])
    if not own.issuperset(parts):
        return without_scores(entry, [average.id], "it lacks some of the metrics that the column averages")
    values = {name: np.array(entry.raw(each) if name in parts else np.nan) for name, each in scheme.metrics.items()}
    value = round(float(with_derived(scheme.metrics, values)[average.id]), 10)
    score = average.normalised(value)
    changes = {"raw_score": value, "score": score, "normalized_score": score, "interval": None}
    return _with_scores(entry, {average.id: entry.card.metrics.per_metric[average.id].model_copy(update=changes)})


def without_scores(entry: Entry, metrics: Collection[str], reason: str) -> Entry:
    absent = dict.fromkeys(["raw_score", "score", "normalized_score", "interval"]) | {
        "available": False,
        "reason": reason,
    }
    return _with_scores(
        entry, {name: entry.card.metrics.per_metric[name].model_copy(update=absent) for name in metrics}
    )


def _with_scores(entry: Entry, scores: Mapping[str, MetricScore]) -> Entry:
    card = entry.card.model_copy(deep=True)
    for name, score in scores.items():
        card.metrics.per_metric[name] = score.model_copy(update={"source": card.metrics.per_metric[name].source})
        card.metrics.leaderboard.pop(name, None)
        if score.score is not None:
            card.metrics.leaderboard[name] = score.score
    return replace(entry, card=card)


def _with_seeds(scheme: Scheme, entry: Entry, seeds: list[Entry]) -> Entry:
    again = pooled(scheme, entry.card.as_variant, seeds)
    return replace(entry, card=again.card, samples=again.samples, seeds=seeds)
