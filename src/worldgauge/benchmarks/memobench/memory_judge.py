"""Asks the judge for the memory score: first about the controls, and about generated clips only if it passes.

A clip and a control get the same request, of six pictures and two questions. The wording is worldgauge's own under
either protocol.
"""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from worldgauge.benchmarks.features import Entries, FeatureEntry, read_features
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue
from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.groups import memory
from worldgauge.benchmarks.memobench.groups.judged_memory import (
    CLIPS,
    CONTROLS,
    SUBJECT,
    ControlAnswer,
    MemoryRecord,
    Recall,
    TrialRecord,
    TruthSubject,
)
from worldgauge.benchmarks.memobench.memory_pictures import (
    Retouching,
    Truth,
    moments,
    reference_pictures,
    tested_pictures,
)
from worldgauge.benchmarks.memobench.memory_trial import ITEM, RIGHT_SCORES, controls_of, graded
from worldgauge.benchmarks.memobench.settings import PROMPTS, own_settings
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.views import JudgeComment
from worldgauge.io.rows import column_key
from worldgauge.judge.parsing import Unreadable, firm_yes_or_no, last_object
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Frames, Query, Sampling, Step, StepAnswer, Steps, Value, Verdict
from worldgauge.scoring.provenance import plain_model_name
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.judge.client import Judge

QUESTIONS = {
    "same_subject": "Is what came back the same subject?",
    "state_moved_on": "Has its state moved on as the ground truth's did?",
}
SAMPLING = Sampling(8192)
PICTURE_SIDE = 640
NEVER_LEFT = "the subject is never seen to leave the view"
NEVER_RETURNED = "the subject is never seen to come back"


class MemoryJudge:
    """One generator's requests."""

    def __init__(
        self, settings: Settings, own: GeneratorClips[MemoCase], judge: "Judge", feature_files: Sequence[Path]
    ) -> None:
        self._own, self._judge = own, judge
        replaced = own_settings(settings).prompts
        self._prompts, self._plain_prompts = Prompts(PROMPTS / "memory", replaced), Prompts(PROMPTS, replaced)
        self._side = min(judge.settings.max_side or PICTURE_SIDE, PICTURE_SIDE)
        self._features = read_features(feature_files)
        self._truths = _truths(own, self._features, judge.is_planning)
        self._controls = controls_of(self._truths, settings.media, self._side)
        self._answers: dict[int, ControlAnswer | None] = {}  # by control; None for one that is only planned
        self._lock = threading.Lock()

    def assignments(self) -> Iterator[Assignment]:
        if self._own.usable:
            tasks = [partial(self._ask_control, number) for number in range(len(self._controls))]
            yield Assignment(CONTROLS, ITEM, tasks, graded)
        for name in self._own.usable:
            yield Assignment(CLIPS, name, [partial(self._ask_clip, name)])

    def _ask_control(self, number: int) -> ControlAnswer | None:
        control = self._controls[number]
        verdict = self._ask(control.truth, control.pictures, _score_of_control, is_verdict=False)
        answer = ControlAnswer(
            kind=control.kind,
            case=control.truth.case.id,
            is_right=verdict.value == [RIGHT_SCORES[control.kind]],
            is_readable=bool(verdict.value),
            reply=verdict.reason or verdict.text,
            request=verdict.request,
        )
        self._answers[number] = None if verdict.is_pending else answer
        return self._answers[number]

    def _trial(self) -> TrialRecord | None:
        """Waits for the controls that are still being asked. None in a plan that cannot know the outcome yet."""
        with self._lock:
            for number in range(len(self._controls)):
                if number not in self._answers:
                    self._ask_control(number)
        answers = [answer for answer in list(self._answers.values()) if answer]
        return graded(answers) if len(answers) == len(self._controls) else None

    def _ask_clip(self, name: str) -> MemoryRecord:
        if f"{self._own.generator}/{name}" in self._judge.settings.skip:  # or its controls would be skipped too
            return MemoryRecord(id=name, error="it is listed in judge.skip")
        trial = self._trial()
        if trial and not trial.passed:
            return MemoryRecord(id=name, error=trial.in_words)
        clip, entry = self._own.clips[name], self._evidence(name)
        if entry is None:  # a plan made before the features counts every clip
            frames = moments(0, clip.frames - 1)
        elif entry.values is None:
            return MemoryRecord(id=name, error=entry.error)
        elif not memory.has_left(entry.values):
            return MemoryRecord(id=name, why_zero=NEVER_LEFT)
        elif not memory.has_returned(entry.values):
            return MemoryRecord(id=name, why_zero=NEVER_RETURNED)
        else:
            frames = moments(entry.values["left_at"], entry.values["back_at"])
        if name not in self._truths:
            return MemoryRecord(id=name, error="the subject was not found in its ground truth")
        pictures = tested_pictures(clip, frames, Retouching(clip.digest), self._side)
        verdict = self._ask(self._truths[name], pictures, parse_recall)
        error = verdict.reason or (_why_untried(verdict.request.model, trial) if trial else "")
        recall = None if error else verdict.value
        return MemoryRecord(
            id=name, recall=recall, error=error, frames=list(frames), reply=verdict.text, request=verdict.request
        )

    def _evidence(self, name: str) -> FeatureEntry | None:
        """None if it is not measured yet, or was on other videos."""
        subject, evidence = (
            self._features.get(extractor.feature, {}).get(self._own.generator, {}).get(name)
            for extractor in (SUBJECT, memory.EXTRACTOR)
        )
        digests = [self._own.clips[name].digest, self._own.references[name].digest]
        is_current = subject and (subject.values is None or subject.values["digests"] == digests)
        return evidence if is_current else None

    def _ask(
        self, truth: Truth, pictures: Frames, parse: Callable[[str], Value], is_verdict: bool = True
    ) -> Verdict[Value]:
        described = truth.case.given_prompt or truth.case.prompt or truth.case.subject or "(no description)"
        reference = reference_pictures(truth, self._side)
        shown = self._prompts.parts("memory", prompt=described, truth=[reference], video=[pictures])
        questions = {name: self._prompts.text(name, prompt=described) for name in QUESTIONS}
        listed = "\n".join(f"{name}: {text}" for name, text in questions.items())
        steps = [
            Step(self._plain_prompts.text("yes_or_no", question=text), ("Yes", "No")) for text in questions.values()
        ]
        parts = [*shown, "\n" + self._prompts.text("memory_reply", questions=listed)]
        return self._judge.ask(Query(parts, Steps(shown, steps, _composed), parse, SAMPLING, is_verdict=is_verdict))


