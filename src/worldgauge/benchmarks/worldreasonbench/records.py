"""What is kept of the judge's answers and ratings. The records' keys are those of the authors' result files."""

from typing import Literal

from worldgauge.benchmarks.worldreasonbench.data import Question
from worldgauge.benchmarks.worldreasonbench.metrics import ASPECTS
from worldgauge.benchmarks.worldreasonbench.preferences import PairVerdict, VideoRating, weighted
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

    # A field that was never set is left out of the result files, so these two set every field of the outcome.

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
    judged_without: list[str]  # ["image"] if the input image was not found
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

    @property
    def rating(self) -> VideoRating:
        scores = self.parsed_scores
        total = weighted(scores) if scores else None
        return VideoRating(self.video_id, self.task_id, self.model_name, self.category, scores, total, self.human_score)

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

    @property
    def verdict(self) -> PairVerdict:
        return PairVerdict(self.pair_id, self.category, self.parsed_verdict, self.expected_verdict)
