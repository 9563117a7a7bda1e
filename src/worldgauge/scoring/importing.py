"""Imports the result formats that every benchmark has, and joins imported scores with computed ones.

These formats are our own scorecards and per-sample scores, lists of metrics, and leaderboards. When two evaluations
are joined, each metric comes whole from the first that has it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial

import numpy as np

from worldgauge.errors import UserError, some_of
from worldgauge.io.documents import nested_row, nested_rows
from worldgauge.io.records import from_json
from worldgauge.io.rows import Row, column_key
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.metrics import PLUGIN_GROUP, Metric, MetricSet, with_derived
from worldgauge.scoring.provenance import AuditResult, Provenance
from worldgauge.scoring.result_formats import Format, Found, Once, ResultFile, chosen_model

MODEL = ("Model", "model_name", "model_id", "generator")
SAMPLES = Format("per_sample_scores.jsonl", "per_sample_scores", ("sample_id", "unit", "raw"))
SCORECARD = Format("scorecard.json", "scorecard", ("schema_version", "metrics"))
METRIC_LIST = Format("a table of metric_id and score", "raw_metric_table", ("metric_id", ("normalized_score", "score")))


def summary_formats(metric_set: MetricSet, more_columns: Iterable[str] = ()) -> list[Format]:
    """`more_columns` are those of a leaderboard that the benchmark's own importer reads."""
    columns = (*(name for metric in metric_set.metrics.values() for name in _column_names(metric)), *more_columns)
    leaderboard = Format("leaderboard.csv", "leaderboard", (MODEL, columns), lists_models=True)
    return [SAMPLES, SCORECARD, METRIC_LIST, leaderboard]


def read_summaries(
    metric_set: MetricSet, found: Found, model: str | None, row_values: Callable[[Row], dict[str, float]]
) -> Iterator[Evaluation]:
    """One evaluation for each file, the fullest first. `row_values` reads a row of the benchmark's leaderboard."""
    for file in _only(found, SAMPLES):
        samples = [
            Sample(row.required("sample_id"), row.required("unit"), raw_values(metric_set, nested_row(row, "raw")))
            for row in file.rows
        ]
        yield Evaluation(samples, imported={name: str(file.path) for sample in samples for name in sample.values})
    for file in _only(found, SCORECARD):
        yield _scorecard(metric_set, file)
    for file in _only(found, METRIC_LIST):
        yield totals_of(_metric_list(metric_set, file), file.path)
    for file in [file for kind in leaderboards(found) for file in _only(found, kind)]:
        names = [row.required(*MODEL) for row in file.rows]
        if (name := chosen_model(names, model, file.path)) is None and len(set(names)) > 1:
            raise UserError(f"{file.path}: it holds several models; name one of {some_of(names, 12)}.")
        once = Once[dict[str, float]]()
        for row in (row for row in file.rows if name in (None, row.text(*MODEL))):
            values = row_values(row)
            once.add("model", values, values, row)
        yield totals_of(once.items.get("model", {}), file.path)


def scorecard_context(found: Found, evaluation: Evaluation) -> None:
    """Copies an imported scorecard's coverage, deviations and provenance, which decide whether it is ranked."""
    for row in (file.rows[0] for file in _only(found, SCORECARD) if file.rows[0].has("deviations")):
        coverage = nested_row(row, "coverage")
        evaluation.expected, evaluation.missing = coverage.count("expected"), list(coverage.value("missing") or [])
        evaluation.failed = {item.text("id"): item.text("reason") for item in nested_rows(coverage, "failed")}
        evaluation.unjudged = list(coverage.value("unjudged") or [])
        if row.value("judge_audit"):
            evaluation.judge_audit = from_json(AuditResult, row.value("judge_audit"), row.where)
        kinds = row.value("note_kinds") or []
        evaluation.notes += [
            Note(text, kind)
            for text, kind in zip(row.value("notes") or [], kinds, strict=False)
            if kind == "not_generated"
        ]
        evaluation.deviations += map(str, row.value("deviations"))
        provenance = dict(row.value("provenance") or {})
        provenance.pop("versions", None)
        if provenance.pop("plugins", None):
            evaluation.remark("The plugin metrics of the imported scorecard are left out.")
        evaluation.provenance = from_json(Provenance, provenance, row.where).completed_by(evaluation.provenance)


def leaderboards(found: Found) -> Found:
    return {kind: files for kind, files in found.items() if kind.lists_models}


def listed_models(found: Found) -> list[str]:
    files = [file for each in leaderboards(found).values() for file in each]
    return list(dict.fromkeys(row.required(*MODEL) for file in files for row in file.rows))


def raw_value(row: Row, metric: Metric) -> float | None:
    """On the scale of the benchmark's leaderboard."""
    return row.number(*_column_names(metric), low=metric.low, high=metric.high)


def raw_values(metric_set: MetricSet, row: Row) -> dict[str, float]:
    return stated_values(metric_set, partial(raw_value, row))


def normalised_values(metric_set: MetricSet, row: Row) -> dict[str, float]:
    return stated_values(metric_set, lambda metric: _from_normalised(metric, row, metric.id))


def stated_values(metric_set: MetricSet, value_of: Callable[[Metric], float | None]) -> dict[str, float]:
    """A derived metric is taken as it is stated only if it cannot be worked out again from the stated parts."""
    values: dict[str, float] = {}
    for metric in sorted(metric_set.metrics.values(), key=lambda metric: bool(metric.parts)):
        if not metric.parts or metric.id not in _derivable(metric_set, values):
            value = value_of(metric)
            if value is not None:
                values[metric.id] = value
    return values


