"""Asks the judge to rate each video on the five dimensions."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from worldgauge.backbones.weights import weight_deviations
from worldgauge.benchmarks.features import read_features
from worldgauge.benchmarks.judge_records import Assignment
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.videoscience import paper
from worldgauge.benchmarks.videoscience.checklists import PAPER_MODEL, ChecklistWriter
from worldgauge.benchmarks.videoscience.data import Checklist, Experiment
from worldgauge.benchmarks.videoscience.evidence_table import CvMetrics, chosen_modules, evidence_sources, hints
from worldgauge.benchmarks.videoscience.listing import run_of
from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
from worldgauge.benchmarks.videoscience.records import Rubric, RubricRecord
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings, own_settings
from worldgauge.io.rows import column_key
from worldgauge.judge.attachments import frame_cap, show
from worldgauge.judge.client import Judge
from worldgauge.judge.identity import is_same_model
from worldgauge.judge.parsing import last_object, plain_keys, rating
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import PaperJudge, judge_deviations
from worldgauge.judge.query import Frames, Part, Query, Reading, Said, Sampling, Spelling, Step, Steps
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

PAPER_JUDGE = PaperJudge("gpt-5-pro", max_frames=paper.FRAMES, retired_on="2026-12-11")
PAPER_READING = Reading(tries=1, reads_cut_off=True)
FEWEST_AUDITED_FRAMES = 4  # that answer its questions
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
    section = own_settings(settings)
    rater = _Rater(section, judge, prompts, ChecklistWriter(judge, prompts, section.checklist_model, settings.store()))
    evidence = _current_evidence(own, evidence_files, chosen_modules(settings))
    for name, clip in own.usable.items():
        experiment = own.case(name)
        shown = _Shown(clip, own.reference(name), evidence.get(name))
        yield Assignment("rubric", name, [partial(rater.rate, experiment, run_of(name, experiment.id), shown)])


def deviations(settings: Settings, model: str) -> Iterator[str]:
    own, judge = own_settings(settings), settings.judge_of("videoscience")
    yield from judge_deviations(settings, "videoscience", model, PAPER_JUDGE, {PAPER_READING.tries})
    is_paper = settings.protocol_of("videoscience") == "paper"
    frames = own.max_frames or frame_cap(judge, paper.FRAMES)
    images = own.max_images or (paper.IMAGES if is_paper else frames)
    if not judge.sends_video and (frames, images) != (paper.FRAMES, paper.IMAGES):
        seen = f"the first {images} of {frames}" if images < frames else f"up to {frames}"
        yield f"The judge sees {seen} frames; the reference sends the first {paper.IMAGES} of {paper.FRAMES}."
    if own.fps:
        yield f"videoscience.fps is set to {own.fps}, in place of the protocol's own."
    if own.checklists:
        yield "The checklists are the user's own files."
    writer = own.checklist_model or (PAPER_MODEL if is_paper and judge.provider == "gemini" else model)
    if own.generate_checklists and not is_same_model(writer, PAPER_MODEL):
        yield f"The checklists are written by {writer}, not by the paper's {PAPER_MODEL}."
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
    clip: ProbedClip
    reference: ProbedClip | None
    cv_metrics: CvMetrics | None


@dataclass
class _Rater:
    settings: VideoScienceSettings
    judge: Judge
    prompts: Prompts
    checklists: ChecklistWriter

    def rate(self, experiment: Experiment, run: int, shown: _Shown) -> RubricRecord:
        record = RubricRecord(
            id=experiment.id, run=run, path=shown.clip.path, field=experiment.field, cv_metrics=shown.cv_metrics
        )
        checklist = experiment.checklist
        if checklist is None and self.settings.generate_checklists:
            written = self.checklists.write(experiment)
            if written.error:
                record.error = written.error
                return record
            checklist = written.checklist
            record.checklist_remark, record.checklist_deviation = written.remark, written.deviation
        verdict = self.judge.ask(self._query(experiment, shown, checklist))
        record.checklist = checklist
        record.error = verdict.reason
        record.reply = verdict.text
        record.request = verdict.request
        return record.model_copy(update=dict(verdict.value)) if verdict.value else record

    def _query(self, experiment: Experiment, shown: _Shown, checklist: Checklist | None) -> Query[Rubric]:
        video, recording = self._videos(shown)
        listed = _section(CHECKLIST_HEADING, checklist)
        measured = self._measurements(shown.cv_metrics)
        context = [*recording, "The generated video:", *video] if recording else list(video)
        context += [text for text in (listed, measured) if text]
        claims = [CLAIMS[d.key].format(prompt=experiment.prompt, expected=experiment.expected) for d in DIMENSIONS]
        steps = [Step(self.prompts.text("rate_dimension", claim=claim), tuple("1234")) for claim in claims]
        authors = self.prompts.authors_for("rubric")
        if authors:
            text = paper.rubric_text(authors, experiment, checklist, shown.cv_metrics)
            # While planning, evidence that is yet to be computed has a stand-in.
            parts = [text if shown.cv_metrics else text + measured, *video, *recording]
        else:
            parts = self.prompts.parts(
                "rubric",
                video=video,
                reference_video=recording,
                prompt=experiment.prompt,
                expected_phenomenon=experiment.expected,
                checklist=[listed],
                evidence=[measured],
            )
        parse = paper.parse_rating if authors else parse_rating
        query = Query(parts, Steps(context, steps, _compose), parse, Sampling(self._reply_cap()))
        if not authors:
            return query
        return replace(query, json_schema={}, spelling=Spelling(states_image_detail=False), reading=PAPER_READING)

    def _videos(self, shown: _Shown) -> tuple[list[Part], list[Part]]:
        """The generated one, and the real recording if there is one."""
        authors, settings, judge = self.prompts.authors, self.settings, self.judge.settings
        recording: list[Part] = []
        if authors:
            if shown.reference:
                recording = paper.shown(authors, settings, judge, shown.reference, is_reference=True)
            return paper.shown(authors, settings, judge, shown.clip), recording
        if shown.reference:
            recording = [REFERENCE_HEADING, as_shown(settings, judge, shown.reference, share=2)]
        return [as_shown(settings, judge, shown.clip)], recording

    def _reply_cap(self) -> int:
        provider = self.judge.settings.provider
        if self.prompts.authors:
            return 0 if provider == "gemini" else paper.REPLY_TOKENS
        # Many chat models reject the paper's cap.
        return paper.REPLY_TOKENS if provider == "openai-responses" else 16_384

    def _measurements(self, cv_metrics: CvMetrics | None) -> str:
        if not self.settings.evidence:
            return ""
        # While planning, evidence that is yet to be computed has a stand-in.
        return _section(EVIDENCE_HEADING, hints(cv_metrics) if cv_metrics else "pending")


def as_shown(settings: VideoScienceSettings, judge: JudgeSettings, clip: ProbedClip, share: int = 1) -> Part:
    """A clip that gets one in `share` of the frames."""
    most = settings.max_frames or frame_cap(judge, paper.FRAMES)
    shown = show(judge, clip, max(1, most // share), settings.fps or judge.fps)
    if isinstance(shown, Frames) and settings.max_images:
        return replace(shown, indices=shown.indices[: max(1, settings.max_images // share)])
    return shown


def as_audited(settings: VideoScienceSettings, judge: JudgeSettings, clip: ProbedClip) -> Part:
    """`max_images` cuts a clip short. The audit keeps to their number, which a server may need, but spreads them."""
    most = settings.max_frames or frame_cap(judge, paper.FRAMES)
    if settings.max_images:
        most = min(most, max(settings.max_images, FEWEST_AUDITED_FRAMES))
    return show(judge, clip, most, settings.fps or judge.fps)


def _section(heading: str, content: object) -> str:
    return f"\n{heading}\n{json.dumps(content, ensure_ascii=False)}\n" if content else ""


def _compose(answers: list[Said]) -> str:
    return json.dumps({"scores": {d.key: int(answer.text) for d, answer in zip(DIMENSIONS, answers, strict=True)}})
