"""Asks the judge MemoBench's yes-or-no questions, and reads its replies.

It gets one request per clip, which holds the video and all of the clip's questions. Under the paper's protocol, the
wording is the authors' and a reply is read as their script reads it. The memory score's requests are in
`memory_judge.py`.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from worldgauge.benchmarks.abilities import Judging, SpotCheck
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.memobench import memory_judge, memory_trial
from worldgauge.benchmarks.memobench.data import DIMENSIONS, MemoCase, QuestionBank, VqaQuestion, as_shown
from worldgauge.benchmarks.memobench.groups import judged_memory
from worldgauge.benchmarks.memobench.groups.vqa import VqaAnswer, VqaRecord, pass_rates
from worldgauge.benchmarks.memobench.settings import PROMPTS, Selection, own_settings
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.views import JudgeComment
from worldgauge.io.rows import column_key, plain_id
from worldgauge.judge.attachments import clip_part, frame_cap
from worldgauge.judge.parsing import Unreadable, firm_yes_or_no, last_list, strict_json
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import PaperJudge, authors_wording, judge_deviations
from worldgauge.judge.query import Part, Query, ReplyRules, Sampling, Step, StepAnswer, Steps
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.judge.client import Judge

PAPER_JUDGE = PaperJudge("gemini-3.1-pro-preview")
PAPER_REPLY_RULES = ReplyRules(tries=1, reads_cut_off=True)
BUILTIN_SAMPLING, PAPER_SAMPLING = Sampling(16_384), Sampling(max_tokens=0)


class MemoBenchJudging(Judging[MemoCase]):
    def is_enabled(self, settings: Settings) -> bool:
        return any(group.is_judged for group in Selection(settings).groups.values())

    def feature_names(self, settings: Settings) -> list[str]:
        selection = Selection(settings)
        return selection.backbones_of(judged_memory.NAME) if judged_memory.NAME in selection.groups else []

    def prompts(self, settings: Settings) -> Prompts:
        return Prompts(PROMPTS, own_settings(settings).prompts, authors_wording(settings, "memobench"))

    def assignments(
        self, settings: Settings, own: GeneratorClips[MemoCase], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterator[Assignment]:
        if judged_memory.NAME in Selection(settings).groups:
            yield from memory_judge.MemoryJudge(settings, own, judge, feature_files).assignments()
        prompts = self.prompts(settings)
        for name, clip in own.usable.items():
            bank = own.case(name).bank
            if bank:
                yield Assignment("vqa", name, [partial(ask_bank, judge, prompts, name, clip, bank)])

    def other_items(self, case: MemoCase) -> list[str]:
        return [memory_trial.ITEM]

    def deviations(self, settings: Settings, model: str) -> Iterable[str]:
        return judge_deviations(settings, "memobench", model, PAPER_JUDGE, {PAPER_REPLY_RULES.tries})

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        values = []
        for record in judge.records("vqa", VqaRecord):
            for each in record.answers or []:
                if each.dimension in DIMENSIONS:
                    metrics, score = (DIMENSIONS[each.dimension],), 100 * each.has_passed
                    values.append(
                        JudgedValue(record.id, record.id, each.id, each.question, metrics, score, each.answer)
                    )
        for remembered in judge.records(judged_memory.CLIPS, judged_memory.MemoryRecord):
            values += memory_judge.judged_values(remembered)
        return values

    def comments(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        record = judge.record("vqa", clip_id, VqaRecord)
        remembered = judge.record(judged_memory.CLIPS, clip_id, judged_memory.MemoryRecord)
        return (_comments(record) if record else []) + (memory_judge.comments(remembered) if remembered else [])


class MemoBenchSpotCheck(SpotCheck[MemoCase]):
    """People answer the bank's questions as the judge does, and their answers pass or fail by the same polarity."""

    def is_enabled(self, settings: Settings) -> bool:
        return "vqa" in Selection(settings).groups

    def questions(self, case: MemoCase) -> list[SpotQuestion]:
        return [
            SpotQuestion(each.id, each.text, "", DIMENSIONS[each.dimension], key=each.polarity == "Positive")
            for each in (case.bank.questions if case.bank else [])
        ]


def parse_answers(reply: str, questions: list[VqaQuestion]) -> list[VqaAnswer]:
    """The bank's questions with their answers. Dimension and polarity are the bank's, whatever the reply says."""
    entries = last_list(reply, "ID", "Answer")
    answers = []
    for question in questions:
        own = [entry for entry in entries if plain_id(str(entry["id"])) == question.id]
        said_yes = {firm_yes_or_no(entry.get("answer")) for entry in own}
        if len(said_yes) != 1:
            raise Unreadable(f"question {question.id} has {'conflicting answers' if own else 'no answer'}")
        answers.append(
            VqaAnswer(
                id=question.id,
                question=question.text,
                dimension=question.dimension,
                polarity=question.polarity,
                answer="Yes" if said_yes.pop() else "No",
                reasoning=str(own[-1].get("reasoning") or ""),
            )
        )
    return answers


def parse_as_authors(reply: str, bank: QuestionBank) -> list[VqaAnswer]:
    """Every entry of the reply counts, in the dimension that it names, and a question that it leaves out does not.

    An ID must be spelt as in the bank, so 1 is not "1". Any other is taken for a Positive question's.
    """
    written_ids = [next(row[key] for key in row if column_key(key) == "id") for row in json.loads(bank.as_written)]
    answers = []
    for entry in _listed_entries(reply):
        known = [question for name, question in zip(written_ids, bank.questions, strict=True) if name == entry["ID"]]
        answers.append(
            VqaAnswer(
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


def ask_bank(judge: "Judge", prompts: Prompts, name: str, clip: ProbedClip, bank: QuestionBank) -> VqaRecord:
    shown = [as_shown(question) for question in bank.questions]

    def compose(answers: list[StepAnswer]) -> str:
        pairs = zip(shown, answers, strict=True)
        return json.dumps([{"ID": question["ID"], "Answer": answer.text} for question, answer in pairs])

    video = [clip_part(judge.settings, clip, frame_cap(judge.settings), judge.settings.fps)]
    authors = prompts.authors_for("vqa")
    if authors:
        parts: list[Part] = [*video, authors.text("vqa", bank.as_written)]
        parse = partial(parse_as_authors, bank=bank)
    else:
        listed = "\n".join(json.dumps(question, ensure_ascii=False) for question in shown)
        parts = prompts.parts("vqa", video=video, questions=listed)
        parse = partial(parse_answers, questions=bank.questions)
    sampling = PAPER_SAMPLING if prompts.authors else BUILTIN_SAMPLING
    reply_rules = PAPER_REPLY_RULES if authors else ReplyRules()
    steps = [Step(prompts.text("yes_or_no", question=question.text), ("Yes", "No")) for question in bank.questions]
    verdict = judge.ask(Query(parts, Steps(video, steps, compose), parse, sampling, reply_rules=reply_rules))
    return VqaRecord(
        id=name,
        scene=bank.scene,
        video_id=bank.video_id,
        answers=verdict.value,
        error=verdict.reason,
        reply=verdict.text,
        request=verdict.request,
    )


def _comments(record: VqaRecord) -> list[JudgeComment]:
    if record.answers is None:
        return [JudgeComment("All of its questions", record.reply, "unscored", record.error)]
    comments = []
    for each in record.answers:
        outcome: Literal["right", "wrong"] = "right" if each.has_passed else "wrong"
        comments.append(
            JudgeComment(each.question, each.answer, outcome, each.reasoning, each.key, each.dimension, id=each.id)
        )
    return comments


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
