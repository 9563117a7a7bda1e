"""From the judge's records to an evaluation, the per-metric CSVs and the official result files."""

from typing import Any

from worldgauge.benchmarks.judged import Record, note_judge, read_judged
from worldgauge.benchmarks.shards import Shard, begin_evaluation
from worldgauge.benchmarks.worldreasonbench.diagnostics import video_scores
from worldgauge.benchmarks.worldreasonbench.metrics import ASPECTS
from worldgauge.benchmarks.worldreasonbench.pairs import Pair
from worldgauge.benchmarks.worldreasonbench.preferences import (
    add_pointwise,
    add_verdicts,
    induced_verdict,
    is_correct,
    weighted,
)
from worldgauge.benchmarks.worldreasonbench.qa_summary import BREAKDOWNS, add_qa, summarise
from worldgauge.layout import Layout
from worldgauge.outputs import write_csv, write_json, write_jsonl
from worldgauge.scoring.evaluation import Evaluation

POINTWISE_FIELDS = ("video_id", "task_id", "model_name", "category", "parsed_scores", "human_score", "reasoning")
PAIR_FIELDS = ("pair_id", "category", "parsed_verdict", "expected_verdict")
QUESTION_COLUMNS = (
    *("question_index", "question_type", "difficulty", "question", "predicted_answer", "ground_truth"),
    *("score", "verdict", "judge_reason", "error"),
)


def evaluate_own_videos(layout: Layout, shard: Shard, generator: str, protocols: list[Any]) -> Evaluation:
    evaluation = begin_evaluation(layout, shard, generator)
    note_judge(layout, generator, evaluation)
    if "qa" in protocols:
        _qa(layout, generator, evaluation)
    if "pointwise" in protocols:
        _pointwise(layout, generator, evaluation)
    return evaluation


def evaluate_pair_videos(layout: Layout, shard: Shard, owner: str, protocols: list[Any]) -> Evaluation:
    evaluation = begin_evaluation(layout, shard, owner)
    note_judge(layout, owner, evaluation)
    evaluation.deviations = [sentence for sentence in evaluation.deviations if "case(s) are expected" not in sentence]
    pairs = [(Pair(**pair), case["category"]) for case in shard.cases.values() for pair in case["pairs"]]
    if "pointwise" in protocols:
        scores = {row["video_id"]: row["score_weighted"] for row in _pointwise(layout, owner, evaluation)}
        induced = []
        for pair, category in pairs:
            first, second = map(scores.get, pair.video_ids)
            verdict = None if first is None or second is None else induced_verdict(first, second)
            induced.append(dict(zip(PAIR_FIELDS, (pair.id, category, verdict, pair.expected_verdict), strict=True)))
        add_verdicts(evaluation, induced, are_induced=True)
        write_jsonl(layout.generator(owner) / "pointwise_eval.induced_pairs.jsonl", _marked(induced))
    if "pairwise" in protocols:
        records = list(read_judged(layout, owner, "pairwise"))
        evaluation.expected += len(pairs)
        evaluation.missing += sorted({pair.id for pair, _ in pairs} - {record["pair_id"] for record in records})
        _note_failures(evaluation, records, "pair_id", "pairwise")
        rows = _marked([{field: record[field] for field in (*PAIR_FIELDS, "error")} for record in records])
        add_verdicts(evaluation, rows, are_induced=False)
        write_jsonl(layout.generator(owner) / "pairwise_eval.jsonl", rows)
        write_csv(layout.metrics(owner, "pairwise"), rows, PAIR_FIELDS)
    return evaluation


def _qa(layout: Layout, generator: str, evaluation: Evaluation) -> None:
    folder, records = layout.generator(generator), list(read_judged(layout, generator, "qa"))
    for record in records:
        if errors := [question["error"] for question in record["questions"] if question["error"]]:
            evaluation.fail(
                record["id"], f"qa: {len(errors)} of {len(record['questions'])} questions unscored: {errors[0]}"
            )
    videos = [r | video_scores(r["questions"]) for r in records if any(q["score"] is not None for q in r["questions"])]
    reasons, scored = (
        dict.fromkeys(evaluation.missing, "video not found") | evaluation.failed,
        {v["id"] for v in videos},
    )
    skipped = [{"id": name, "reason": reason} for name, reason in reasons.items() if name not in scored]
    summary = summarise(videos, len(skipped))
    add_qa(evaluation, videos)
    questions = [{"id": r["id"], **{c: q[c] for c in QUESTION_COLUMNS}} for r in records for q in r["questions"]]
    evaluation.details["questions"] = {"asked": len(questions), "scored": summary["num_questions_evaluated"]}
    write_json(folder / "full_results.json", {"summary": summary, "per_video": videos, "skipped": skipped})
    write_json(folder / "summary.json", summary)
    write_json(folder / "skipped.json", skipped)
    write_csv(folder / "question_scores.csv", questions, ["id", *QUESTION_COLUMNS])
    rows = [{field: value for field, value in video.items() if not isinstance(value, dict | list)} for video in videos]
    for path in (folder / "video_scores.csv", layout.metrics(generator, "qa")):
        write_csv(path, rows, ["id"])
    for label in BREAKDOWNS:
        write_csv(layout.metrics(generator, f"qa_by_{label}"), evaluation.details[f"by_{label}"], [label])


def _pointwise(layout: Layout, generator: str, evaluation: Evaluation) -> list[Record]:
    records = list(read_judged(layout, generator, "pointwise"))
    _note_failures(evaluation, records, "id", "pointwise")
    rows: list[Record] = [
        {field: record.get(field) for field in (*POINTWISE_FIELDS, "error")}
        | {"score_weighted": record["parsed_scores"] and weighted(record["parsed_scores"])}
        for record in records
    ]
    add_pointwise(evaluation, rows)
    write_jsonl(layout.generator(generator) / "pointwise_eval.jsonl", rows)
    table = [
        {"id": record["id"], "category": row["category"], "error": row["error"]}
        | {"pointwise_score": row["score_weighted"] and round(row["score_weighted"], 4)}
        | dict(zip(ASPECTS, row["parsed_scores"] or (), strict=False))
        for record, row in zip(records, rows, strict=True)
    ]
    write_csv(layout.metrics(generator, "pointwise"), table, ["id", "category", "pointwise_score", *ASPECTS, "error"])
    return rows


def _note_failures(evaluation: Evaluation, records: list[Record], id_field: str, protocol: str) -> None:
    for record in records:
        if record["error"]:
            evaluation.fail(record[id_field], f"{protocol}: {record['error']}")
    for lacking in ("image", "prompt"):
        if count := sum(lacking in record["judged_without"] for record in records):
            evaluation.deviations.append(f"{count} {protocol} item(s) are judged without their input {lacking}.")


def _marked(rows: list[Record]) -> list[Record]:
    return [row | {"is_correct": is_correct(row)} for row in rows]
