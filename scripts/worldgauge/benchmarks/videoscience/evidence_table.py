"""The vision modules: which weights each needs, and which of its numbers the judge is told."""

from dataclasses import dataclass, replace
from typing import Any

from worldgauge.backbones.weights import Source, source_of
from worldgauge.settings.root import Settings


@dataclass(frozen=True)
class Module:
    weights: str
    hints: tuple[str, ...]


MODULES = {
    "grounding_dino": Module("grounding_dino", ("unique_phrases", "frames_with_any_detection_ratio")),
    "bytetrack": Module("grounding_dino", ("num_tracks", "avg_track_length_frames", "coherence_score")),
    "raft": Module("raft", ("mean_flow_magnitude", "mean_flow_direction_degrees")),
    "clip4clip": Module("clip4clip", ("similarity_cosine",)),
    "lpips": Module("lpips_vgg", ("lpips_mean",)),
}


def chosen_modules(settings: Settings) -> list[str]:
    asked = settings.videoscience.evidence
    return sorted(MODULES if asked is True else set(asked or ()))


def evidence_sources(settings: Settings) -> dict[str, Source]:
    needed = (name for name in chosen_modules(settings) if name != "lpips" or settings.videoscience.reference_videos)
    names = sorted({MODULES[name].weights for name in needed})
    return {name: replace(source_of(name, settings.backbones), needed_by="videoscience.evidence") for name in names}


def hints(cv_metrics: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Rounded, so that noise in the last digits does not turn a paid request into a new one."""
    return {
        name: {
            field: round(value, 2) if isinstance(value := result[field], float) else value
            for field in MODULES[name].hints
        }
        for name, result in cv_metrics["results"].items()
        if "error" not in result
    }
