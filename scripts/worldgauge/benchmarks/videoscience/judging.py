"""Asks the judge to rate each video on the five dimensions."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from worldgauge.backbones.weights import weight_deviations
from worldgauge.benchmarks.feature_files import read_features
from worldgauge.benchmarks.judge_records import Assignment
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.videoscience.checklists import checklist_query
from worldgauge.benchmarks.videoscience.evidence_table import CvMetrics, chosen_modules, evidence_sources, hints
from worldgauge.benchmarks.videoscience.experiments import Checklist, Experiment
from worldgauge.benchmarks.videoscience.listing import run_of
from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
from worldgauge.benchmarks.videoscience.records import Rubric, RubricRecord
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings, own_settings
from worldgauge.inputs.rows import column_key
from worldgauge.judge.description import judge_deviations, wording_deviations
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Frames, Part, Query, Said, Sampling, Step, Steps
from worldgauge.judge.replies import last_object, plain_keys
from worldgauge.judge.showing import frame_cap, show
from worldgauge.judge.values import rating
from worldgauge.judge.wrapper import Judge
from worldgauge.media.clip import Clip
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

PAPER_JUDGE = "gpt-5-pro"
PAPER_FRAMES, PAPER_IMAGES = 24, 20
# What the embedded judge rates, since it cannot hold a whole rubric in mind.
CLAIMS = {
    "prompt_consistency": "It shows this set-up: {prompt}",
    "expected_phenomenon": "It shows this outcome: {expected}",
    "dynamism": "Everything moves as physics requires.",
    "immutability": "Objects keep their shape and colour unless something changes them.",
    "coherence": "It is one continuous scene, without jumps.",
}
CHECKLIST_HEADING = "Take these statements as true of a correct video, and check each:"
EVIDENCE_HEADING = "Measurements by vision models. They are hints; where they disagree, the frames win:"
REFERENCE_HEADING = "A real recording of the experiment, for comparison only:\n"


def assignments(
    settings: Settings, own: GeneratorClips[Experiment], judge: Judge, prompts: Prompts, evidence_files: Sequence[Path]
) -> Iterator[Assignment]:
    rater = _Rater(own_settings(settings), judge, prompts)
    evidence = _current_evidence(own, evidence_files, chosen_modules(settings))
    for name, clip in own.usable.items():
        experiment = own.case(name)
        shown = _Shown(clip, own.reference(name), evidence.get(name))
        yield Assignment("rubric", name, [partial(rater.rate, experiment, run_of(name, experiment.id), shown)])


def deviations(settings: Settings, model: str) -> Iterator[str]:
    own, judge = own_settings(settings), settings.judge_of("videoscience")
    yield from judge_deviations(judge, model, PAPER_JUDGE, paper_sends_video=False)
    yield from wording_deviations(["rubric", "checklist"] if own.generate_checklists else ["rubric"], own.prompts)
    frames = own.max_frames or frame_cap(judge, PAPER_FRAMES)
    samples_as_paper = frames == PAPER_FRAMES and own.max_images == PAPER_IMAGES and not (own.fps or judge.fps)
    if not judge.sends_video and not samples_as_paper:
        seen = f"the first {own.max_images} of {frames}" if own.max_images else f"up to {frames}"
        yield f"The judge sees {seen} frames; the reference sends the first {PAPER_IMAGES} of {PAPER_FRAMES}."
    yield from weight_deviations(evidence_sources(settings), settings.backbones)
    if own.runs:
        yield f"Only run(s) {', '.join(map(str, own.runs))} of each prompt are judged."


def parse_rating(reply: str) -> Rubric:
    """A score outside 1 to 4 makes the reply unreadable; the reference would take it for a percentage."""
    found = last_object(reply, "scores", [dimension.key for dimension in DIMENSIONS]).value
    scores = plain_keys(found["scores"])
    return Rubric(
        rubric={dimension.key: _score(scores.get(column_key(dimension.key))) for dimension in DIMENSIONS},
        explanations=found.get("explanations") or {},
        evidence=found.get("evidence") or [],
    )


def _score(given: object) -> float:
    """Some judges put each score in an object, with its reason."""
    return rating(plain_keys(given).get("score") if isinstance(given, dict) else given, 1, 4)


def _current_evidence(
    own: GeneratorClips[Experiment], files: Sequence[Path], modules: list[str]
) -> dict[str, CvMetrics]:
    """By clip id. While planning, the files may be those of an earlier run."""
    entries = read_features(files, own.generator).get("evidence", {}).get(own.generator, {})
    evidence = {}
    for name, clip in own.usable.items():
        if name in entries and entries[name].digest == clip.digest:
            cv_metrics = CvMetrics.model_validate(entries[name].values)
            if cv_metrics.modules_requested == modules:
                evidence[name] = cv_metrics
    return evidence


@dataclass(frozen=True)
class _Shown:
    clip: Clip
    reference: Clip | None
    cv_metrics: CvMetrics | None


@dataclass
class _Rater:
    settings: VideoScienceSettings
    judge: Judge
    prompts: Prompts

    def rate(self, experiment: Experiment, run: int, shown: _Shown) -> RubricRecord:
        record = RubricRecord(
            id=experiment.id, run=run, path=shown.clip.path, field=experiment.field, cv_metrics=shown.cv_metrics
        )
        checklist = experiment.checklist
        if checklist is None and self.settings.generate_checklists:
            written = self.judge.ask(checklist_query(self.prompts, experiment, self.settings.checklist_model))
            if written.value is None and not written.is_pending:
                record.error = f"no checklist: {written.reason}"
                return record
            checklist = written.value or {"pending": [written.text]}
        verdict = self.judge.ask(self._query(experiment, shown, checklist))
        record.checklist = checklist
        record.error = verdict.reason
        record.reply = verdict.text
        record.request = verdict.request
        return record.model_copy(update=dict(verdict.value)) if verdict.value else record

    def _query(self, experiment: Experiment, shown: _Shown, checklist: Checklist | None) -> Query[Rubric]:
        video = as_shown(self.settings, self.judge.settings, shown.clip)
        recording: list[Part] = []
        if shown.reference:
            recording = [REFERENCE_HEADING, as_shown(self.settings, self.judge.settings, shown.reference, share=2)]
        listed = _section(CHECKLIST_HEADING, checklist)
        measured = self._measurements(shown.cv_metrics)
        parts = self.prompts.parts(
            "rubric",
            video=[video],
            reference_video=recording,
            prompt=experiment.prompt,
            expected_phenomenon=experiment.expected,
            checklist=[listed],
            evidence=[measured],
        )
        context = [*recording, "The generated video:", video] if recording else [video]
        context += [text for text in (listed, measured) if text]
        claims = [CLAIMS[d.key].format(prompt=experiment.prompt, expected=experiment.expected) for d in DIMENSIONS]
        steps = [Step(self.prompts.text("rate_dimension", claim=claim), tuple("1234")) for claim in claims]
        # Chat models such as gpt-4o reject the paper's budget of 20,480.
        budget = 20_480 if self.judge.settings.provider == "openai-responses" else 16_384
        return Query(parts, Steps(context, steps, _compose), parse_rating, Sampling(budget))

    def _measurements(self, cv_metrics: CvMetrics | None) -> str:
        if not self.settings.evidence:
            return ""
        # While planning, evidence that is yet to be computed has a stand-in.
        return _section(EVIDENCE_HEADING, hints(cv_metrics) if cv_metrics else "pending")


def as_shown(settings: VideoScienceSettings, judge: JudgeSettings, clip: Clip, share: int = 1) -> Part:
    """A clip that gets one in `share` of the frames."""
    most = settings.max_frames or frame_cap(judge, PAPER_FRAMES)
    shown = show(judge, clip, max(1, most // share), settings.fps or judge.fps)
    if isinstance(shown, Frames) and settings.max_images:
        return replace(shown, indices=shown.indices[: max(1, settings.max_images // share)])
    return shown


def _section(heading: str, content: object) -> str:
    return f"\n{heading}\n{json.dumps(content, ensure_ascii=False)}\n" if content else ""


def _compose(answers: list[Said]) -> str:
    return json.dumps({"scores": {d.key: int(answer.text) for d, answer in zip(DIMENSIONS, answers, strict=True)}})
