"""Evidence is what five vision modules measure on a clip. The judge is told a few of their numbers as hints.

This file says which weights each module needs, and which numbers those are. `extraction.py` runs the modules.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from worldgauge.backbones.weights import Source, source_of
from worldgauge.benchmarks.abilities import Features
from worldgauge.benchmarks.features import FeatureSpec
from worldgauge.benchmarks.shards import Shard
from worldgauge.benchmarks.videoscience.data import Experiment
from worldgauge.benchmarks.videoscience.settings import own_settings
from worldgauge.io.records import Record
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.backbones.models import Models


@dataclass(frozen=True)
class VisionModule:
    weights: str
    hints: tuple[str, ...]  # the fields of its result that the judge is told


MODULES = {
    "grounding_dino": VisionModule("grounding_dino", ("unique_phrases", "frames_with_any_detection_ratio")),
    "bytetrack": VisionModule("grounding_dino", ("num_tracks", "avg_track_length_frames", "coherence_score")),
    "raft": VisionModule("raft", ("mean_flow_magnitude", "mean_flow_direction_degrees")),
    "clip4clip": VisionModule("clip4clip", ("similarity_cosine",)),
    "lpips": VisionModule("lpips_vgg", ("lpips_mean",)),
}


class CvMetrics(Record):
    """One clip's evidence, as the authors' cv_metrics.json has it."""

    video: str
    ref_video: str | None
    text_prompt: str
    device: str
    modules_requested: list[str]
    results: dict[str, dict[str, Any]]  # by module: its own fields, or `error`
    video_fps: float | None
    num_frames_sampled: int


class VideoScienceFeatures(Features[Experiment]):
    def weights(self, settings: Settings) -> dict[str, Source]:
        return evidence_sources(settings)

    def specs(self, settings: Settings, shard: Shard[Experiment], models: "Models") -> Iterable[FeatureSpec]:
        from worldgauge.benchmarks.videoscience.extraction import evidence_specs

        return evidence_specs(settings, shard, models)


def chosen_modules(settings: Settings) -> list[str]:
    asked = own_settings(settings).evidence
    return sorted(MODULES if asked is True else set(asked or ()))


def evidence_sources(settings: Settings) -> dict[str, Source]:
    has_references = bool(own_settings(settings).reference_videos)
    needed = [name for name in chosen_modules(settings) if name != "lpips" or has_references]
    names = sorted({MODULES[name].weights for name in needed})
    return {name: replace(source_of(name, settings.backbones), needed_by="videoscience.evidence") for name in names}


def evidence_hints(cv_metrics: CvMetrics) -> dict[str, dict[str, Any]]:
    return {
        name: {field: _rounded(result[field]) for field in MODULES[name].hints}
        for name, result in cv_metrics.results.items()
        if "error" not in result
    }


def _rounded(value: object) -> object:
    """So that noise in the last digits does not turn a paid request into a new one."""
    return round(value, 2) if isinstance(value, float) else value
