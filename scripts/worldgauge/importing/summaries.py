"""The formats that every benchmark has: leaderboards, metric lists and scorecards."""

from collections.abc import Callable, Iterator

from worldgauge.errors import UserError, some_of
from worldgauge.importing.formats import Format, Found, ResultFile
from worldgauge.importing.items import Once, chosen_model
from worldgauge.inputs.documents import nested_row, nested_rows
from worldgauge.inputs.rows import Row
from worldgauge.records import from_json
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.metric import PLUGIN_GROUP, Metric, Scheme
from worldgauge.scoring.provenance import Provenance

MODEL = ("Model", "model_name", "model_id", "generator")
SAMPLES = Format("per_sample_scores.jsonl", "per_sample_scores", ("sample_id", "unit", "raw"))
SCORECARD = Format("scorecard.json", "scorecard", ("schema_version", "metrics"))
METRIC_LIST = Format("a table of metric_id and score", "raw_metric_table", ("metric_id", ("normalized_score", "score")))


def leaderboard_format(scheme: Scheme) -> Format:
    columns = tuple(name for metric in scheme.metrics.values() for name in _column_names(metric))
    return Format("leaderboard.csv", "leaderboard", (MODEL, columns))


def summary_formats(scheme: Scheme) -> list[Format]:
    return [SAMPLES, SCORECARD, METRIC_LIST, leaderboard_format(scheme)]


def raw_values(scheme: Scheme, row: Row) -> dict[str, float]:
    """On the scales of the benchmark's leaderboard."""
    values = {m.id: row.number(*_column_names(m), low=m.low, high=m.high) for m in _stated(scheme)}
    return {name: value for name, value in values.items() if value is not None}


def normalised_values(scheme: Scheme, row: Row) -> dict[str, float]:
    values = {metric.id: _from_normalised(metric, row, metric.id) for metric in _stated(scheme)}
    return {name: value for name, value in values.items() if value is not None}


def totals_of(values: dict[str, float], path: object, count: int | None = None) -> Evaluation:
    totals = {name: Total(value, count) for name, value in values.items()}
    return Evaluation(totals=totals, imported=dict.fromkeys(values, str(path)))


def read_summaries(
    scheme: Scheme, found: Found, model: str | None, row_values: Callable[[Row], dict[str, float]]
) -> Iterator[Evaluation]:
    for file in _only(found, SAMPLES):
        samples = [
            Sample(row.required("sample_id"), row.required("unit"), raw_values(scheme, nested_row(row, "raw")))
            for row in file.rows
        ]
        yield Evaluation(samples, imported={name: str(file.path) for sample in samples for name in sample.values})
    for file in _only(found, SCORECARD):
        yield _scorecard(scheme, file)
    for file in _only(found, METRIC_LIST):
        yield totals_of(_metric_list(scheme, file), file.path)
    for file in _only(found, leaderboard_format(scheme)):
        names = [row.required(*MODEL) for row in file.rows]
        if (name := chosen_model(names, model, file.path)) is None and len(set(names)) > 1:
            raise UserError(f"{file.path}: it holds several models; name one of {some_of(names, 12)}.")
        once = Once[dict[str, float]]()
        for row in (row for row in file.rows if name in (None, row.text(*MODEL))):
            once.add("model", row_values(row), row_values(row), row)
        yield totals_of(once.items.get("model", {}), file.path)


def scorecard_context(found: Found, evaluation: Evaluation) -> None:
    """Results of ours keep their coverage and deviations when they come back."""
    for row in (file.rows[0] for file in _only(found, SCORECARD) if file.rows[0].has("deviations")):
        coverage = nested_row(row, "coverage")
        evaluation.expected, evaluation.missing = coverage.count("expected"), list(coverage.value("missing") or [])
        evaluation.failed = {item.text("id"): item.text("reason") for item in nested_rows(coverage, "failed")}
        evaluation.deviations += map(str, row.value("deviations"))
        provenance = dict(row.value("provenance") or {})
        provenance.pop("versions", None)
        if provenance.pop("plugins", None):
            evaluation.remark("The plugin metrics of the imported scorecard are left out.")
        evaluation.provenance = from_json(Provenance, provenance, row.where).completed_by(evaluation.provenance)


def _only(found: Found, kind: Format) -> list[ResultFile]:
    if len(files := found.get(kind, [])) > 1:
        paths = some_of([str(file.path) for file in files], 3)
        raise UserError(
            f"{paths}: several summaries cannot be pooled. Import one generator's folder, or name a `model`."
        )
    return files


def _stated(scheme: Scheme) -> list[Metric]:
    """Derived metrics are worked out again from their parts."""
    return [metric for metric in scheme.metrics.values() if not metric.parts]


def _column_names(metric: Metric) -> tuple[str, ...]:
    return tuple(filter(None, (metric.column, metric.id, metric.short)))


def _from_normalised(metric: Metric, row: Row, *columns: str) -> float | None:
    low, high = sorted((metric.normalised(metric.low), min(metric.normalised(metric.high), 1)))
    value = row.number(*columns, low=low - 1e-9, high=high + 1e-9)
    return None if value is None else metric.raw(value)


def _metric_list(scheme: Scheme, file: ResultFile) -> dict[str, float]:
    once = Once[float | None]()
    for row in file.rows:
        if row.text("group") == PLUGIN_GROUP:
            continue
        metric = scheme.metrics.get(row.required("metric_id").casefold())
        if not metric:
            raise row.error(f"{row.text('metric_id')!r} is not a metric of {scheme.name}.")
        value = _from_normalised(metric, row, "normalized_score", "score")
        once.add(metric.id, value, {} if value is None else {metric.id: value}, row)
    return {str(name): value for name, value in once.items.items() if value is not None}


def _scorecard(scheme: Scheme, file: ResultFile) -> Evaluation:
    card = file.rows[0]
    if (benchmark := nested_row(card, "benchmark").text("benchmark_id")) != scheme.id:
        raise card.error(f"this scorecard is for {benchmark or 'no benchmark'}, not {scheme.id}.")
    return totals_of(normalised_values(scheme, nested_row(nested_row(card, "metrics"), "leaderboard")), file.path)
