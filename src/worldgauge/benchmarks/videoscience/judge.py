"""Asks the judge to rate each video on the five dimensions, and reads its records back.

One request holds the prompt, the expected phenomenon and the video. It may also hold a real recording of the
experiment, a checklist and the evidence of vision modules.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from worldgauge.backbones.weights import weight_deviations
from worldgauge.benchmarks.abilities import Judging, SpotCheck
from worldgauge.benchmarks.features import read_features
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.videoscience import paper
from worldgauge.benchmarks.videoscience.checklists import PAPER_MODEL, ChecklistWriter
from worldgauge.benchmarks.videoscience.data import Checklist, Experiment, clip_id, run_of
from worldgauge.benchmarks.videoscience.evidence import CvMetrics, chosen_modules, evidence_hints, evidence_sources
from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
from worldgauge.benchmarks.videoscience.records import Rubric, RubricRecord
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings, own_settings
from worldgauge.benchmarks.views import JudgeComment
from worldgauge.io.rows import column_key
from worldgauge.judge.attachments import clip_part, frame_cap
from worldgauge.judge.model_identity import is_same_model
from worldgauge.judge.parsing import last_object, plain_keys, rating
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import PaperJudge, authors_wording, judge_deviations
from worldgauge.judge.query import Frames, Part, Query, ReplyRules, Sampling, Step, StepAnswer, Steps, WireFormat
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.judge.client import Judge

_PAPER_JUDGE = PaperJudge("gpt-5-pro", max_frames=paper.FRAMES, retired_on="2026-12-11")
_PAPER_REPLY_RULES = ReplyRules(tries=1, reads_cut_off=True)
_FEWEST_AUDITED_FRAMES = 4  # with fewer, the audit's questions cannot be answered
# What SmolVLM rates, since it cannot hold a whole rubric in mind.
_CLAIMS = {
    "prompt_consistency": "It shows this set-up: {prompt}",
    "expected_phenomenon": "It shows this outcome: {expected}",
    "dynamism": "Everything moves as physics requires.",
    "immutability": "Objects keep their shape and colour unless something changes them.",
    "coherence": "It is one continuous scene, without jumps.",
}
# What a person is asked in a spot check.
_SPOT_QUESTIONS = {
    "prompt_consistency": "Does it show the set-up and the steps of the prompt?",
    "expected_phenomenon": "Does it show the expected phenomenon?",
    "dynamism": "Does everything else move as physics requires?",
    "immutability": "Do objects keep their shape and colour unless something changes them?",
    "coherence": "Is it one continuous scene, without flicker or jumps?",
}
_CHECKLIST_HEADING = "Take these statements as true of a correct video, and check each:"
_EVIDENCE_HEADING = "Measurements by vision models. They are hints; where they disagree, the frames win:"
_REFERENCE_HEADING = "A real recording of the experiment, for comparison only:\n"


class VideoScienceJudging(Judging[Experiment]):
    def prompts(self, settings: Settings) -> Prompts:
        folder = Path(__file__).parent / "prompts"
        return Prompts(folder, own_settings(settings).prompts, authors_wording(settings, "videoscience"))

    def feature_names(self, settings: Settings) -> list[str]:
        return ["evidence"] if own_settings(settings).evidence else []

    def assignments(
        self, settings: Settings, own: GeneratorClips[Experiment], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterator[Assignment]:
        section, prompts = own_settings(settings), self.prompts(settings)
        checklists = ChecklistWriter(judge, prompts, section.checklist_model, settings.store())
        rater = _Rater(section, judge, prompts, checklists)
        evidence = _current_evidence(own, feature_files, chosen_modules(settings))
        for name, clip in own.usable.items():
            experiment = own.case(name)
            rated = _RatedClip(clip, own.reference(name), evidence.get(name))
            yield Assignment("rubric", name, [partial(rater.rate, experiment, run_of(name, experiment.id), rated)])

    def deviations(self, settings: Settings, model: str) -> Iterator[str]:
        own, judge = own_settings(settings), settings.judge_of("videoscience")
        is_paper = settings.protocol_of("videoscience") == "paper"
        frames = own.max_frames or frame_cap(judge, paper.FRAMES)
        images = own.max_images or (paper.IMAGES if is_paper else frames)
        has_other_frames = not judge.sends_video and (frames, images) != (paper.FRAMES, paper.IMAGES)
        # The sentence on frames below covers judge.max_frames, which would otherwise count as a second deviation.
        expected = replace(_PAPER_JUDGE, max_frames=judge.max_frames) if has_other_frames else _PAPER_JUDGE
        yield from judge_deviations(settings, "videoscience", model, expected, {_PAPER_REPLY_RULES.tries})
        if has_other_frames:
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

    def as_audited(self, settings: Settings, judge: JudgeSettings, clip: ProbedClip) -> Part:
        """`max_images` cuts a clip short. The audit keeps their number, which a server may need, but spreads them."""
        own = own_settings(settings)
        most = own.max_frames or frame_cap(judge, paper.FRAMES)
        if own.max_images:
            most = min(most, max(own.max_images, _FEWEST_AUDITED_FRAMES))
        return clip_part(judge, clip, most, own.fps or judge.fps)

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        values = []
        for record in judge.records("rubric", RubricRecord):
            if record.error:
                continue
            clip = clip_id(record.id, record.run)
            for dimension in DIMENSIONS:
                metric, given = dimension.metric, record.rubric[dimension.key]
                values.append(JudgedValue(clip, record.id, dimension.key, metric.name, (metric.id,), given))
        return values

    def comments(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        record = judge.record("rubric", clip_id, RubricRecord)
        if record is None:
            return []
        if record.error:
            return [JudgeComment("The ratings", record.reply, "unscored", record.error)]
        ratings = "\n".join(f"{dimension.metric.name}: {record.rubric[dimension.key]}" for dimension in DIMENSIONS)
        return [JudgeComment("Ratings from 1 to 4", ratings, "", _flattened(record.explanations))]


class VideoScienceSpotCheck(SpotCheck[Experiment]):
    def questions(self, case: Experiment) -> list[SpotQuestion]:
        questions = []
        for dimension in DIMENSIONS:
            expected = case.expected if dimension.key == "expected_phenomenon" else ""
            questions.append(SpotQuestion(dimension.key, _SPOT_QUESTIONS[dimension.key], expected, dimension.metric.id))
        return questions


def parse_rating(reply: str) -> Rubric:
    """A score outside 1 to 4 makes the reply unreadable; the authors' script takes it for a percentage."""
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


