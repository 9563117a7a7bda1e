"""The QA protocol: the judge answers a question on a video without the key, and a second request grades the answer.

The grading request has no video. A yes-or-no answer is not graded, but compared with the key directly.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from worldgauge.benchmarks.worldreasonbench import paper
from worldgauge.benchmarks.worldreasonbench.data import Question, ReasonCase
from worldgauge.benchmarks.worldreasonbench.records import Grade, QuestionRecord
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings
from worldgauge.judge.parsing import Unreadable, final_text, firm_yes_or_no, last_object, rating, yes_or_no
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import (
    Part,
    Query,
    ReplyRules,
    Sampling,
    Step,
    StepAnswer,
    Steps,
    Value,
    Verdict,
    WireFormat,
)

if TYPE_CHECKING:
    from worldgauge.judge.client import Judge

PAPER_REPLY_RULES = ReplyRules(tries=1, reads_cut_off=True, appends_reasoning=True)
_UNCLEAR = "unclear from the video"  # what the authors grade in place of an unreadable answer
_NONSENSE = "Purple elephants."
_YES_OR_NO = ("Yes", "No")
_PLACEHOLDER = "your answer"  # of the prompt's reply format
_VERDICT_SCORES = {"correct": 1, "incorrect": 0}
_MARKED_ANSWER = re.compile(
    r"(?:\n[#* ]*(?:final )?answer\W{0,3}:|<answer>|\\boxed\{)\W{0,4}(yes|no)(?:</answer>|[\s.*}$])*\Z", re.IGNORECASE
)
_ONE_SENTENCE = re.compile(r"[^.!?\n]{1,200}[.!*\"]*")


@dataclass(frozen=True)
class QaRules:
    """Where the paper's QA and the built-in one differ. Each field is named as the setting that overrides it."""

    answer_max_tokens: int
    grade_max_tokens: int
    unreadable: str


PAPER_RULES, _BUILTIN_RULES = QaRules(400, 1000, "reference"), QaRules(8192, 8192, "unscored")


def qa_rules(settings: WorldReasonBenchSettings, is_paper: bool) -> QaRules:
    """The protocol's own, with whichever of them the user has set."""
    usual = PAPER_RULES if is_paper else _BUILTIN_RULES
    return replace(usual, **settings.model_dump(include=set(asdict(usual)), exclude_none=True))


