"""Joins the entries of one checkpoint's seeds into one, with their mean scores and the intervals of those means."""

from collections.abc import Sequence
from statistics import fmean

from worldgauge.scoring.bootstrap import FEWEST_UNITS, Bounds, UnitTable, intervals
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric, MetricSet
from worldgauge.scoring.scorecard import MetricScore, Variant
from worldgauge.scoring.seeds import mean_over_seeds

NO_INTERVAL = f"the items are too few or all alike, where an interval needs {FEWEST_UNITS} for each seed"


def pooled(metric_set: MetricSet, variant: Variant, seeds: list[Entry]) -> Entry:
    """One entry with the mean of the seeds' scores. Its coverage is that of its least complete seed."""
    card = min(seeds, key=lambda seed: seed.card.coverage.scored).card.model_copy(deep=True)
    card.generator, card.variant = variant.model, variant
    card.deviations = list(dict.fromkeys(text for seed in seeds for text in seed.card.deviations))
    if len(seeds) > 1:
        tables = {seed: UnitTable.of(metric_set.metrics, seed.samples) for seed in seeds}
        for metric in metric_set.metrics.values():
            scored = {seed: table for seed, table in tables.items() if seed.raw(metric) is not None}
            if scored:
                score = card.metrics.per_metric[metric.id] = _mean_score(metric_set, metric, scored)
                card.metrics.leaderboard[metric.id] = score.score or 0.0
    return Entry(card, [sample for seed in seeds for sample in seed.samples], seeds=seeds)


def interval_within(metric_set: MetricSet, entry: Entry, metric: Metric, label: str, value: str) -> Bounds | None:
    """An entry's interval on only those samples whose `label` has this value."""
    tables = [
        UnitTable.of(metric_set.metrics, [sample for sample in run.samples if sample.labels.get(label) == value])
        for run in entry.runs
    ]
    return _interval(tables, metric) if len(tables) > 1 else intervals(tables[0]).get(metric.id)


def _mean_score(metric_set: MetricSet, metric: Metric, seeds: dict[Entry, UnitTable]) -> MetricScore:
    scores = [seed.card.metrics.per_metric[metric.id] for seed in seeds]
    if len(scores) == 1:
        return scores[0]
    mean = round(fmean(score.raw_score or 0.0 for score in scores), 10)
    has_items = all(seed.is_measured_by_item(metric_set, metric) for seed in seeds)
    bounds = _interval(list(seeds.values()), metric) if has_items else None
    changes = {
        "raw_score": mean,
        "score": metric.normalised(mean),
        "normalized_score": metric.normalised(mean),
        "sample_count": min(score.sample_count or 0 for score in scores) or None,
        "interval": sorted(map(metric.normalised, bounds)) if bounds else None,
        "interval_reason": NO_INTERVAL if has_items and not bounds else None,
    }
    return scores[0].model_copy(update=changes)


def _interval(seeds: Sequence[UnitTable], metric: Metric) -> Bounds | None:
    estimate = mean_over_seeds(seeds, metric.id)
    if estimate is None or estimate.interval is None:
        return None
    low, high = estimate.interval
    return max(low, metric.low), min(high, metric.high)
