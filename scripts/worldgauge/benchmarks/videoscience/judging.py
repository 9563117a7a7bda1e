"""Asks the judge to rate each video on the five dimensions."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from worldgauge.backbones.weights import weight_deviations
from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.feature_files import read_features
from worldgauge.benchmarks.judged import Assignment, Record
from worldgauge.benchmarks.shards import Shard
from worldgauge.benchmarks.videoscience.benchmark import run_of, templates
from worldgauge.benchmarks.videoscience.checklists import checklist_query
from worldgauge.benchmarks.videoscience.evidence_table import chosen_modules, evidence_sources, hints
from worldgauge.benchmarks.videoscience.experiments import Experiment
from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
from worldgauge.inputs.rows import column_key
from worldgauge.judge.description import judge_deviations
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Frames, Part, Query, Said, Sampling, Step, Steps
from worldgauge.judge.replies import last_object, plain_keys, rating
from worldgauge.judge.showing import frame_cap, show
from worldgauge.judge.wrapper import Judge
from worldgauge.media.clip import Clip
from worldgauge.settings.root import Settings
from worldgauge.settings.videoscience import VideoScienceSettings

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


def assignments(settings: Settings, shard: Shard, judge: Judge) -> Iterator[Assignment]:
    rater = _Rater(settings.videoscience, judge, templates(settings))
    references, evidence = shard.clips.get(REFERENCE, {}), _evidence(settings, shard)
    for generator in settings.generators_of("videoscience"):
        for name, clip in shard.clips[generator].items():
            experiment = Experiment(**shard.cases[shard.case_of[name]])
            if clip.ok:
                shown = _Shown(clip, references.get(experiment.id), evidence.get((generator, name)))
                task = partial(rater.rate, experiment, run_of(name, experiment.id), shown)
                yield Assignment(generator, "rubric", name, [task])


def deviations(settings: Settings, model: str) -> Iterator[str]:
    own, judge = settings.videoscience, settings.judge_of("videoscience")
    yield from judge_deviations(judge, model, PAPER_JUDGE, paper_sends_video=False)
    frames = own.max_frames or frame_cap(judge, PAPER_FRAMES)
    if not judge.sends_video and (frames, own.max_images, own.fps or judge.fps) != (PAPER_FRAMES, PAPER_IMAGES, None):
        seen = f"the first {own.max_images} of {frames}" if own.max_images else f"up to {frames}"
        yield f"The judge sees {seen} frames; the reference sends the first {PAPER_IMAGES} of {PAPER_FRAMES}."
    yield from weight_deviations(evidence_sources(settings), settings.backbones)
    if own.runs:
        yield f"Only run(s) {', '.join(map(str, own.runs))} of each prompt are judged."


def parse_rating(reply: str) -> dict[str, Any]:
    """A score outside 1 to 4 makes the reply unreadable; the reference would take it for a percentage."""
    found = last_object(reply, "scores")
    scores = plain_keys(found["scores"])
    rubric = {dimension.key: rating(scores.get(column_key(dimension.key)), 1, 4) for dimension in DIMENSIONS}
    return {"rubric": rubric, "explanations": found.get("explanations") or {}, "evidence": found.get("evidence") or []}


def _evidence(settings: Settings, shard: Shard) -> dict[tuple[str, str], dict[str, Any]]:
    """cv_metrics by generator and clip id. While planning it may not exist yet, and a stand-in takes its place."""
    if not (modules := chosen_modules(settings)):
        return {}
    layout = settings.layout("videoscience")
    entries = read_features(path for name in shard.names if (path := layout.features("evidence", name)).exists())
    found = {}
    for generator, clips in shard.clips.items():
        for name, clip in clips.items():
            entry = entries.get("evidence", {}).get(generator, {}).get(name)
            is_current = entry and entry["digest"] == clip.digest and entry["values"]["modules_requested"] == modules
            found[generator, name] = entry["values"] if entry and is_current else {"results": None}
    return found


@dataclass(frozen=True)
class _Shown:
    clip: Clip
    reference: Clip | None
    cv_metrics: dict[str, Any] | None


@dataclass
class _Rater:
    settings: VideoScienceSettings
    judge: Judge
    prompts: Prompts

    def rate(self, experiment: Experiment, run: int, shown: _Shown) -> Record:
        record: Record = {"id": experiment.id, "run": run, "path": shown.clip.path, "field": experiment.field}
        record["cv_metrics"] = shown.cv_metrics
        checklist = experiment.checklist
        if checklist is None and self.settings.generate_checklists:
            written = self.judge.ask(checklist_query(self.prompts, experiment, self.settings.checklist_model))
            if written.value is None and not written.is_pending:
                return record | {"error": f"no checklist: {written.reason}"}
            checklist = written.value or {"pending": [written.text]}
        verdict = self.judge.ask(self._query(experiment, shown, checklist))
        record |= {"checklist": checklist, "error": verdict.reason, "reply": verdict.text, "request": verdict.request}
        return record | (verdict.value or {})

    def _query(self, experiment: Experiment, shown: _Shown, checklist: dict[str, Any] | None) -> Query[dict[str, Any]]:
        video, reference = self._part(shown.clip, share=1), shown.reference
        label = "A real recording of the experiment, for comparison only:\n"
        recording: list[Part] = [label, self._part(reference, share=2)] if reference else []
        listed = _section("Take these statements as true of a correct video, and check each:", checklist)
        numbers = shown.cv_metrics and (hints(shown.cv_metrics) if shown.cv_metrics["results"] else "pending")
        measured = _section(
            "Measurements by vision models. They are hints; where they disagree, the frames win:", numbers
        )
        parts = self.prompts.parts(
            "rubric",
            video=[video],
            reference_video=recording,
            prompt=experiment.prompt,
            expected_phenomenon=experiment.expected,
            checklist=[listed],
            evidence=[measured],
        )
        context = [*recording, *["The generated video:"] * bool(reference), video, *filter(None, [listed, measured])]
        claims = [CLAIMS[d.key].format(prompt=experiment.prompt, expected=experiment.expected) for d in DIMENSIONS]
        steps = [Step(self.prompts.text("rate_dimension", claim=claim), tuple("1234")) for claim in claims]
        # Chat models such as gpt-4o reject the paper's budget of 20,480.
        budget = 20_480 if self.judge.settings.provider == "openai-responses" else 16_384
        return Query(parts, Steps(context, steps, _compose), parse_rating, Sampling(budget))

    def _part(self, clip: Clip, share: int) -> Part:
        most = self.settings.max_frames or frame_cap(self.judge.settings, PAPER_FRAMES)
        shown = show(self.judge.settings, clip, max(1, most // share), self.settings.fps or self.judge.settings.fps)
        if isinstance(shown, Frames) and self.settings.max_images:
            return replace(shown, indices=shown.indices[: max(1, self.settings.max_images // share)])
        return shown


def _section(heading: str, content: object) -> str:
    return f"\n{heading}\n{json.dumps(content, ensure_ascii=False)}\n" if content else ""


def _compose(answers: list[Said]) -> str:
    return json.dumps({"scores": {d.key: int(answer.text) for d, answer in zip(DIMENSIONS, answers, strict=True)}})
