"""Turns the judge's records into an evaluation, the per-metric CSVs and the authors' result files.

This is done for each generator's own videos, and once for the videos of the pairs file.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.abilities import ClipJob
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.shards import CheckReport, begin_evaluation, read_generator_clips
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER, ReasonCase, are_published_pairs
from worldgauge.benchmarks.worldreasonbench.metrics import ASPECTS
from worldgauge.benchmarks.worldreasonbench.preferences import (
    VideoRating,
    add_outcomes,
    add_pointwise,
    induced_verdicts,
)
from worldgauge.benchmarks.worldreasonbench.qa_scores import BREAKDOWNS, ScoredQuestion, add_qa, summarise, video_scores
from worldgauge.benchmarks.worldreasonbench.records import PairwiseRecord, PointwiseRecord, QaRecord, RatingRecord
from worldgauge.benchmarks.worldreasonbench.settings import PLAIN_FIELD, PROMPT_FIELDS, PUBLISHED_FIELD, own_settings
from worldgauge.errors import some_of
from worldgauge.io.outputs import write_csv, write_json, write_jsonl
from worldgauge.io.records import as_json, read_record, write_record
from worldgauge.scoring.evaluation import Evaluation, QuestionOutcome
from worldgauge.settings.generators import is_control
from worldgauge.settings.root import Settings

Outputs = Mapping[str, Path]  # by the names that the rules give them; the protocols decide which there are
_PAIR_COLUMNS = ("pair_id", "category", "parsed_verdict", "expected_verdict")
_QUESTION_COLUMNS = (
    *("question_index", "question_type", "difficulty", "question", "predicted_answer", "ground_truth"),
    *("score", "verdict", "judge_reason", "error"),
)


def evaluate(
    protocols: Sequence[str], clips_file: Path, check_file: Path, judge: JudgeFolder, outputs: Outputs
) -> None:
    own = read_generator_clips(clips_file, ReasonCase)
    check = read_record(check_file, CheckReport)
    evaluation = begin_evaluation(check, own)
    if own.generator == PAIRS_OWNER:
        # The number of QA cases says nothing about the pairs.
        evaluation.deviations = [note.text for note in check.deviations if note.kind != "case_count"]
        judge.describe_in(evaluation)
        _evaluate_pairs(protocols, list(own.cases.values()), judge, evaluation, outputs)
    else:
        judge.describe_in(evaluation)
        if not is_control(own.generator):
            _describe_prompt_field([clip.path for clip in own.usable.values()], evaluation)
        if "qa" in protocols:
            _evaluate_qa(judge, evaluation, outputs)
        if "pointwise" in protocols:
            _evaluate_pointwise(judge, evaluation, outputs)
    write_record(outputs["evaluation"], evaluation, indent=None)


def evaluate_clip(settings: Settings, job: ClipJob) -> Evaluation:
    """All of the benchmark's rules, for one clip. Nobody reads the other result files, so they share one name."""
    outputs = defaultdict(lambda: job.folder / "unread", evaluation=job.folder / "evaluation.json")
    evaluate(own_settings(settings).protocols, job.clips, job.check, job.ask_judge([]), outputs)
    return read_record(outputs["evaluation"], Evaluation)


def _describe_prompt_field(paths: list[str], evaluation: Evaluation) -> None:
    """Which prompts the videos were made from. Only their folders tell, which `inputs` names after the field."""
    fields = set()
    for path in paths:
        named = [folder for folder in Path(path).parts if folder in PROMPT_FIELDS]
        fields.add(named[-1] if named else PLAIN_FIELD)
    evaluation.provenance.prompt_field = ", ".join(sorted(fields))
    if fields - {PUBLISHED_FIELD}:
        evaluation.deviations.append(
            f"By their folder, the videos were made from {evaluation.provenance.prompt_field}. Those of the published "
            f"open models were made from {PUBLISHED_FIELD}, and lie in a folder of that name."
        )


def _evaluate_qa(judge: JudgeFolder, evaluation: Evaluation, outputs: Outputs) -> None:
    records = judge.records("qa", QaRecord)
    videos: list[dict[str, Any]] = []  # those with a scored question
    for record in records:
        errors = [question.error for question in record.questions if question.error]
        if errors:
            reason = f"qa: {len(errors)} of {len(record.questions)} questions unscored: {errors[0]}"
            evaluation.fail(record.id, reason, by_judge=True)
        scored = [
            ScoredQuestion(each.question_type, each.difficulty, each.score)
            for each in record.questions
            if each.score is not None
        ]
        if scored:
            videos.append(as_json(record) | video_scores(scored))
    _describe_unreadable(records, evaluation)
    add_qa(evaluation, videos)
    asked = {record.id: record.questions for record in records}
    for sample in evaluation.samples:
        sample.add_questions(
            QuestionOutcome(str(each.question_index), each.question_type, each.difficulty, each.score)
            for each in asked[sample.id]
        )
    evaluation.details["questions"] = {
        "asked": sum(len(record.questions) for record in records),
        "scored": sum(video["num_questions"] for video in videos),
    }
    _write_qa_files(records, videos, evaluation, outputs)


