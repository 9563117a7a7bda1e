"""Turns an evaluation into a scorecard.

Totals are taken once, from the per-sample values, so they never depend on sharding or on the order of the clips.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from worldgauge.errors import UserError
from worldgauge.io.outputs import write_jsonl
from worldgauge.io.records import as_json, write_record
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import FEWEST_UNITS, UnitTable, has_width, intervals
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.metrics import Metric, MetricSet, leaves, with_derived
from worldgauge.scoring.scorecard import (
    FORMAT,
    Artifacts,
    BenchmarkName,
    Coverage,
    Dataset,
    EvaluationKind,
    Failure,
    MetricCounts,
    MetricScore,
    RunOutcome,
    Scorecard,
    ScorecardFiles,
    Scores,
    Variant,
)

RANGE_SLACK = 1e-6


def write_scorecard(
    metric_set: MetricSet,
    generator: str,
    evaluation: Evaluation,
    files: ScorecardFiles,
    *,
    strict: bool,
    started_at: str,
    variant: Variant | None = None,
) -> None:
    metric_set = metric_set.with_plugins(evaluation.provenance.plugins)
    card = scorecard_of(metric_set, generator, evaluation, strict=strict, started_at=started_at)
    card.artifacts = Artifacts.of(files)
    card.provenance = card.provenance.with_versions()
    if variant:
        card.variant = variant
    if evaluation.judge_audit:
        card.judge_audit = evaluation.judge_audit
    if evaluation.corrected:
        card.corrected = evaluation.corrected
    write_jsonl(files.metric_table, (as_json(score) for score in card.metrics.per_metric.values()))
    write_jsonl(files.samples, (_sample_row(metric_set, sample) for sample in evaluation.samples))
    write_record(files.scorecard, card)


def scorecard_of(
    metric_set: MetricSet, generator: str, evaluation: Evaluation, *, strict: bool = False, started_at: str = ""
) -> Scorecard:
    """The scorecard as a record in memory, without the paths of its files or the versions of packages."""
    totals = aggregate(metric_set.metrics, evaluation)
    has_scores = any(not metric_set.metrics[name].is_plugin for name in totals)
    succeeded = has_scores and not (strict and evaluation.unscored)
    is_imported = evaluation.folder is None
    has_own_scores = has_scores and not is_imported
    is_official = has_own_scores and not evaluation.deviations and not evaluation.imported
    notes = [*evaluation.notes, *_interval_notes(metric_set, totals)]
    return Scorecard(
        schema_version="worldfoundry-scorecard",
        format=FORMAT,
        benchmark=BenchmarkName(
            benchmark_id=metric_set.id, name=metric_set.on_cases(evaluation.provenance.own_cases).name
        ),
        generator=generator,
        primary=metric_set.primary,
        metrics=_scores(metric_set, totals, evaluation),
        normalization_ok=has_scores,
        normalizer_only=is_imported,
        run=RunOutcome(
            status="succeeded" if succeeded else "failed",
            returncode=0 if succeeded else 1,
            started_at=started_at,
            runner="worldgauge",
        ),
        evaluation=EvaluationKind(available=has_scores, kind="imported" if is_imported else "computed"),
        dataset=Dataset(
            upstream_results=", ".join(dict.fromkeys(evaluation.imported.values())) or None,
            generated_artifact_dir=evaluation.folder,
        ),
        artifacts=Artifacts(scorecard="", raw_metric_table="", per_sample_scores=""),
        notes=[note.text for note in notes],
        note_kinds=[note.kind for note in notes],
        integration_evidence=has_own_scores,
        official_benchmark_verified=is_official,
        leaderboard_valid=is_official and not evaluation.unscored,
        coverage=Coverage(
            expected=evaluation.expected,
            scored=evaluation.expected - evaluation.unscored,
            missing=evaluation.missing,
            failed=[Failure(id=item, reason=reason) for item, reason in evaluation.failed.items()],
            unjudged=[item for item in evaluation.unjudged if item in evaluation.failed],
        ),
        deviations=list(dict.fromkeys(evaluation.deviations)),
        provenance=evaluation.provenance,
        details=evaluation.details,
    )


def aggregate(metrics: Mapping[str, Metric], evaluation: Evaluation) -> dict[str, Total]:
    """The raw total of every available metric, with its count and its interval."""
    means = _sample_means(metrics, evaluation.samples)
    values = _total_values(metrics, means, evaluation.totals)
    table = UnitTable.of(metrics, evaluation.samples)
    bounds = intervals(table)
    totals = {}
    for metric in metrics:
        parts = [part for part in leaves(metrics, metric) if part in values]
        if metric in values and parts and all(part in means for part in parts):
            count = sum(not sample.values.keys().isdisjoint(parts) for sample in evaluation.samples)
            units = table.fewest_units_behind(metric)
            reason = None if metric in bounds else _too_few(units, is_part=units < table.units_behind(metric))
            totals[metric] = Total(values[metric], count, bounds.get(metric), reason)
        elif metric in values and metrics[metric].parts:
            counts = [evaluation.totals[part].count for part in parts if part in evaluation.totals]
            totals[metric] = Total(values[metric], max(filter(None, counts), default=None))
        elif metric in evaluation.totals:
            totals[metric] = _without_unfounded_interval(evaluation.totals[metric], len(table.units))
    return totals


def _sample_means(metrics: Mapping[str, Metric], samples: list[Sample]) -> dict[str, float]:
    by_metric: dict[str, list[float]] = {}
    for sample in samples:
        for metric, value in sample.values.items():
            _require_in_range(metrics[metric], value, sample.id)
            by_metric.setdefault(metric, []).append(value)
    return {metric: math.fsum(values) / len(values) for metric, values in by_metric.items()}


def _require_in_range(metric: Metric, value: float, sample: str) -> None:
    if metric.is_bounded and not metric.low - RANGE_SLACK <= value <= metric.high + RANGE_SLACK:
        raise UserError(f"{sample}: {metric.id} is {value}, outside its range of {metric.low:g} to {metric.high:g}.")


def _total_values(
    metrics: Mapping[str, Metric], means: Mapping[str, float], stated: Mapping[str, Total]
) -> dict[str, float]:
    """Every metric that has a value, derived ones included. A stated total goes before the mean of the samples."""
    known = {**means, **{metric: total.value for metric, total in stated.items()}}
    values = with_derived(metrics, {metric: np.array(known.get(metric, np.nan)) for metric in metrics})
    # A derived metric may have been imported without its parts.
    values |= {metric: np.array(total.value) for metric, total in stated.items() if np.isnan(values[metric])}
    return {metric: float(value) for metric, value in values.items() if not np.isnan(value)}


def _without_unfounded_interval(total: Total, most_units: int) -> Total:
    """A benchmark may compute a total's interval itself. It is held to the same minimum of units."""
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


