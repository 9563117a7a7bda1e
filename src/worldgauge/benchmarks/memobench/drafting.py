"""The target `questions`: drafts a VQA bank for each of the user's own scenes that has no questions yet.

It follows the authors' method. The judge writes six questions in each dimension from the first frame and the prompt.
It then answers them on the ground truth, and those that the ground truth fails are dropped. If too few are left, it
drafts again. The authors' second filter is not applied, since it takes a failed video and a person's hint.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.memobench.data import DIMENSIONS
from worldgauge.benchmarks.memobench.groups.vqa import VqaAnswer
from worldgauge.benchmarks.memobench.judge import BUILTIN_SAMPLING, ask_bank
from worldgauge.benchmarks.memobench.question_table import (
    FEWEST_IN_DIMENSION,
    QuestionRow,
    add_questions,
    bank_of,
    read_questions,
    table_of_questions,
    thin_dimensions,
    why_no_bank,
)
from worldgauge.benchmarks.memobench.scenes import Scene, chosen_scenes
from worldgauge.benchmarks.memobench.settings import PROMPTS, own_settings, require_drafting
from worldgauge.errors import UserError
from worldgauge.io.appending import require_appendable
from worldgauge.io.rows import column_key
from worldgauge.judge.attachments import USUAL_SIDE
from worldgauge.judge.client import Judge
from worldgauge.judge.credentials import MOST_WITHOUT_CAP, asking_for_cap, lacks_cap
from worldgauge.judge.model_identity import model_key, model_name
from worldgauge.judge.parsing import Unreadable, last_list
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Frames, Query, Steps
from worldgauge.judge.runner import JudgeResources, open_judge, run_tasks
from worldgauge.judge.serve import server_for
from worldgauge.media.clip import ProbedClip
from worldgauge.media.discovery import id_key
from worldgauge.media.probe import probe
from worldgauge.settings.root import Settings

QUESTIONS_IN_DIMENSION = 6
MOST_DRAFTS = 3  # the authors draft until a bank is usable, which may be never
REQUESTS_FOR_DRAFT = 2  # one writes it, and one tries it on the ground truth
FAULT_DIMENSIONS = ("Object and Background", "Physics Adherence")  # a correct video earns No in these


@dataclass(frozen=True)
class Draft:
    """What became of one scene."""

    rows: list[QuestionRow] = field(default_factory=list)
    failure: str = ""  # why it has none


def draft_questions(settings: Settings, gpus: int, server_log: Path) -> str:
    """Returns a summary for the user. If no scene has a usable bank, that is raised as a UserError instead."""
    require_drafting(settings)
    table = table_of_questions(own_settings(settings))
    scenes, before = chosen_scenes(settings, Listing()), read_questions(table)
    new = [scene for scene in scenes if id_key(scene.case.id) not in before]
    drafts = {}
    if new:
        require_appendable(table)
        drafts = _draft_all(settings, new, gpus, server_log)
        # The user may have written some while the judge was at work.
        written = read_questions(table)
        drafts = {name: draft for name, draft in drafts.items() if id_key(name) not in written}
        add_questions(table, {name: draft.rows for name, draft in drafts.items()})
    return _summary(table, [scene.case.id for scene in scenes], drafts)


def parse_draft(reply: str) -> list[QuestionRow]:
    """Up to six distinct questions in each dimension, in the order of the dimensions."""
    texts: dict[str, list[str]] = {dimension: [] for dimension in DIMENSIONS}
    for entry in last_list(reply, "Question", "Dimension"):
        named = column_key(str(entry.get("dimension")).replace("&", "and"))
        dimension = next((each for each in DIMENSIONS if named.startswith(column_key(each))), None)
        if dimension is None or not isinstance(entry["question"], str):
            raise Unreadable("a question is not text, or is in none of the four dimensions")
        question = " ".join(entry["question"].split())
        if question and not any(question in own for own in texts.values()):
            texts[dimension].append(question)
    rows = [
        QuestionRow(dimension, question, passes_on_yes=dimension not in FAULT_DIMENSIONS)
        for dimension, own in texts.items()
        for question in own[:QUESTIONS_IN_DIMENSION]
    ]
    if thin := thin_dimensions(rows):
        raise Unreadable(f"it has under {FEWEST_IN_DIMENSION} questions in {', '.join(thin)}")
    return rows


def _draft_all(settings: Settings, scenes: Sequence[Scene], gpus: int, server_log: Path) -> dict[str, Draft]:
    drafts, truths = {}, {}
    for scene in scenes:
        case = scene.case
        if not case.prompt:
            drafts[case.id] = Draft(failure="it has no `prompt` to draft from")
            continue
        truth = probe(scene.video, settings.media, settings.store())
        if reason := case.why_unusable(truth, truth):
            drafts[case.id] = Draft(failure=reason)
        else:
            truths[case.id] = truth
    prompts = {scene.case.id: scene.case.prompt for scene in scenes}

    def tasks_for(judge: Judge) -> list[partial[Draft]]:
        drafter = _Drafter(settings, judge)
        tasks = {name: partial(drafter.draft, name, prompts[name], truth) for name, truth in truths.items()}
        return [partial(judge.on_item, f"questions/{name}", task) for name, task in tasks.items()]

    config = settings.judge_of("memobench")
    if lacks_cap(config):
        planner = Judge(config, model_key(settings, "memobench"), settings.store())
        for task in tasks_for(planner):
            task()
        # Each unfinished scene shows only its next request, and what follows depends on the replies.
        count = len(planner.pending) * MOST_DRAFTS * REQUESTS_FOR_DRAFT
        if count > MOST_WITHOUT_CAP:
            raise UserError(asking_for_cap("judge", count, f"Drafting questions could make up to {count}"))
    with (
        server_for(config, gpus, server_log) as server,
        open_judge(settings, "memobench", JudgeResources(server=server)) as judge,
    ):
        return drafts | dict(zip(truths, run_tasks(judge, tasks_for(judge), "Drafting questions"), strict=True))


class _Drafter:
    def __init__(self, settings: Settings, judge: Judge) -> None:
        self._judge, self._model = judge, model_name(settings, "memobench")
        # In a folder of its own, since every scorecard records the prompts that its judge was given.
        self._drafting = Prompts(PROMPTS / "drafting", {})
        self._asking = Prompts(PROMPTS, own_settings(settings).prompts)

    def draft(self, name: str, prompt: str, truth: ProbedClip) -> Draft:
        """The first draft that is usable, or else the nearest to that."""
        drafts = []
        for repeat in range(MOST_DRAFTS):
            drafts.append(draft := self._one_draft(name, prompt, truth, repeat))
            if draft.failure or not thin_dimensions(draft.rows):
                break
        return min(drafts, key=lambda each: (bool(each.failure), len(thin_dimensions(each.rows))))

    def _one_draft(self, name: str, prompt: str, truth: ProbedClip, repeat: int) -> Draft:
        frame = Frames(truth, (0,), self._judge.settings.max_side or USUAL_SIDE)
        parts = self._drafting.parts("draft", frame=[frame], prompt=prompt)
        query = Query(parts, Steps([], [], str), parse_draft, BUILTIN_SAMPLING, repeat=repeat, is_verdict=False)
        verdict = self._judge.ask(query)
        if verdict.value is None:
            return Draft(failure=f"no questions were drafted: {verdict.reason}")
        tried = ask_bank(self._judge, self._asking, name, truth, bank_of(name, verdict.value))
        if tried.answers is None:
            return Draft(failure=f"its questions could not be tried on the ground truth: {tried.error}")
        pairs = zip(verdict.value, tried.answers, strict=True)
        return Draft([replace(row, dropped=_why_dropped(answer), drafted_by=self._model) for row, answer in pairs])


def _why_dropped(answer: VqaAnswer) -> str:
    if answer.has_passed:
        return ""
    return " ".join(f"The ground truth was answered {answer.answer}. {answer.reasoning}".split())


def _summary(table: Path, names: Sequence[str], drafts: Mapping[str, Draft]) -> str:
    by_scene, lacking = read_questions(table), []
    for name in names:
        failure = drafts[name].failure if name in drafts else ""
        if reason := failure or why_no_bank(by_scene.get(id_key(name), [])):
            lacking.append(f"  No usable bank for {name}: {reason}")
    lines = [f"{len(names) - len(lacking)} of {len(names)} scene(s) have a usable bank of questions in {table}"]
    if drafted := [draft.rows for draft in drafts.values() if draft.rows]:
        rows = [row for own in drafted for row in own]
        dropped = [row for row in rows if row.dropped]
        lines += [
            f"  {rows[0].drafted_by} drafted {len(rows)} questions for {len(drafted)} scene(s).",
            f"  The ground truth fails {len(dropped)}, as the column `dropped` says. No person has checked the rest.",
        ]
    if kept := len(names) - len(drafts):
        lines.append(f"  {kept} scene(s) keep the rows that they had. To draft one again, delete its rows.")
    summary = "\n".join([*lines, *lacking])
    if len(lacking) == len(names):
        raise UserError(summary)
    return summary
