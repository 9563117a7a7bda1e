"""Reads WorldReasonBench's result files, as the authors' scripts, WorldFoundry or worldgauge wrote them.

Scores are worked out again from the most detailed files that are there. A leaderboard may also give the paper's
percentages, which for a rating S are (S - 1) / 4, and not a scorecard's S / 5.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from worldgauge.benchmarks.worldreasonbench.data import difficulty_of, question_type_of
from worldgauge.benchmarks.worldreasonbench.metrics import METRIC_OF_QUESTION_TYPE, METRIC_SET, METRICS
from worldgauge.benchmarks.worldreasonbench.preferences import (
    PairOutcome,
    PairVerdict,
    VideoRating,
    add_outcomes,
    add_pointwise,
    weighted,
)
from worldgauge.benchmarks.worldreasonbench.qa_scores import (
    BREAKDOWNS,
    FIELD_OF_METRIC,
    ScoredQuestion,
    add_qa,
    grouped,
    video_scores,
)
from worldgauge.io.documents import as_row, nested_row, nested_rows, parse_json
from worldgauge.io.rows import BLANKS, Row
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.importing import (
    METRIC_LIST,
    raw_value,
    raw_values,
    read_summaries,
    stated_values,
    summary_formats,
    totals_of,
)
from worldgauge.scoring.metrics import Metric
from worldgauge.scoring.provenance import JudgeIdentity
from worldgauge.scoring.result_formats import Format, Found, Once, ResultFile, chosen_model

_RATING_COLUMNS = ("video_id", ("parsed_scores", "score_weighted"))
_VERDICT_COLUMNS = (("parsed_verdict", "is_correct"), ("expected_verdict", "is_correct"))
# By metric id: the columns in which a leaderboard may give it in percent.
_PERCENT_COLUMNS = {name: [f"{name}_pct"] for name in METRICS} | {"pointwise_score": ["pointwise_score_pct", "S(v)"]}
_VERDICTS = ("A>B", "B>A", "A=B", "A=B=Good", "A=B=Bad", "REFUSED")
# QA results come first, then ratings, then verdicts on pairs.
FULL = Format("full_results.json", "full_results", ("per_video",))
VIDEOS = Format("video_scores.csv", "video_scores", ("id", "sample_score"))
QUESTIONS = Format("question_scores.csv", "question_scores", ("id", "question_type", "score"))
SUMMARY = Format("summary.json", "summary", ("overall_average_score",))
POINTWISE = Format("pointwise_eval.jsonl", "pointwise_eval", _RATING_COLUMNS)
SV_SCORES = Format("sv_scores.jsonl", "sv_scores", _RATING_COLUMNS, needs_name=True)
INDUCED = Format("pointwise_eval.induced_pairs.jsonl", ".*induced.*", _VERDICT_COLUMNS, needs_name=True)
PAIRWISE = Format("pairwise_eval.jsonl", "pairwise_eval", ("pair_id", *_VERDICT_COLUMNS))
PROTOCOLS = Format("protocol_results.json", "protocol_results", ("protocol", "metrics"))
FORMATS = [
    *(FULL, VIDEOS, QUESTIONS, SUMMARY, POINTWISE, SV_SCORES, INDUCED, PAIRWISE, PROTOCOLS),
    *summary_formats(METRIC_SET, [column for columns in _PERCENT_COLUMNS.values() for column in columns]),
]


def read_results(found: Found, model: str | None) -> Iterator[Evaluation]:
    """The fullest files first, so that a summary beside them adds only what they lack."""
    for kind in (FULL, VIDEOS, QUESTIONS, POINTWISE, SV_SCORES, INDUCED, PAIRWISE):
        if files := found.get(kind):
            evaluation = Evaluation()
            if kind in (FULL, VIDEOS, QUESTIONS):
                _read_qa(kind, files, evaluation)
            elif kind in (POINTWISE, SV_SCORES):
                _read_pointwise(files, model, evaluation)
            else:
                _read_verdicts(files, model, evaluation, are_induced=kind is INDUCED)
            _name_judge(files, evaluation)
            evaluation.imported = dict.fromkeys(sorted(evaluation.metrics), ", ".join(str(file.path) for file in files))
            yield evaluation
    if not {FULL, VIDEOS, QUESTIONS} & found.keys():
        yield from _read_qa_summaries(found.get(SUMMARY, []))
    for file in found.get(PROTOCOLS, []):
        for row in file.rows:
            count = int(row.number("sample_count") or 0) or None
            yield totals_of(raw_values(METRIC_SET, nested_row(row, "metrics")), file.path, count)
    for summary in read_summaries(METRIC_SET, found, model, _leaderboard_values):
        _note_scale(summary, found)
        yield summary


def _name_judge(files: list[ResultFile], evaluation: Evaluation) -> None:
    """The QA script names it in its `config`, and the rating scripts on every line."""
    rows = [row for file in files for row in file.rows]
    rows += [nested_row(row, "config") for row in rows if isinstance(row.value("config"), dict)]
    models = sorted({row.text("judge_model") for row in rows} - {""})
    if models:
        evaluation.provenance.judge = JudgeIdentity(provider="", model=", ".join(models), answered_by=models)


def _read_qa(kind: Format, files: list[ResultFile], evaluation: Evaluation) -> None:
    once = Once[dict[str, Any]]()
    for file in files:
        if kind is QUESTIONS:
            videos = [(rows[0], rows) for rows in grouped(file.rows, lambda row: row.required("id")).values()]
        elif kind is VIDEOS:
            videos = [(row, []) for row in file.rows]
        else:
            videos = [(row, nested_rows(row, "questions")) for row in nested_rows(file.rows[0], "per_video")]
            for row in nested_rows(file.rows[0], "skipped"):
                evaluation.fail(row.text("id"), row.text("reason", "error") or "skipped")
        for row, questions in videos:
            video = {"id": row.required("id")} | {label: row.text(label) for label in BREAKDOWNS}
            scores = _scores_of_video(row, questions, evaluation)
            stated = {field: score for field, score in scores.items() if score is not None}
            once.add((video["category"], row.id("id")), video | scores, stated, row)
    add_qa(evaluation, [video for video in once.items.values() if video["sample_score"] is not None])


def _scores_of_video(row: Row, questions: list[Row], evaluation: Evaluation) -> dict[str, Any]:
    """From its questions if any is scored, and otherwise as the row states them."""
    scored = [_scored_question(q) for q in questions if q.number("score") is not None]
    if len(scored) < len(questions):
        reason = f"{len(questions) - len(scored)} of {len(questions)} questions are unscored"
        evaluation.fail(row.text("id"), reason, by_judge=True)
    if any(q.has("judge_parse_ok") and not q.yes("judge_parse_ok") and q.number("score") == 0 for q in questions):
        evaluation.notes[:] = [Note("Some gradings in the imported file were unreadable, and count as wrong there.")]
    if scored:
        return {field: value for field, value in video_scores(scored).items() if field in FIELD_OF_METRIC.values()}
    if row.number("sample_score") is None:
        evaluation.fail(row.text("id"), "it has no score")
    return {field: row.number(field, low=0, high=1) for field in FIELD_OF_METRIC.values()}


def _scored_question(question: Row) -> ScoredQuestion:
    score = question.count("score")
    if score > 1:
        raise question.error(f"`score` should be 0 or 1, not {score}.")
    return ScoredQuestion(question_type_of(question), difficulty_of(question), score)


def _read_qa_summaries(files: list[ResultFile]) -> Iterator[Evaluation]:
    once = Once[Evaluation]()
    for file in files:
        top, aware = file.rows[0], nested_row(file.rows[0], "process_aware")
        stated = {"qa_accuracy": top.number("overall_average_score", low=0, high=1)}
        for metric in METRIC_OF_QUESTION_TYPE.values():
            stated[metric] = aware.number(FIELD_OF_METRIC[metric], low=0, high=1)
        # The authors' script writes zeros for a run in which nothing was evaluated.
        count = top.number("num_videos_evaluated")
        values = {name: value for name, value in stated.items() if value is not None and count != 0}
        once.add("summary", totals_of(values, file.path, int(count) if count else None), values, top)
    yield from once.items.values()


def _latest_rows(files: list[ResultFile], id_column: str) -> list[Row]:
    """Resumed runs append, so within a file the last row of an id wins."""
    return [row for file in files for row in {_row_id(row, id_column): row for row in file.rows}.values()]


def _row_id(row: Row, column: str) -> str:
    """A file of outcomes alone need not name its pairs."""
    return row.where if row.has("is_correct") and not row.has(column) else row.required(column)


def _read_pointwise(files: list[ResultFile], model: str | None, evaluation: Evaluation) -> None:
    rows = _latest_rows(files, "video_id")
    models = [row.text("model_name") or row.text("video_id").partition("::")[2] for row in rows]
    chosen = chosen_model(models, model, files[0].path)
    once = Once[VideoRating]()
    for row, name in zip(rows, models, strict=True):
        if chosen in (None, name):
            rating = _rating(row, name)
            once.add(rating.video_id, rating, {"score": rating.score_weighted} if rating.score_weighted else {}, row)
    for rating in once.items.values():
        if rating.score_weighted is None:
            evaluation.fail(rating.video_id, "the judge's reply was not parsed", by_judge=True)
    if chosen is None and len(set(models)) > 1:
        evaluation.remark(f"Point-wise scores pool {len(set(models))} generators; name a model to take one.")
    add_pointwise(evaluation, list(once.items.values()))


def _rating(row: Row, model: str) -> VideoRating:
    scores = _three_scores(row)
    return VideoRating(
        video_id=row.text("video_id"),
        task_id=row.text("task_id") or row.text("video_id").partition("::")[0],
        model_name=model,
        category=row.text("category"),
        parsed_scores=scores,
        score_weighted=weighted(scores) if scores else row.number("score_weighted", low=1, high=5),
        human_score=row.number("human_score"),
    )


def _three_scores(row: Row) -> list[float] | None:
    listed = row.value("parsed_scores")
    if listed and isinstance(listed, str):
        listed = parse_json(listed, row.where)
    if not listed:
        return None
    if not isinstance(listed, list) or len(listed) != 3:
        raise row.error("`parsed_scores` should be a list of three numbers.")
    return [as_row({"parsed_scores": x}, row.where).required_number("parsed_scores", low=1, high=5) for x in listed]


def _read_verdicts(files: list[ResultFile], model: str | None, evaluation: Evaluation, are_induced: bool) -> None:
    rows = _latest_rows(files, "pair_id")
    # These describe the judge, so a generator that is in no pair keeps them all.
    own = [row for row in rows if model in row.text("pair_id").split("::")[1:]]
    once = Once[PairOutcome]()
    for row in own or rows:
        outcome, parsed = _outcome(row), _verdict(row, "parsed_verdict")
        stated = {"verdict": float(_VERDICTS.index(parsed))} if parsed else {}
        if outcome.is_correct is None:
            evaluation.fail(outcome.pair_id, "the judge refused" if parsed else "the judge's reply was not parsed")
        else:
            stated["is_correct"] = float(outcome.is_correct)
        once.add(outcome.pair_id, outcome, stated, row)
    add_outcomes(evaluation, list(once.items.values()), are_induced)


def _outcome(row: Row) -> PairOutcome:
    """From the two verdicts. Where one of them is left out, the file's own `is_correct` decides."""
    name, category = _row_id(row, "pair_id"), row.text("category")
    parsed, expected = _verdict(row, "parsed_verdict"), _verdict(row, "expected_verdict")
    if expected == "REFUSED" or (expected is None and not row.has("is_correct")):
        raise row.error("`expected_verdict` is missing, and there is no `is_correct`.")
    if expected and parsed:
        return PairVerdict(name, category, parsed, expected).outcome
    is_unparsed = row.has("parsed_verdict") and parsed in (None, "REFUSED")
    is_blank = row.text("is_correct").casefold() in BLANKS
    is_correct = None if is_unparsed or is_blank else row.yes("is_correct")
    return PairOutcome(name, category, is_correct, expected.startswith("A=B") if expected else None)


