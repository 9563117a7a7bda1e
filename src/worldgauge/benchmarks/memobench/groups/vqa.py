"""VQA: the share of a clip's questions that the judge's answers pass, in each of four dimensions."""

import json
from pathlib import Path

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.memobench.data import DIMENSIONS
from worldgauge.benchmarks.memobench.group import Group, Rows, in_both_presets, percent_metric
from worldgauge.benchmarks.memobench.judge import VqaRecord, pass_rates
from worldgauge.io.outputs import write_csv
from worldgauge.io.records import as_json
from worldgauge.scoring.evaluation import Evaluation, QuestionOutcome


def write_vqa_tables(judge: JudgeFolder, table: Path, folder: Path) -> None:
    """The group's CSV, and a folder of the reference's files."""
    rows, overall = [], []
    for record in judge.records("vqa", VqaRecord):
        rates = pass_rates(record.answers or [])
        rows.append({"id": record.id, "error": record.error, **rates})
        if record.answers:
            names = {"scene": record.scene, "video_id": record.video_id}
            overall.append({**names, **rates})
            answers = json.dumps([as_json(answer) for answer in record.answers])
            cells = {"folder": record.id, "Evaluation": answers, "score": json.dumps(rates)}
            write_csv(folder / f"{record.scene}-{record.video_id}.csv", [names | cells])
    write_csv(folder / "overall.csv", overall, ["scene", "video_id", *DIMENSIONS])
    write_csv(table, rows, ["id", "error", *DIMENSIONS])


def add_questions(judge: JudgeFolder, evaluation: Evaluation) -> None:
    samples = {sample.id: sample for sample in evaluation.samples}
    for record in judge.records("vqa", VqaRecord):
        if record.answers:
            outcomes = [QuestionOutcome(each.id, each.dimension, "", int(each.has_passed)) for each in record.answers]
            samples[record.id].add_questions(outcomes)


def review(rows: Rows, evaluation: Evaluation) -> None:
    if not rows:
        evaluation.unavailable |= dict.fromkeys(DIMENSIONS.values(), "no usable clip has a question bank")


GROUP = Group(
    "vqa",
    [
        percent_metric("instruction_following", "Instruction following", "vqa", "InstructionFollowing", "VQA-IF"),
        percent_metric("object_background", "Object and background", "vqa", "ObjectBackground", "VQA-OB"),
        percent_metric("continuity_of_memory", "Continuity of memory", "vqa", "ContinuityOfMemory", "VQA-CM"),
        percent_metric("physics_adherence", "Physics adherence", "vqa", "PhysicsAdherence", "VQA-PA"),
    ],
    in_both_presets(),
    formula=None,
    in_eval_file=False,
    review=review,
)
