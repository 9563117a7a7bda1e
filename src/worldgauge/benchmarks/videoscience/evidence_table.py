"""The vision modules: which weights each needs, and which of its numbers the judge is told."""

from dataclasses import dataclass, replace
from typing import Any

from worldgauge.backbones.weights import Source, source_of
from worldgauge.benchmarks.videoscience.settings import own_settings
from worldgauge.io.records import Record
from worldgauge.settings.root import Settings


@dataclass(frozen=True)
class Module:
    weights: str
    hints: tuple[str, ...]


class CvMetrics(Record):
    """The reference's cv_metrics.json."""

    video: str
    ref_video: str | None
    text_prompt: str
    device: str
    modules_requested: list[str]
    results: dict[str, dict[str, Any]]  # by module: its own fields, or `error`
    video_fps: float | None
    num_frames_sampled: int


MODULES = {
    "grounding_dino": Module("grounding_dino", ("unique_phrases", "frames_with_any_detection_ratio")),
    "bytetrack": Module("grounding_dino", ("num_tracks", "avg_track_length_frames", "coherence_score")),
    "raft": Module("raft", ("mean_flow_magnitude", "mean_flow_direction_degrees")),
    "clip4clip": Module("clip4clip", ("similarity_cosine",)),
    "lpips": Module("lpips_vgg", ("lpips_mean",)),
}


def chosen_modules(settings: Settings) -> list[str]:
    asked = own_settings(settings).evidence
    return sorted(MODULES if asked is True else set(asked or ()))


def evidence_sources(settings: Settings) -> dict[str, Source]:
    has_references = bool(own_settings(settings).reference_videos)
    needed = [name for name in chosen_modules(settings) if name != "lpips" or has_references]
    names = sorted({MODULES[name].weights for name in needed})
    return {name: replace(source_of(name, settings.backbones), needed_by="videoscience.evidence") for name in names}


def hints(cv_metrics: CvMetrics) -> dict[str, dict[str, Any]]:
    return {
        name: {field: _rounded(result[field]) for field in MODULES[name].hints}
        for name, result in cv_metrics.results.items()
        if "error" not in result
    }


def _rounded(value: object) -> object:
    """So that noise in the last digits does not turn a paid request into a new one."""
    return round(value, 2) if isinstance(value, float) else value
