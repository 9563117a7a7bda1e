"""VQA: the judge gets one request per clip, holding the video and all of its questions."""

import json
from collections.abc import Iterator
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder
from worldgauge.benchmarks.memobench.data import DIMENSIONS, Case, Question, QuestionBank
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.views import JudgeComment
from worldgauge.io.records import Record
from worldgauge.io.rows import column_key, plain_id
from worldgauge.judge.attachments import frame_cap, show
from worldgauge.judge.parsing import Unreadable, firm_yes_or_no, last_list, strict_json
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import PaperJudge
from worldgauge.judge.query import Part, Query, Reading, RequestRecord, Said, Sampling, Step, Steps
from worldgauge.media.clip import ProbedClip

if TYPE_CHECKING:
    from worldgauge.judge.client import Judge

PAPER_JUDGE = PaperJudge("gemini-3.1-pro-preview")
PAPER_READING = Reading(tries=1, reads_cut_off=True)
BUILTIN_SAMPLING, PAPER_SAMPLING = Sampling(16_384), Sampling(max_tokens=0)


class Answer(Record):
    """Its keys are the reference's."""

    id: str = Field(alias="ID")
    question: str = Field(alias="Question")
    dimension: str = Field(alias="Dimension")
    polarity: str = Field(alias="Dimension Polarity")
    answer: str = Field(alias="Answer")  # Yes or No; the authors' rules let any other through, as a failure
    reasoning: str = Field(alias="Reasoning")

    @property
    def has_passed(self) -> bool:
        return self.answer == ("Yes" if self.polarity == "Positive" else "No")


class VqaRecord(Record):
    id: str
    scene: str
    video_id: str
    answers: list[Answer] | None
    error: str
    reply: str
    request: RequestRecord


def assignments(own: GeneratorClips[Case], judge: "Judge", prompts: Prompts) -> Iterator[Assignment]:
    for name, clip in own.usable.items():
        bank = own.case(name).bank
        if bank:
            yield Assignment("vqa", name, [partial(_ask, judge, prompts, name, clip, bank)])


def _ask(judge: "Judge", prompts: Prompts, name: str, clip: ProbedClip, bank: QuestionBank) -> VqaRecord:
    shown = [_as_shown(question) for question in bank.questions]

    def compose(answers: list[Said]) -> str:
        pairs = zip(shown, answers, strict=True)
        return json.dumps([{"ID": question["ID"], "Answer": answer.text} for question, answer in pairs])

    video = [show(judge.settings, clip, frame_cap(judge.settings), judge.settings.fps)]
    authors = prompts.authors_for("vqa")
    if authors:
        parts: list[Part] = [*video, authors.text("vqa", bank.as_written)]
        parse = partial(parse_as_authors, bank=bank)
    else:
        listed = "\n".join(json.dumps(question, ensure_ascii=False) for question in shown)
        parts = prompts.parts("vqa", video=video, questions=listed)
        parse = partial(parse_answers, questions=bank.questions)
    sampling = PAPER_SAMPLING if prompts.authors else BUILTIN_SAMPLING
    reading = PAPER_READING if authors else Reading()
    steps = [Step(prompts.text("yes_or_no", question=question.text), ("Yes", "No")) for question in bank.questions]
    verdict = judge.ask(Query(parts, Steps(video, steps, compose), parse, sampling, reading=reading))
    return VqaRecord(
        id=name,
        scene=bank.scene,
        video_id=bank.video_id,
        answers=verdict.value,
        error=verdict.reason,
        reply=verdict.text,
        request=verdict.request,
    )


def _as_shown(question: Question) -> dict[str, str | int]:
    """These keys, in this order, are part of the request, and so of the key of a stored answer."""
    return {
        "ID": int(question.id) if question.id.isdecimal() else question.id,
        "Question": question.text,
        "Dimension": question.dimension,
        "Dimension Polarity": question.polarity,
    }


def parse_answers(reply: str, questions: list[Question]) -> list[Answer]:
    """The bank's questions with their answers. Dimension and polarity are the bank's, whatever the reply says."""
    entries = last_list(reply, "ID", "Answer")
    answers = []
    for question in questions:
        own = [entry for entry in entries if plain_id(str(entry["id"])) == question.id]
        said_yes = {firm_yes_or_no(entry.get("answer")) for entry in own}
        if len(said_yes) != 1:
            raise Unreadable(f"question {question.id} has {'conflicting answers' if own else 'no answer'}")
        answers.append(
            Answer(
                id=question.id,
                question=question.text,
                dimension=question.dimension,
                polarity=question.polarity,
                answer="Yes" if said_yes.pop() else "No",
                reasoning=str(own[-1].get("reasoning") or ""),
            )
        )
    return answers


def parse_as_authors(reply: str, bank: QuestionBank) -> list[Answer]:
    """Every entry of the reply counts, in the dimension that it names, and a question that it leaves out does not.

    An ID must be spelt as in the bank, so 1 is not "1". Any other is taken for a Positive question's.
    """
    written_ids = [next(row[key] for key in row if column_key(key) == "id") for row in json.loads(bank.as_written)]
    answers = []
    for entry in _listed_entries(reply):
        known = [question for name, question in zip(written_ids, bank.questions, strict=True) if name == entry["ID"]]
        answers.append(
            Answer(
                id=str(entry["ID"]),
                question=known[0].text if known else str(entry.get("Question", "")),
                dimension=entry["Dimension"],
                polarity=known[0].polarity if known else "Positive",
                answer=entry.get("Answer", "").strip().capitalize(),
                reasoning=str(entry.get("Reasoning") or ""),
            )
        )
    if not pass_rates(answers):
        raise Unreadable("it names none of the four dimensions")
    return answers


def _listed_entries(reply: str) -> list[dict[str, Any]]:
    """The reply is a JSON list, bare or between its first and last code fence."""
    _, fence, after = reply.partition("```")
    entries = strict_json(after.partition("\n")[2].rpartition("```")[0] if fence else reply)
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Unreadable("it is not a JSON list of answers")
    for entry in entries:
        texts = [entry.get("Dimension"), entry.get("Answer", "")]
        if "ID" not in entry or not all(isinstance(text, str) for text in texts):
            raise Unreadable("an answer lacks its `ID`, or its `Dimension` or `Answer` is not text")
    return entries


def pass_rates(answers: list[Answer]) -> dict[str, float]:
    """Per dimension that has a question."""
    rates = {}
    for dimension in DIMENSIONS:
        passes = [answer.has_passed for answer in answers if answer.dimension == dimension]
        if passes:
            rates[dimension] = round(fmean(passes), 4)
    return rates


def judged_values(judge: JudgeFolder) -> list[JudgedValue]:
    return [
        JudgedValue(
            record.id,
            record.id,
            each.id,
            each.question,
            (DIMENSIONS[each.dimension],),
            100 * each.has_passed,
            each.answer,
        )
        for record in judge.records("vqa", VqaRecord)
        for each in record.answers or []
        if each.dimension in DIMENSIONS
    ]


def remarks(judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
    record = judge.record("vqa", clip_id, VqaRecord)
    if record is None:
        return []
    if record.answers is None:
        return [JudgeComment("All of its questions", record.reply, "unscored", record.error)]
    found = []
    for each in record.answers:
        key = "Yes" if each.polarity == "Positive" else "No"
        outcome: Literal["right", "wrong"] = "right" if each.has_passed else "wrong"
        found.append(JudgeComment(each.question, each.answer, outcome, each.reasoning, key, each.dimension))
    return found
