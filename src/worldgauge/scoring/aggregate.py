"""Aggregates once, from per-sample rows, so that totals never depend on sharding or order."""

import math
from collections.abc import Mapping

import numpy as np

from worldgauge.errors import UserError
from worldgauge.scoring.evaluation import Evaluation, Total
from worldgauge.scoring.metric import Metric, with_derived
from worldgauge.scoring.resampling import FEWEST_UNITS, UnitTable, has_width, intervals, leaves

RANGE_SLACK = 1e-6


def aggregate(metrics: Mapping[str, Metric], evaluation: Evaluation) -> dict[str, Total]:
    """The raw total of every available metric."""
    sampled: dict[str, list[float]] = {}
    for sample in evaluation.samples:
        for metric, value in sample.values.items():
            _require_in_range(metrics[metric], value, sample.id)
            sampled.setdefault(metric, []).append(value)
    means = {metric: math.fsum(values) / len(values) for metric, values in sampled.items()}
    stated = {metric: total.value for metric, total in evaluation.totals.items()}
    values = with_derived(metrics, {metric: np.array({**means, **stated}.get(metric, np.nan)) for metric in metrics})
    # A derived metric may have been imported without its parts.
    values |= {metric: np.array(value) for metric, value in stated.items() if np.isnan(values[metric])}
    available = {metric: float(value) for metric, value in values.items() if not np.isnan(value)}
    table = UnitTable.of(metrics, evaluation.samples)
    bounds = intervals(table)
    totals = {}
    for metric in metrics:
        parts = [part for part in leaves(metrics, metric) if part in available]
        if metric in available and parts and all(part in sampled for part in parts):
            count = sum(not sample.values.keys().isdisjoint(parts) for sample in evaluation.samples)
            units = table.fewest_units_behind(metric)
            reason = None if metric in bounds else _too_few(units, is_part=units < table.units_behind(metric))
            totals[metric] = Total(available[metric], count, bounds.get(metric), reason)
        elif metric in available and metrics[metric].parts:
            counts = [evaluation.totals[part].count for part in parts if part in evaluation.totals]
            totals[metric] = Total(available[metric], max(filter(None, counts), default=None))
        elif metric in evaluation.totals:
            totals[metric] = _without_unfounded_interval(evaluation.totals[metric], len(table.units))
    return totals


def _without_unfounded_interval(total: Total, most_units: int) -> Total:
    """For a total whose benchmark resampled it."""
    if not total.interval:
        return total
    units = min(filter(None, (total.count, most_units)), default=0)
    if units >= FEWEST_UNITS and has_width(total.interval):
        return total
    return Total(total.value, total.count, why_no_interval=_too_few(units, is_part=False))


def _too_few(units: int, is_part: bool) -> str:
    if units >= FEWEST_UNITS:
        return "the items score alike, and so are too few to show any spread"
    where = " behind one part of the score" if is_part else ""
    return f"the items are too few: {units}{where}, where an interval needs {FEWEST_UNITS}"


def _require_in_range(metric: Metric, value: float, sample: str) -> None:
    if metric.is_bounded and not metric.low - RANGE_SLACK <= value <= metric.high + RANGE_SLACK:
        raise UserError(f"{sample}: {metric.id} is {value}, outside its range of {metric.low:g} to {metric.high:g}.")
