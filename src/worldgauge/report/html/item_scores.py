"""Each item's scores, computed so that items can be compared with each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from worldgauge.scoring.bootstrap import UnitTable, scores_from
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric, MetricSet, leaves, with_derived

USUAL_SHARE = 0.9  # a part counts if this share of the items of the commonest part has it


@dataclass(frozen=True)
class ItemScores:
    metrics: list[Metric]  # those that single items have; the first is the one to sort by
    narrowed: dict[str, list[Metric]]  # by derived metric, its parts, where they are fewer than in the total
    values: dict[str, dict[str, list[float | None]]]  # by generator and item: one for each metric

    def caveat(self, metric: Metric) -> str:
        if metric.id not in self.narrowed:
            return ""
        parts = ", ".join(part.name for part in self.narrowed[metric.id])
        return f"For a single case this is over {parts} alone, since only some cases have its other parts."


def item_scores(metric_set: MetricSet, entries: Sequence[Entry]) -> ItemScores:
    """A derived score is over the same parts for every item, and an item that lacks one of them has none."""
    tables = {entry.name: UnitTable.of(metric_set.metrics, entry.samples) for entry in entries}
    means = {name: scores_from(table.metrics, table.sums, table.counts) for name, table in tables.items()}
    counts = {
        metric: sum(int((~np.isnan(own[metric])).sum()) for own in means.values()) for metric in metric_set.metrics
    }
    narrowed = {}
    for metric in metric_set.metrics.values():
        parts = [part for part in leaves(metric_set.metrics, metric.id) if counts[part]]
        if not metric.parts or not parts:
            continue
        usual = [part for part in parts if counts[part] >= USUAL_SHARE * max(counts[each] for each in parts)]
        if len(usual) < len(parts):
            narrowed[metric.id] = [metric_set.metrics[part] for part in usual]
        for own in means.values():
            own[metric.id] = _over(metric_set, metric, usual, own)
        counts[metric.id] = sum(int((~np.isnan(own[metric.id])).sum()) for own in means.values())
    # A headline metric may need parts that single items lack, so the one that most items have decides.
    main = max((metric_set.primary, *metric_set.fallbacks), key=lambda name: counts[name])
    metrics = [metric for metric in metric_set.metrics.values() if counts[metric.id] and not metric.describes_judge]
    metrics.sort(key=lambda metric: metric.id != main)
    values = {
        name: {
            unit: [_plain(means[name][metric.id][row]) for metric in metrics] for row, unit in enumerate(table.units)
        }
        for name, table in tables.items()
    }
    return ItemScores(metrics, narrowed, values)


def _over(metric_set: MetricSet, metric: Metric, parts: list[str], means: dict[str, np.ndarray]) -> np.ndarray:
    kept = {name: values if name in parts else np.full(len(values), np.nan) for name, values in means.items()}
    has_all = ~np.isnan(np.stack([means[part] for part in parts])).any(axis=0)
    return np.where(has_all, with_derived(metric_set.metrics, kept)[metric.id], np.nan)


def _plain(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 7)
