"""VideoScience's ratings, as a second judge's or a person's are compared with them."""

from worldgauge.benchmarks.judge_records import JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.videoscience.experiments import Experiment
from worldgauge.benchmarks.videoscience.listing import clip_id
from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
from worldgauge.benchmarks.videoscience.records import RubricRecord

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
