"""WorldReasonBench's verdicts, as a second judge's or a person's are compared with them."""

from collections.abc import Iterator

from worldgauge.benchmarks.judge_records import JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.worldreasonbench.cases import QUESTION_TYPES, Case
from worldgauge.benchmarks.worldreasonbench.metrics import ASPECTS, METRICS, SHARES
from worldgauge.benchmarks.worldreasonbench.preferences import weighted
from worldgauge.benchmarks.worldreasonbench.records import PointwiseRecord, QaRecord

METRIC_OF_TYPE = dict(zip(QUESTION_TYPES, SHARES, strict=True))


def judged_values(judge: JudgeFolder) -> Iterator[JudgedValue]:
    for examined in judge.records("qa", QaRecord):
        for asked in examined.questions:
            if asked.score is None:
                continue
            metrics = ["qa_accuracy"]
            if asked.question_type in METRIC_OF_TYPE:
                metrics.append(METRIC_OF_TYPE[asked.question_type])
            question, said = f"q{asked.question_index}", asked.predicted_answer or ""
            yield JudgedValue(examined.id, examined.id, question, asked.question, tuple(metrics), asked.score, said)
    for rated in judge.records("pointwise", PointwiseRecord):
        if rated.parsed_scores:
            scores = dict(zip(ASPECTS, rated.parsed_scores, strict=True))
            scores["pointwise_score"] = round(weighted(rated.parsed_scores), 4)
            for metric, score in scores.items():
                yield JudgedValue(rated.id, rated.id, metric, METRICS[metric].name, (metric,), score)


def spot_questions(case: Case) -> list[SpotQuestion]:
    return [
        SpotQuestion(f"q{each.question_index}", each.question, each.ground_truth, "qa_accuracy")
        for each in case.questions
    ]