@dataclass(frozen=True)
class _RatedClip:
    """A generated clip, with what the judge is given beside it."""

    clip: ProbedClip
    reference: ProbedClip | None
    cv_metrics: CvMetrics | None


@dataclass
class _Rater:
    settings: VideoScienceSettings
    judge: "Judge"
    prompts: Prompts
    checklists: ChecklistWriter

    def rate(self, experiment: Experiment, run: int, rated: _RatedClip) -> RubricRecord:
        record = RubricRecord(
            id=experiment.id, run=run, path=rated.clip.path, field=experiment.field, cv_metrics=rated.cv_metrics
        )
        checklist = experiment.checklist
        if checklist is None and self.settings.generate_checklists:
            written = self.checklists.write(experiment)
            if written.error:
                record.error = written.error
                return record
            checklist = written.checklist
            record.checklist_remark, record.checklist_deviation = written.remark, written.deviation
        verdict = self.judge.ask(self._query(experiment, rated, checklist))
        record.checklist = checklist
        record.error = verdict.reason
        record.reply = verdict.text
        record.request = verdict.request
        return record.model_copy(update=dict(verdict.value)) if verdict.value else record

    def _query(self, experiment: Experiment, rated: _RatedClip, checklist: Checklist | None) -> Query[Rubric]:
        video, recording = self._videos(rated)
        listed = _section(_CHECKLIST_HEADING, checklist)
        measured = self._measurements(rated.cv_metrics)
        context = [*recording, "The generated video:", *video] if recording else list(video)
        context += [text for text in (listed, measured) if text]
        steps = Steps(context, self._steps(experiment), _compose_scores)
        sampling = Sampling(self._reply_cap())
        authors = self.prompts.authors_for("rubric")
        if authors:
            text = paper.rubric_text(authors, experiment, checklist, rated.cv_metrics)
            if not rated.cv_metrics:
                text += measured  # empty, or a plan's stand-in
            query = Query([text, *video, *recording], steps, paper.parse_rating, sampling)
            return replace(
                query, json_schema={}, wire_format=WireFormat(states_image_detail=False), reply_rules=_PAPER_REPLY_RULES
            )
        parts = self.prompts.parts(
            "rubric",
            video=video,
            reference_video=recording,
            prompt=experiment.prompt,
            expected_phenomenon=experiment.expected,
            checklist=[listed],
            evidence=[measured],
        )
        return Query(parts, steps, parse_rating, sampling)

    def _steps(self, experiment: Experiment) -> list[Step]:
        steps = []
        for dimension in DIMENSIONS:
            claim = _CLAIMS[dimension.key].format(prompt=experiment.prompt, expected=experiment.expected)
            steps.append(Step(self.prompts.text("rate_dimension", claim=claim), tuple("1234")))
        return steps

    def _videos(self, rated: _RatedClip) -> tuple[list[Part], list[Part]]:
        """The generated one, and the real recording if there is one."""
        authors, settings, judge = self.prompts.authors, self.settings, self.judge.settings
        recording: list[Part] = []
        if authors:
            if rated.reference:
                recording = paper.video_parts(authors, settings, judge, rated.reference, is_reference=True)
            return paper.video_parts(authors, settings, judge, rated.clip), recording
        if rated.reference:
            recording = [_REFERENCE_HEADING, _video_part(settings, judge, rated.reference, share=2)]
        return [_video_part(settings, judge, rated.clip)], recording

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
        return _section(_EVIDENCE_HEADING, evidence_hints(cv_metrics) if cv_metrics else "pending")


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


def _video_part(settings: VideoScienceSettings, judge: JudgeSettings, clip: ProbedClip, share: int = 1) -> Part:
    """A clip as the built-in protocol sends it. With a `share` of 2 it gets half as many frames."""
    most = settings.max_frames or frame_cap(judge, paper.FRAMES)
    shown = clip_part(judge, clip, max(1, most // share), settings.fps or judge.fps)
    if isinstance(shown, Frames) and settings.max_images:
        return replace(shown, indices=shown.indices[: max(1, settings.max_images // share)])
    return shown


def _section(heading: str, content: object) -> str:
    return f"\n{heading}\n{json.dumps(content, ensure_ascii=False)}\n" if content else ""


def _compose_scores(answers: list[StepAnswer]) -> str:
    return json.dumps({"scores": {d.key: int(answer.text) for d, answer in zip(DIMENSIONS, answers, strict=True)}})


def _flattened(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return " ".join(_flattened(inner) for inner in value)
    return str(value)
