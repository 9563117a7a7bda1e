"""Takes the frames for a benchmark's strip out of the videos. `strip_figure.py` draws them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from worldgauge.benchmarks.listing import BaseCase
from worldgauge.benchmarks.shards import GeneratorClips, read_generator_clips
from worldgauge.benchmarks.views import Phase
from worldgauge.errors import ClipError, MachineFault, UserError
from worldgauge.media.clip import ProbedClip
from worldgauge.media.clip_files import natural_key
from worldgauge.media.decode import read_frames
from worldgauge.media.images import capped, read_input_image
from worldgauge.report.contents import BenchmarkResults, cases_called
from worldgauge.scoring.checkpoints import models_of
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)

LONGEST_SIDE = 960  # in pixels


@dataclass(frozen=True)
class Frames:
    """Of one clip, or the word that stands in their place."""

    pictures: list[np.ndarray] = field(default_factory=list)
    absence: str = ""


@dataclass(frozen=True)
class Moment:
    share: float  # of a clip's length
    phase: str = ""


@dataclass(frozen=True)
class StripCase:
    id: str
    moments: list[Moment]
    given: dict[str, Frames]  # by label: its ground truth or reference, or else its input image, or else nothing
    generated: dict[str, Frames]  # by model


@dataclass(frozen=True)
class Strip:
    labels: dict[str, str]  # by model
    cases: list[StripCase]


def strip_of(results: BenchmarkResults, settings: Settings) -> Strip:
    """A model is shown at the step that stands for it in the tables, by the first of the seeds that count there."""
    benchmark = results.benchmark
    owners = {own.generator: own for own in (read_generator_clips(path, benchmark.case_type) for path in results.clips)}
    shown, labels = {}, {}
    for model in models_of(benchmark.metric_set, results.ranked, settings.layout()):
        if runs := [run.name for run in model.in_tables.runs if run.name in owners]:
            shown[model.name], labels[model.name] = owners[runs[0]], model.in_tables.label

    cases = {key: case for own in owners.values() for key, case in own.cases.items()}
    references = {key: clip for own in owners.values() for key, clip in own.references.items()}
    chosen = []
    for key in cases_called(benchmark.target, cases, settings.figures.cases[benchmark.target]):
        case, reference = cases[key], references.get(key)
        phases = benchmark.report.phases(case, reference) if reference and reference.ok else []
        moments = moments_in(phases or [Phase("", 0, 1)], settings.figures.frames)
        generated = {name: _frames(_first_clip(own, key), moments, settings) for name, own in shown.items()}
        chosen.append(StripCase(case.id, moments, _given(case, reference, moments, settings), generated))
    return Strip(labels, chosen)


def moments_in(phases: Sequence[Phase], count: int) -> list[Moment]:
    """The first frame, the last, and others between. Each phase gets its share of them, however short it is."""
    if len(phases) == 1:
        return [Moment(number / (count - 1), phases[0].name) for number in range(count)]
    owners = [phases[int((number + 0.5) * len(phases) / count)] for number in range(count)]
    moments = []
    for phase in dict.fromkeys(owners):
        own = owners.count(phase)
        moments += [Moment(phase.start + (phase.end - phase.start) * (n + 0.5) / own, phase.name) for n in range(own)]
    return [Moment(0, phases[0].name), *moments[1:-1], Moment(1, phases[-1].name)]


def _first_clip(own: GeneratorClips[Any], case: str) -> ProbedClip:
    """A case may have several runs."""
    names = sorted((name for name, key in own.case_of.items() if key == case), key=natural_key)
    return own.clips[names[0]] if names else ProbedClip(status="missing")


def _given(
    case: BaseCase, reference: ProbedClip | None, moments: list[Moment], settings: Settings
) -> dict[str, Frames]:
    if reference:
        return {case.reference_label.capitalize(): _frames(reference, moments, settings)}
    if not case.input_image:
        return {}
    try:
        return {"Input image": Frames([read_input_image(case.input_image, LONGEST_SIDE)])}
    except ClipError as error:
        return {"Input image": _unusable(case.input_image, error)}


def _frames(clip: ProbedClip, moments: list[Moment], settings: Settings) -> Frames:
    if not clip.ok:
        return Frames(absence="missing" if clip.status == "missing" else "unusable")
    indices = [round(moment.share * (clip.frames - 1)) for moment in moments]
    clip.require_unchanged()
    try:
        frames = {index: capped(frame, LONGEST_SIDE) for index, frame in read_frames(clip, settings.media, indices)}
    except ClipError as error:
        return _unusable(clip.path, error)
    return Frames([frames[index] for index in indices])


def _unusable(path: str, error: ClipError) -> Frames:
    if isinstance(error, MachineFault):  # a paper must not blame the clip for it
        raise UserError(f"{path}: {error}")
    log.warning("The strip of frames shows %s as unusable: %s", path, error)
    return Frames(absence="unusable")
