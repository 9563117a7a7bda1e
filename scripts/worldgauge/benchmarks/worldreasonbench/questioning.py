"""Process-aware QA: the judge answers without the key, and a second, text-only request grades the answer."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Any

from worldgauge.benchmarks.worldreasonbench.cases import Case, Question
from worldgauge.benchmarks.worldreasonbench.records import Grade, QuestionRecord
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Part, Query, Said, Sampling, Step, Steps, Verdict
from worldgauge.judge.replies import final_text, last_object
from worldgauge.judge.values import Unreadable, firm_yes_or_no, rating, yes_or_no
from worldgauge.judge.wrapper import Judge

UNCLEAR = "unclear from the video"
NONSENSE = "Purple elephants."
YES_OR_NO = ("Yes", "No")
PLACEHOLDER = "your answer"  # of the prompt's reply format
VERDICT_SCORES = {"correct": 1, "incorrect": 0}
MARKED_ANSWER = re.compile(
    r"(?:\n[#* ]*(?:final )?answer\W{0,3}:|<answer>|\\boxed\{)\W{0,4}(yes|no)(?:</answer>|[\s.*}$])*\Z", re.IGNORECASE
)
ONE_SENTENCE = re.compile(r"[^.!?\n]{1,200}[.!*\"]*")


def parse_answer(reply: str) -> str:
    answer = last_object(reply, "answer").value["answer"]
    if answer is None or isinstance(answer, dict) or str(answer).strip() in ("", PLACEHOLDER):
        raise Unreadable("its answer is empty")
    return answer.strip() if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def parse_binary(reply: str) -> str:
    """Without any JSON, a reply is plain if it ends in a marked answer, or is one sentence."""
    text = final_text(reply)
    marked = MARKED_ANSWER.search(f"\n{text}"[-100:])
    if "{" in text.replace("\\boxed{", ""):
        answer = parse_answer(reply)
    elif marked:
        answer = marked[1]
    elif ONE_SENTENCE.fullmatch(text):
        answer = text
    else:
        raise Unreadable("it holds no JSON with `answer`")
    return "yes" if firm_yes_or_no(answer) else "no"


def parse_grade(reply: str) -> Grade:
    grade = last_object(reply, "score", or_else="verdict").value
    verdict = str(grade.get("verdict", "")).strip().casefold()
    given = grade.get("score", VERDICT_SCORES.get(verdict))
    score = rating(int(given) if isinstance(given, bool) else given, 0, 1)
    if score not in (0, 1) or score != VERDICT_SCORES.get(verdict, score):
        raise Unreadable(f"a score of {score} does not go with the verdict {verdict!r}")
    reason = str(grade.get("reason") or "")
    return Grade(score=int(score), verdict="correct" if score else "incorrect", reason=reason)


@dataclass
class Examiner:
    settings: WorldReasonBenchSettings
    judge: Judge
    prompts: Prompts

    def examine(self, case: Case, video: Part, question: Question) -> QuestionRecord:
        answered = self.judge.ask(self._answer_query(case, video, question))
        answer = answered.value
        if answered.is_pending:
            answer = answered.text
        elif self._is_forgiven(answered):
            answer = UNCLEAR
        record = QuestionRecord(
            **asdict(question), predicted_answer=answer, raw_answer_text=answered.text, request=answered.request
        )
        if answer is None:
            return record.leave_unscored(f"answer: {answered.reason}")
        if self.settings.qa_mode == "binary":
            expected = "yes" if yes_or_no(question.ground_truth) else "no"
            return record.mark(int(answer == expected), "compared directly")
        graded = self.judge.ask(self._grade_query(question, answer))
        record.raw_judge_text = graded.text
        record.parsed_judge_json = graded.value
        record.grade_request = graded.request
        if graded.value:
            return record.mark(graded.value.score, graded.value.reason)
        if self._is_forgiven(graded):
            return record.mark(0, graded.reason, is_readable=False)
        return record.leave_unscored(f"grading: {graded.reason}")

    def _is_forgiven(self, verdict: Verdict[Any]) -> bool:
        return verdict.is_unreadable and self.settings.unreadable == "reference"

    def _answer_query(self, case: Case, video: Part, question: Question) -> Query[str]:
        """It holds neither the ground truth, nor the criteria, nor any hint."""
        is_binary = self.settings.qa_mode == "binary"
        parts = self.prompts.parts(
            "answer_binary" if is_binary else "answer_open",
            video=[video],
            id=case.id,
            category=case.category,
            sub_category=case.sub_category,
            prompt=case.prompt,
            focus="; ".join(case.focus) or "none given",
            question=question.question,
            question_type=question.question_type,
            difficulty=question.difficulty,
        )
        brief = self.prompts.text("ask_binary" if is_binary else "ask_open", question=question.question)
        step = Step(brief, YES_OR_NO if is_binary else ())
        steps = Steps([video], [step], lambda said: json.dumps({"answer": said[0].text}))
        sampling = Sampling(self.settings.answer_max_tokens, temperature=0)
        system = self.prompts.system_message("answer_system")
        return Query(parts, steps, parse_binary if is_binary else parse_answer, sampling, system=system)

    def _grade_query(self, question: Question, answer: str) -> Query[Grade]:
        slots = {
            "question": question.question,
            "question_type": question.question_type,
            "difficulty": question.difficulty,
            "ground_truth": question.ground_truth,
            "criteria": question.evaluation_criteria,
        }
        steps = [
            Step(self.prompts.text("grade_briefly", answer=given, **slots), YES_OR_NO)
            for given in (answer, question.ground_truth, NONSENSE)
        ]
        parts = self.prompts.parts("grade", answer=answer, **slots)
        sampling = Sampling(self.settings.grade_max_tokens, temperature=0)
        system = self.prompts.system_message("grade_system")
        return Query(parts, Steps([], steps, _calibrated), parse_grade, sampling, system=system)


def _calibrated(said: list[Said]) -> str:
    """A small model says Yes to any answer, so its Yes must be nearer to the key's own than to nonsense's."""
    answer, key, nonsense = (step.probabilities["Yes"] for step in said)
    reason = f"P(Yes) is {answer:.2f}, against {key:.2f} for the key itself and {nonsense:.2f} for nonsense."
    return json.dumps({"score": int(answer >= min(key, (key + nonsense) / 2)), "reason": reason})
