"""What is kept of the judge's rating of one video."""

from typing import Any

from worldgauge.benchmarks.judge_records import JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.videoscience.data import Checklist, Experiment
from worldgauge.benchmarks.videoscience.evidence_table import CvMetrics
from worldgauge.benchmarks.videoscience.listing import clip_id
from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
from worldgauge.benchmarks.views import JudgeComment
from worldgauge.io.records import Record
from worldgauge.judge.query import RequestRecord


class Rubric(Record):
    """A readable reply."""

    rubric: dict[str, int | float] = {}  # by the dimension's key, from 1 to 4
    explanations: Any = None  # as the judge wrote them
    evidence: Any = None


class RubricRecord(Rubric):
    id: str  # of the experiment
    run: int
    path: str
    field: str
    cv_metrics: CvMetrics | None
    checklist: Checklist | None = None
    checklist_remark: str = ""  # each completes "It is judged ..."
    checklist_deviation: str = ""
    error: str = ""
    reply: str = ""
    request: RequestRecord | None = None


def remarks(judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
    record = judge.record("rubric", clip_id, RubricRecord)
    if record is None:
        return []
    if record.error:
        return [JudgeComment("The ratings", record.reply, "unscored", record.error)]
    ratings = "\n".join(f"{dimension.metric.name}: {record.rubric[dimension.key]}" for dimension in DIMENSIONS)
    return [JudgeComment("Ratings from 1 to 4", ratings, "", _flattened(record.explanations))]


def _flattened(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return " ".join(_flattened(inner) for inner in value)
    return str(value)


# MERGED: VideoScience's ratings, as a second judge's or a person's are compared with them.
QUESTIONS = {
    "prompt_consistency": "Does it show the set-up and the steps of the prompt?",
    "expected_phenomenon": "Does it show the expected phenomenon?",
    "dynamism": "Does everything else move as physics requires?",
    "immutability": "Do objects keep their shape and colour unless something changes them?",
    "coherence": "Is it one continuous scene, without flicker or jumps?",
}


def judged_values(judge: JudgeFolder) -> list[JudgedValue]:
    return [
        JudgedValue(
            clip_id(record.id, record.run),
            record.id,
            dimension.key,
            dimension.metric.name,
            (dimension.metric.id,),
            record.rubric[dimension.key],
        )
        for record in judge.records("rubric", RubricRecord)
        if not record.error
        for dimension in DIMENSIONS
    ]


def spot_questions(experiment: Experiment) -> list[SpotQuestion]:
    return [
        SpotQuestion(
            dimension.key,
            QUESTIONS[dimension.key],
            experiment.expected if dimension.key == "expected_phenomenon" else "",
            dimension.metric.id,
        )
        for dimension in DIMENSIONS
    ]