def _interval_notes(metric_set: MetricSet, totals: dict[str, Total]) -> list[Note]:
    by_reason: dict[str, list[str]] = {}
    for metric, total in totals.items():
        if total.why_no_interval:
            by_reason.setdefault(total.why_no_interval, []).append(metric_set.metrics[metric].name)
    return [Note(f"No interval for {', '.join(names)}, since {why}.", "few_items") for why, names in by_reason.items()]


def _scores(metric_set: MetricSet, totals: dict[str, Total], evaluation: Evaluation) -> Scores:
    per_metric = {
        name: _metric_score(metric_set, metric, totals.get(name), evaluation)
        for name, metric in metric_set.metrics.items()
    }
    return Scores(
        leaderboard={name: each.score for name, each in per_metric.items() if each.score is not None},
        per_metric=per_metric,
        summary=MetricCounts(available_metric_count=len(totals), declared_metric_count=len(per_metric)),
    )


def _metric_score(metric_set: MetricSet, metric: Metric, total: Total | None, evaluation: Evaluation) -> MetricScore:
    score = round(metric.normalised(total.value), 10) if total else None
    interval = None
    if total and total.interval:
        interval = sorted(round(metric.normalised(bound), 10) for bound in total.interval)
    return MetricScore(
        metric_id=metric.id,
        name=metric.name,
        group=metric.group,
        available=total is not None,
        raw_score=round(total.value, 10) if total else None,
        normalized_score=score,
        score=score,
        higher_is_better=metric.higher_is_better,
        sample_count=total.count if total else 0,
        source=_source(metric_set, metric, evaluation) if total else None,
        reason=None if total else _why_unavailable(metric, evaluation),
        interval=interval,
        interval_reason=total.why_no_interval if total else None,
    )


def _source(metric_set: MetricSet, metric: Metric, evaluation: Evaluation) -> str:
    if metric.parts and evaluation.folder:
        return "derived"
    parts = [metric.id, *leaves(metric_set.metrics, metric.id)]
    files = dict.fromkeys(evaluation.imported[part] for part in parts if part in evaluation.imported)
    return f"imported from {', '.join(files)}" if files else "computed"


def _why_unavailable(metric: Metric, evaluation: Evaluation) -> str:
    if metric.id in evaluation.unavailable:
        return evaluation.unavailable[metric.id]
    if metric.parts:
        return "its components are unavailable"
    return "not in the imported results" if evaluation.folder is None else "no item could be scored"


def _sample_row(metric_set: MetricSet, sample: Sample) -> dict[str, Any]:
    scores = {name: round(metric_set.metrics[name].normalised(value), 10) for name, value in sample.values.items()}
    return {"sample_id": sample.id, "unit": sample.unit, **sample.labels, "metrics": scores, "raw": sample.values}