def _verdict(row: Row, column: str) -> str | None:
    typed = row.text(column).replace(" ", "").strip("[]").casefold()
    matches = [verdict for verdict in _VERDICTS if verdict.casefold() == typed]
    if not matches and typed not in ("", "none", "null"):
        raise row.error(f"`{column}` should be one of {', '.join(_VERDICTS)}, not {row.text(column)[:40]!r}.")
    return matches[0] if matches else None


def _leaderboard_values(row: Row) -> dict[str, float]:
    """Raw values. A percentage is told by its column's name or its own sign, never by its size."""
    return stated_values(METRIC_SET, partial(_leaderboard_value, row))


def _leaderboard_value(row: Row, metric: Metric) -> float | None:
    column = next((name for name in _PERCENT_COLUMNS[metric.id] if row.text(name)), None)
    if column is None and not row.text(metric.id).endswith("%"):
        return raw_value(row, metric)
    column = column or metric.id
    cell = as_row({column: row.text(column).removesuffix("%")}, row.where)
    if metric.group == "pointwise":
        percent = cell.number(column, low=0, high=100)
        return None if percent is None else metric.low + percent / 100 * (metric.high - metric.low)
    percent = cell.number(column, low=100 * metric.low, high=100 * metric.high)
    return None if percent is None else percent / 100


def _note_scale(summary: Evaluation, found: Found) -> None:
    """In a table of metric ids, a published percentage passes for S / 5."""
    lists = [str(file.path) for file in found.get(METRIC_LIST, []) if not file.rows[0].has("raw_score")]
    source = summary.imported.get("pointwise_score")
    if source in lists:
        rating = summary.totals["pointwise_score"].value
        summary.remark(
            f"pointwise_score in {source} is read as S / 5, so S is {rating:.2f}, and {25 * (rating - 1):.1f}% on the "
            "paper's scale. To enter a percentage from the paper, use a table of Model and pointwise_score_pct."
        )
