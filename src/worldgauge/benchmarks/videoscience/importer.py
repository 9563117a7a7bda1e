"""Reads VideoScience's result files: the authors' report for each video, and WorldFoundry's file of all results."""

import re
from collections.abc import Iterator
from functools import partial

from worldgauge.benchmarks.videoscience.metrics import (
    DIMENSIONS,
    METRIC_SET,
    RATED,
    RunRating,
    by_field,
    prompt_samples,
)
from worldgauge.io.documents import nested_row, nested_rows
from worldgauge.io.rows import Row, plain_id
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.importing import normalised_values, raw_values, read_summaries, summary_formats, totals_of
from worldgauge.scoring.provenance import JudgeIdentity
from worldgauge.scoring.result_formats import Format, Found, Once, ResultFile

JUDGE_RESULTS = Format(
    "videoscience_judge_results.json", "videoscience_judge_results", (("results", "evaluated_count"),)
)
REPORT = Format("vid_<id>/run_<k>/report.json", "report", (("rubric", "output_text"),))
FORMATS = [JUDGE_RESULTS, REPORT, *summary_formats(METRIC_SET)]


def read_results(found: Found, model: str | None) -> Iterator[Evaluation]:
    once, evaluation, judges = Once[RunRating](), Evaluation(), set()
    for file in [*found.get(JUDGE_RESULTS, []), *found.get(REPORT, [])]:
        top = file.rows[0]
        judges.add((top.text("provider"), top.text("model")))
        evaluation.imported = dict.fromkeys(RATED, str(file.path)) | evaluation.imported
        evaluation.missing += [_missing_id(item) for item in top.value("missing") or []]
        for rating, row in _ratings(file):
            once.add((rating.id, rating.run), rating, rating.values, row)
    for rating in once.items.values():
        if not rating.values:
            evaluation.fail(rating.id, f"run {rating.run}: it holds no ratings", by_judge=True)
    evaluation.samples = prompt_samples(rating for rating in once.items.values() if rating.values)
    evaluation.details = {"by_field": by_field(evaluation.samples)}
    evaluation.provenance.judge = JudgeIdentity(
        provider=", ".join(sorted({provider for provider, _ in judges})),
        model=", ".join(sorted({name for _, name in judges})),
        answered_by=sorted({name for _, name in judges if name}),
    )
    yield evaluation
    # With nothing evaluated, WorldFoundry still writes metrics, as zeros.
    for file in (file for file in found.get(JUDGE_RESULTS, []) if file.rows[0].number("evaluated_count") != 0):
        yield totals_of(normalised_values(METRIC_SET, nested_row(file.rows[0], "metrics")), file.path)
    yield from read_summaries(METRIC_SET, found, model, partial(raw_values, METRIC_SET))


def _ratings(file: ResultFile) -> Iterator[tuple[RunRating, Row]]:
    top = file.rows[0]
    if top.has("results", "evaluated_count"):
        for row in nested_rows(top, "results"):
            yield RunRating(row.id("video_id"), int(row.number("run") or 1), _values(row), row.text("field")), row
        return
    # A report does not say which video it is about. Only its path does.
    where = str(file.path.absolute())
    names, runs = re.findall(r"vid_([^/]+?)(?:_run_|/)", where), re.findall(r"run_([0-9]+)", where)
    yield RunRating(plain_id(names[-1]) if names else str(file.path), int(runs[-1]) if runs else 1, _values(top)), top


def _values(row: Row) -> dict[str, float]:
    if row.value("rubric"):
        rubric = nested_row(row, "rubric")
        return {d.metric.id: rubric.required_number(d.key, d.metric.id, low=1, high=4) for d in DIMENSIONS}
    values = normalised_values(METRIC_SET, nested_row(row, "metrics"))
    if values and not set(RATED) <= set(values):
        raise row.error("`metrics` lacks some of the five dimensions.")
    return values


def _missing_id(item: object) -> str:
    return plain_id(str(item.get("video_id", item.get("id")) if isinstance(item, dict) else item))