def totals_of(values: dict[str, float], path: object, count: int | None = None) -> Evaluation:
    totals = {name: Total(value, count) for name, value in values.items()}
    return Evaluation(totals=totals, imported=dict.fromkeys(values, str(path)))


def complete_with_imported(metric_set: MetricSet, own: Evaluation, imported: Evaluation) -> None:
    """Adds to a computed evaluation the imported metrics that it lacks, and says so in it."""
    derived = _derivable(metric_set, own.metrics) & imported.metrics
    both = fill_in(own, imported, imported.metrics - derived) | derived
    if both:
        own.remark(f"Computed here, so their imported values are not used: {', '.join(sorted(both))}.")
    if own.imported:
        own.deviations.append(f"Imported, not computed here: {', '.join(own.imported)}.")


def fill_in(base: Evaluation, extra: Evaluation, wanted: Collection[str] | None = None) -> set[str]:
    """Adds to `base` the wanted metrics that only `extra` has, and returns those that both have."""
    present = base.metrics
    new = {name for name in extra.metrics - present if wanted is None or name in wanted}
    if new and present and base.provenance.own_cases != extra.provenance.own_cases:
        raise UserError(
            f"{extra.imported[min(new)]}: its scores cannot join those of a generator that was scored on other "
            "scenes. Give the import a `generator` name of its own."
        )
    if new:
        _add_values(base, extra, new)
        base.notes += extra.notes
        base.deviations += extra.deviations
        base.details = extra.details | base.details
        base.provenance = base.provenance.completed_by(extra.provenance)
        if base.folder is None:
            _add_coverage(base, extra)
    return extra.metrics & present


def _only(found: Found, kind: Format) -> list[ResultFile]:
    if len(files := found.get(kind, [])) > 1:
        paths = some_of([str(file.path) for file in files], 3)
        raise UserError(
            f"{paths}: several summaries cannot be pooled. Import one generator's folder, or name a `model`."
        )
    return files


def _scorecard(metric_set: MetricSet, file: ResultFile) -> Evaluation:
    card = file.rows[0]
    if (benchmark := nested_row(card, "benchmark").text("benchmark_id")) != metric_set.id:
        raise card.error(f"this scorecard is for {benchmark or 'no benchmark'}, not {metric_set.id}.")
    return totals_of(normalised_values(metric_set, nested_row(nested_row(card, "metrics"), "leaderboard")), file.path)


def _metric_list(metric_set: MetricSet, file: ResultFile) -> dict[str, float]:
    once = Once[float | None]()
    for row in file.rows:
        if row.text("group") == PLUGIN_GROUP or row.text("metric_id") in metric_set.removed_metrics:
            continue
        metric = metric_set.metrics.get(row.required("metric_id").casefold())
        if not metric:
            raise row.error(f"{row.text('metric_id')!r} is not a metric of {metric_set.name}.")
        value = _from_normalised(metric, row, "normalized_score", "score")
        once.add(metric.id, value, {} if value is None else {metric.id: value}, row)
    return {str(name): value for name, value in once.items.items() if value is not None}


def _column_names(metric: Metric) -> tuple[str, ...]:
    return tuple(filter(None, (metric.column, metric.id, metric.short)))


def _from_normalised(metric: Metric, row: Row, *columns: str) -> float | None:
    low, high = sorted((metric.normalised(metric.low), min(metric.normalised(metric.high), 1)))
    value = row.number(*columns, low=low - 1e-9, high=high + 1e-9)
    return None if value is None else metric.raw(value)


def _derivable(metric_set: MetricSet, present: Collection[str]) -> set[str]:
    """The derived metrics that follow from the present ones."""
    stand_ins = {name: np.array(1.0 if name in present else np.nan) for name in metric_set.metrics}
    values = with_derived(metric_set.metrics, stand_ins)
    return {name for name, metric in metric_set.metrics.items() if metric.parts and not np.isnan(values[name])}


def _add_values(base: Evaluation, extra: Evaluation, metrics: set[str]) -> None:
    known = {_identity(sample): sample for sample in base.samples}
    for sample in extra.samples:
        values = {name: value for name, value in sample.values.items() if name in metrics}
        if values and _identity(sample) in known:
            known[_identity(sample)].values |= values
        elif values:
            base.samples.append(Sample(sample.id, sample.unit, values, sample.labels))
    base.totals |= {name: total for name, total in extra.totals.items() if name in metrics}
    base.imported |= {name: path for name, path in extra.imported.items() if name in metrics}


def _identity(sample: Sample) -> tuple[str, object]:
    """An id within a split holds a scene's name, which files spell with or without its underscores."""
    name = column_key(sample.id) if "split" in sample.labels else sample.id
    return name, sample.labels.get("protocol")


def _add_coverage(base: Evaluation, extra: Evaluation) -> None:
    base.missing += [name for name in extra.missing if name not in base.missing]
    base.unjudged += [name for name in extra.unjudged if name not in base.failed]
    base.failed = extra.failed | base.failed
    items = {sample.id for sample in base.samples} | set(base.missing) | set(base.failed)
    base.expected = max(base.expected, extra.expected, len(items))
    base.missing = [name for name in base.missing if name not in base.failed]
