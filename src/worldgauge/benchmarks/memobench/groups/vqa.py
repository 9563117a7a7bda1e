"""VQA: the share of a clip's questions that the judge's answers pass, in each of four dimensions.

The answers come from `judge.py`, so this group has no extractor.
"""

import json
from pathlib import Path
from statistics import fmean

from pydantic import Field

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.memobench.data import DIMENSIONS
from worldgauge.benchmarks.memobench.group import Group, Rows, in_both_presets, percent_metric
from worldgauge.io.outputs import write_csv
from worldgauge.io.records import Record, as_json
from worldgauge.judge.query import RequestRecord
from worldgauge.scoring.evaluation import Evaluation, QuestionOutcome


class VqaAnswer(Record):
    """Its keys are the reference's."""

    id: str = Field(alias="ID")
    question: str = Field(alias="Question")
    dimension: str = Field(alias="Dimension")
    polarity: str = Field(alias="Dimension Polarity")
    answer: str = Field(alias="Answer")  # Yes or No; the authors' rules let any other through, as a failure
    reasoning: str = Field(alias="Reasoning")

    @property
    def key(self) -> str:
        """The answer that passes."""
        return "Yes" if self.polarity == "Positive" else "No"

    @property
    def has_passed(self) -> bool:
        return self.answer == self.key


class VqaRecord(Record):
    """What the judge said about one clip."""

    id: str
    scene: str
    video_id: str
    answers: list[VqaAnswer] | None
    error: str
    reply: str
    request: RequestRecord


def pass_rates(answers: list[VqaAnswer]) -> dict[str, float]:
    """Per dimension that has a question."""
    rates = {}
    for dimension in DIMENSIONS:
        passes = [answer.has_passed for answer in answers if answer.dimension == dimension]
        if passes:
            rates[dimension] = round(fmean(passes), 4)
    return rates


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
    """Gives each sample the outcomes of its single questions."""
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