@dataclass
class QuestionAsker:
    """Asks and grades in the authors' wording under the paper's protocol, and otherwise in the templates'."""

    settings: WorldReasonBenchSettings
    judge: "Judge"
    prompts: Prompts

    @property
    def _rules(self) -> QaRules:
        return qa_rules(self.settings, is_paper=bool(self.prompts.authors))

    def ask(self, case: ReasonCase, video: Part, question: Question) -> QuestionRecord:
        answered = self.judge.ask(self._answer_query(case, video, question))
        answer = answered.value
        if answered.is_pending:
            answer = answered.text
        elif self._is_scored_anyway(answered):
            answer = _UNCLEAR
        record = QuestionRecord(
            **asdict(question), predicted_answer=answer, raw_answer_text=answered.text, request=answered.request
        )
        if answered.is_unreadable:
            record.answer_parse_ok = False
        if answer is None:
            return record.unscored(f"answer: {answered.reason}")
        if self.settings.qa_mode == "binary":
            expected = "yes" if yes_or_no(question.ground_truth) else "no"
            return record.with_score(int(answer == expected), "compared directly")
        graded = self.judge.ask(self._grade_query(question, answer))
        record.raw_judge_text = graded.text
        record.parsed_judge_json = graded.value
        record.grade_request = graded.request
        if graded.value:
            return record.with_score(graded.value.score, graded.value.reason)
        if self._is_scored_anyway(graded):
            return record.with_score(0, graded.reason, is_readable=False)
        return record.unscored(f"grading: {graded.reason}")

    def _is_scored_anyway(self, verdict: Verdict[Any]) -> bool:
        """The authors' script gives an unreadable reply a score, where the built-in rule leaves it out."""
        return verdict.is_unreadable and self._rules.unreadable == "reference"

    def _answer_query(self, case: ReasonCase, video: Part, question: Question) -> Query[str]:
        """It holds neither the ground truth, nor the criteria, nor any hint."""
        is_binary = self.settings.qa_mode == "binary"
        name = "answer_binary" if is_binary else "answer_open"
        authors = self.prompts.authors_for(name)
        if authors:
            parts = [video, authors.text(name, paper.case_as_json(case, question))]
            parse = paper.parse_binary if is_binary else paper.parse_answer
        else:
            parts = self.prompts.parts(
                name,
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
            parse = parse_binary if is_binary else parse_answer
        brief = self.prompts.text("ask_binary" if is_binary else "ask_open", question=question.question)
        step = Step(brief, _YES_OR_NO if is_binary else ())
        steps = Steps([video], [step], lambda said: json.dumps({"answer": said[0].text}))
        sampling = Sampling(self._rules.answer_max_tokens, temperature=0)
        system = self.prompts.system_message("answer_system")
        query = Query(parts, steps, parse, sampling, system=system, shared_parts=_shared_parts(parts, case, question))
        return _as_authors(query) if authors else query

    def _grade_query(self, question: Question, answer: str) -> Query[Grade]:
        slots = {
            "question": question.question,
            "question_type": question.question_type,
            "difficulty": question.difficulty,
            "ground_truth": question.ground_truth,
            "criteria": question.evaluation_criteria,
        }
        steps = [
            Step(self.prompts.text("grade_briefly", answer=given, **slots), _YES_OR_NO)
            for given in (answer, question.ground_truth, _NONSENSE)
        ]
        authors = self.prompts.authors_for("grade")
        if authors:
            kind, rule = question.question_type, authors.text(f"grade_{question.question_type}")
            key = question.ground_truth, question.evaluation_criteria, question.difficulty
            parts: list[Part] = [authors.text("grade", kind, rule, question.question, answer, *key)]
        else:
            parts = self.prompts.parts("grade", answer=answer, **slots)
        parse = _parse_grade_as_authors if authors else parse_grade
        sampling = Sampling(self._rules.grade_max_tokens, temperature=0)
        system = self.prompts.system_message("grade_system")
        query = Query(parts, Steps([], steps, _calibrated), parse, sampling, system=system)
        return _as_authors(query) if authors else query


def parse_answer(reply: str) -> str:
    answer = last_object(reply, "answer").value["answer"]
    if answer is None or isinstance(answer, dict) or str(answer).strip() in ("", _PLACEHOLDER):
        raise Unreadable("its answer is empty")
    return answer.strip() if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def parse_binary(reply: str) -> str:
    """Without any JSON, a reply is plain if it ends in a marked answer, or is one sentence."""
    text = final_text(reply)
    marked = _MARKED_ANSWER.search(f"\n{text}"[-100:])
    if "{" in text.replace("\\boxed{", ""):
        answer = parse_answer(reply)
    elif marked:
        answer = marked[1]
    elif _ONE_SENTENCE.fullmatch(text):
        answer = text
    else:
        raise Unreadable("it holds no JSON with `answer`")
    return "yes" if firm_yes_or_no(answer) else "no"


def parse_grade(reply: str) -> Grade:
    grade = last_object(reply, "score", or_else="verdict").value
    verdict = str(grade.get("verdict", "")).strip().casefold()
    given = grade.get("score", _VERDICT_SCORES.get(verdict))
    score = rating(int(given) if isinstance(given, bool) else given, 0, 1)
    if score not in (0, 1) or score != _VERDICT_SCORES.get(verdict, score):
        raise Unreadable(f"a score of {score} does not go with the verdict {verdict!r}")
    return _grade(int(score), str(grade.get("reason") or ""))


def _shared_parts(parts: Sequence[Part], case: ReasonCase, question: Question) -> int:
    """All up to the video, unless a template of the user's puts the question before it."""
    for count, part in enumerate(parts, start=1):
        if not isinstance(part, str):
            return count if len(case.questions) > 1 else 0
        if question.question in part:
            break
    return 0


def _grade(score: int, reason: str) -> Grade:
    return Grade(score=score, verdict="correct" if score else "incorrect", reason=reason)


def _parse_grade_as_authors(reply: str) -> Grade:
    return _grade(*paper.parse_grade(reply))


def _as_authors(query: Query[Value]) -> Query[Value]:
    return replace(query, wire_format=WireFormat(text_as_parts=True), reply_rules=PAPER_REPLY_RULES)


def _calibrated(said: list[StepAnswer]) -> str:
    """A small model says Yes to any answer, so its Yes must be nearer to the key's own than to nonsense's."""
    answer, key, nonsense = (step.probabilities["Yes"] for step in said)
    reason = f"P(Yes) is {answer:.2f}, against {key:.2f} for the key itself and {nonsense:.2f} for nonsense."
    return json.dumps({"score": int(answer >= min(key, (key + nonsense) / 2)), "reason": reason})
