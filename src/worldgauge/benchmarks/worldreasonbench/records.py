"""What is kept of the judge's answers and ratings, and how the report and the checks of the judge read it.

The records' keys are those of the authors' result files.
"""

from typing import Literal

from worldgauge.benchmarks.judge_records import JudgedValue, JudgeFolder
from worldgauge.benchmarks.views import JudgeComment
from worldgauge.benchmarks.worldreasonbench.data import Question
from worldgauge.benchmarks.worldreasonbench.metrics import ASPECTS, METRIC_OF_QUESTION_TYPE, METRICS
from worldgauge.benchmarks.worldreasonbench.preferences import weighted
from worldgauge.io.records import Record
from worldgauge.judge.query import RequestRecord


class Grade(Record):
    score: int
    verdict: Literal["correct", "incorrect"]
    reason: str


class QuestionRecord(Record, Question):
    """One question, with the judge's answer and its grading."""

    predicted_answer: str | None
    raw_answer_text: str
    request: RequestRecord
    answer_parse_ok: bool = True
    raw_judge_text: str = ""
    parsed_judge_json: Grade | None = None
    grade_request: RequestRecord | None = None
    score: int | None = None  # None if it is unscored
    verdict: Literal["correct", "incorrect", "unscored"] = "unscored"
    judge_reason: str = ""
    judge_parse_ok: bool = False
    error: str = ""

    def with_score(self, score: int, reason: str, is_readable: bool = True) -> "QuestionRecord":
        verdict = "correct" if score else "incorrect"
        outcome = {"score": score, "verdict": verdict, "judge_reason": reason, "judge_parse_ok": is_readable}
        return self.model_copy(update=outcome | {"error": ""})

    def unscored(self, error: str) -> "QuestionRecord":
        outcome = {"score": None, "verdict": "unscored", "judge_reason": "", "judge_parse_ok": False}
        return self.model_copy(update=outcome | {"error": error})


class QaRecord(Record):
    """One video, with all of its questions."""

    id: str
    video_path: str
    category: str
    sub_category: str
    sub_category_v2: str
    overall_evaluation_focus: list[str]
    questions: list[QuestionRecord]


class RatingRecord(Record):
    """What a point-wise and a pair-wise record have in common."""

    task_id: str
    category: str
    judged_without: list[str]  # "image" or "prompt"
    error: str
    reply: str
    request: RequestRecord


class PointwiseRecord(RatingRecord):
    id: str
    video_id: str
    model_name: str
    human_score: float | None = None
    parsed_scores: list[int | float] | None
    reasoning: str | None

    def metric_values(self) -> dict[str, float]:
        """The three ratings and their weighted sum, by metric id. Empty if the video is unscored."""
        if not self.parsed_scores:
            return {}
        ratings: dict[str, float] = dict(zip(ASPECTS, self.parsed_scores, strict=True))
        return ratings | {"pointwise_score": round(weighted(self.parsed_scores), 4)}


class PairwiseRecord(RatingRecord):
    pair_id: str
    expected_verdict: str
    parsed_verdict: str | None


def judged_values(judge: JudgeFolder) -> list[JudgedValue]:
    values = []
    for video in judge.records("qa", QaRecord):
        for asked in video.questions:
            if asked.score is not None:
                metrics = ("qa_accuracy", METRIC_OF_QUESTION_TYPE[asked.question_type])
                said = asked.predicted_answer or ""
                values.append(JudgedValue(video.id, video.id, asked.id, asked.question, metrics, asked.score, said))
    for rated in judge.records("pointwise", PointwiseRecord):
        for metric, score in rated.metric_values().items():
            values.append(JudgedValue(rated.id, rated.id, metric, METRICS[metric].name, (metric,), score))
    return values


def judge_comments(judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
    found = []
    rated = judge.record("pointwise", clip_id, PointwiseRecord)
    if rated and rated.parsed_scores:
        scores = "Reasoning: {}\nContent: {}\nLooks: {}".format(*rated.parsed_scores)
        found.append(JudgeComment("Ratings from 1 to 5", scores, "", rated.reasoning or ""))
    elif rated:
        found.append(JudgeComment("The point-wise rating", rated.reply, "unscored", rated.error))
    video = judge.record("qa", clip_id, QaRecord)
    if video:
        found += [_question_comment(question) for question in video.questions]
    return found


def _question_comment(asked: QuestionRecord) -> JudgeComment:
    outcome: Literal["right", "wrong", "unscored"] = "unscored"
    if asked.score is not None:
        outcome = "right" if asked.score else "wrong"
    answer, reasoning = asked.predicted_answer or "", asked.error or asked.judge_reason
    return JudgeComment(
        asked.question, answer, outcome, reasoning, asked.ground_truth, asked.question_type, asked.difficulty
    )