def parse_recall(reply: str) -> Recall:
    said = last_object(reply, "same_subject").value
    is_same = firm_yes_or_no(said.get(column_key("same_subject")))
    # Nothing has a state where the subject is gone, and a judge may say so in any words.
    has_moved_on = is_same and firm_yes_or_no(said.get(column_key("state_moved_on")))
    return Recall(same_subject=is_same, state_moved_on=has_moved_on, reasoning=str(said.get("reasoning") or ""))


def judged_values(record: MemoryRecord) -> list[JudgedValue]:
    """With the clips that score 0 unasked, so that their means are the scorecard's."""
    scores = record.scores
    return [
        JudgedValue(record.id, record.id, name, text, (name, "judged_memory"), scores[name], record.why_zero)
        for name, text in QUESTIONS.items()
        if scores
    ]


def comments(record: MemoryRecord) -> list[JudgeComment]:
    if record.why_zero:
        return [JudgeComment("Memory", "Not asked", "wrong", f"It scores 0, since {record.why_zero}.", type="Memory")]
    if record.recall is None:
        return [JudgeComment("Memory", record.reply, "unscored", record.error, type="Memory")]
    found = []
    for name, text in QUESTIONS.items():
        is_yes = bool(record.scores[name])
        answer, reasoning = "Yes" if is_yes else "No", record.recall.reasoning
        found.append(JudgeComment(text, answer, "right" if is_yes else "wrong", reasoning, "Yes", "Memory", id=name))
    return found


def _truths(own: GeneratorClips[MemoCase], features: Entries, is_planning: bool) -> dict[str, Truth]:
    """Those in which the subject was found, for any generator. A plan takes stand-ins for those not measured yet."""
    truths = {}
    for name, clip in own.references.items():
        entries = [by_clip[name] for by_clip in features.get(SUBJECT.feature, {}).values() if name in by_clip]
        found = [entry.values for entry in entries if entry.values and entry.values["digests"][1] == clip.digest]
        if found:
            truths[name] = Truth(own.cases[name], clip, found[0])
        elif is_planning and clip.ok and not any(entry.error for entry in entries):
            stand_in = TruthSubject(frame=clip.frames - 1, box=[0, 0, 1, 1], looks=[], digests=[])
            truths[name] = Truth(own.cases[name], clip, stand_in)
    return truths


def _score_of_control(reply: str) -> list[float]:
    """Empty for an unreadable reply. That is a finding here: it is not bought again, and does not stop the run."""
    try:
        return [parse_recall(reply).score]
    except Unreadable:
        return []


def _why_untried(model: str, trial: TrialRecord) -> str:
    tried = {plain_model_name(each.request.model) for each in trial.answers if each.request.model}
    if not model or not tried or plain_model_name(model) in tried:
        return ""
    return (
        f"{model} answered, but it was {', '.join(sorted(tried))} that passed the controls; set a new judge.server_name"
    )


def _composed(answers: list[StepAnswer]) -> str:
    return json.dumps({name: answer.text for name, answer in zip(QUESTIONS, answers, strict=True)})