def _describe_unreadable(records: list[QaRecord], evaluation: Evaluation) -> None:
    """The authors' rules give unreadable replies a score, so the coverage does not show them."""
    scored = [question for record in records for question in record.questions if question.score is not None]
    count = sum(not (question.answer_parse_ok and question.judge_parse_ok) for question in scored)
    text = f"{count} of {len(scored)} question(s) had an unreadable answer or grading, scored by the authors' rules."
    if count > len(scored) / 2:
        evaluation.deviations.append(text)
    elif count:
        evaluation.remark(text)


def _write_qa_files(
    records: list[QaRecord], videos: list[dict[str, Any]], evaluation: Evaluation, outputs: Outputs
) -> None:
    scored = {video["id"] for video in videos}
    reasons = dict.fromkeys(evaluation.missing, "video not found") | evaluation.failed
    skipped = [{"id": name, "reason": reason} for name, reason in reasons.items() if name not in scored]
    summary = summarise(videos, len(skipped))
    write_json(outputs["full_results"], {"summary": summary, "per_video": videos, "skipped": skipped})
    write_json(outputs["summary"], summary)
    write_json(outputs["skipped"], skipped)
    questions = [
        {"id": record.id, **question.model_dump(include=set(_QUESTION_COLUMNS))}
        for record in records
        for question in record.questions
    ]
    write_csv(outputs["question_scores"], questions, ["id", *_QUESTION_COLUMNS])
    rows = [{field: value for field, value in video.items() if not isinstance(value, dict | list)} for video in videos]
    write_csv(outputs["video_scores"], rows, ["id"])
    write_csv(outputs["qa"], rows, ["id"])
    for label in BREAKDOWNS:
        write_csv(outputs[f"qa_by_{label}"], evaluation.details[f"by_{label}"], [label])


def _evaluate_pointwise(judge: JudgeFolder, evaluation: Evaluation, outputs: Outputs) -> list[VideoRating]:
    records = judge.records("pointwise", PointwiseRecord)
    _note_failures(evaluation, {record.id: record for record in records}, "pointwise")
    ratings, lines, rows = [], [], []
    for record in records:
        rating = record.rating
        ratings.append(rating)
        lines.append(asdict(rating) | {"reasoning": record.reasoning, "error": record.error})
        rows.append({"id": record.id, "category": record.category, "error": record.error, **record.metric_values()})
    add_pointwise(evaluation, ratings)
    off_scale = [record.id for record in records if not all(1 <= score <= 5 for score in record.parsed_scores or [])]
    if off_scale:
        evaluation.remark(f"Ratings outside 1 to 5 count as they are, by the authors' rules: {some_of(off_scale)}.")
    write_jsonl(outputs["pointwise_eval"], lines)
    write_csv(outputs["pointwise"], rows, ["id", "category", "pointwise_score", *ASPECTS, "error"])
    return ratings


def _evaluate_pairs(
    protocols: Sequence[str], tasks: list[ReasonCase], judge: JudgeFolder, evaluation: Evaluation, outputs: Outputs
) -> None:
    if not are_published_pairs(tasks):
        count = sum(len(task.pairs) for task in tasks)
        evaluation.deviations.append(f"The {count} pair(s) are not the set that the authors published.")
    if "pointwise" in protocols:
        ratings = _evaluate_pointwise(judge, evaluation, outputs)
        _evaluate_induced(tasks, ratings, evaluation, outputs)
    if "pairwise" in protocols:
        _evaluate_pairwise(tasks, judge, evaluation, outputs)


def _evaluate_induced(
    tasks: list[ReasonCase], ratings: list[VideoRating], evaluation: Evaluation, outputs: Outputs
) -> None:
    verdicts = induced_verdicts(tasks, {rating.video_id: rating.score_weighted for rating in ratings})
    add_outcomes(evaluation, [verdict.outcome for verdict in verdicts], are_induced=True)
    write_jsonl(outputs["induced_pairs"], [asdict(each) | {"is_correct": each.is_correct} for each in verdicts])


def _evaluate_pairwise(tasks: list[ReasonCase], judge: JudgeFolder, evaluation: Evaluation, outputs: Outputs) -> None:
    records = {record.pair_id: record for record in judge.records("pairwise", PairwiseRecord)}
    expected = [pair.id for task in tasks for pair in task.pairs]
    evaluation.expected += len(expected)
    evaluation.missing += sorted(set(expected) - set(records))
    _note_failures(evaluation, records, "pairwise")
    verdicts, rows = [], []
    for record in records.values():
        verdict = record.verdict
        verdicts.append(verdict)
        rows.append(asdict(verdict) | {"error": record.error, "is_correct": verdict.is_correct})
    add_outcomes(evaluation, [verdict.outcome for verdict in verdicts], are_induced=False)
    write_jsonl(outputs["pairwise_eval"], rows)
    write_csv(outputs["pairwise"], rows, _PAIR_COLUMNS)


def _note_failures(evaluation: Evaluation, records: Mapping[str, RatingRecord], protocol: str) -> None:
    for name, record in records.items():
        if record.error:
            evaluation.fail(name, f"{protocol}: {record.error}", by_judge=True)
    count = sum("image" in record.judged_without for record in records.values())
    if count:
        evaluation.deviations.append(f"{count} {protocol} item(s) are judged without their input image.")
