"""Computes the evidence for one shard, with the authors' sampling of frames and the fields of their cv_metrics.json.

Each network's result is stored by itself, so that choosing one more module computes only that one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.features import FeatureEntry, FeatureJob, FeatureSpec
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.benchmarks.videoscience.data import Experiment
from worldgauge.benchmarks.videoscience.evidence import MODULES, CvMetrics, chosen_modules
from worldgauge.errors import ClipError, MachineFault, UserError
from worldgauge.io.records import as_json
from worldgauge.media.clip import ProbedClip
from worldgauge.media.decode import read_frames
from worldgauge.settings.root import MediaSettings, Settings
from worldgauge.versions.computation import made_with

SAMPLED_FRAMES, DETECTION_FRAMES, MOST_PAIRS = 128, 16, 32
Result = dict[str, Any]


@dataclass(frozen=True)
class Subject:
    clip: ProbedClip
    reference: ProbedClip | None
    prompt: str
    limits: MediaSettings

    def frames(self, indices: list[int], clip: ProbedClip | None = None) -> Iterator[np.ndarray]:
        return (frame for _, frame in read_frames(clip or self.clip, self.limits, indices))


def extract_evidence(
    settings: Settings, shard_file: Path, weight_files: Sequence[Path], output: Path, threads: int
) -> None:
    extract_evidence_with(settings, shard_file, Models(settings.backbones, read_weights(weight_files), threads), output)


def extract_evidence_with(settings: Settings, shard_file: Path, models: Models, output: Path) -> None:
    shard = read_shards([shard_file], Experiment)
    subjects = _subjects(settings, shard)
    job = FeatureJob(f"Vision evidence, shard {output.stem}", ["evidence"], len(subjects), settings.store(), models)
    for (generator, name), subject in subjects.items():
        job.add("evidence", generator, name, _entry(job, chosen_modules(settings), subject, models))
    job.write(output)


def evidence_specs(settings: Settings, shard: Shard[Experiment], models: Models) -> Iterator[FeatureSpec]:
    """All that `extract_evidence` would look for in the store."""
    for subject in _subjects(settings, shard).values():
        for module in chosen_modules(settings):
            yield _spec(module, subject, models)


def sample(clip: ProbedClip, most: int, rate: float | None = None) -> list[int]:
    """The authors' rule, which can drop almost the second half of a clip."""
    indices = list(range(0, clip.frames, max(1, round(clip.rate / rate)) if rate else 1))
    return indices[:: max(1, len(indices) // most)][:most]


def grounding_dino(subject: Subject, models: Models) -> Result:
    from worldgauge.backbones.grounding_dino import GroundingDino

    frames = subject.frames(sample(subject.clip, DETECTION_FRAMES))
    found = list(models.get(GroundingDino).detections(frames, subject.prompt))
    return {
        "text_prompt": subject.prompt,
        "num_frames_evaluated": len(found),
        "frame_size": [subject.clip.height, subject.clip.width],
        "unique_phrases": sorted({phrase for phrases, _ in found for phrase in phrases}),
        "frames_with_any_detection_ratio": fmean(bool(boxes) for _, boxes in found),
        "per_frame": [
            {"frame_index": index, "num_detections": len(boxes), "phrases": phrases}
            | {"scores": [box[4] for box in boxes], "boxes_xyxy": boxes}
            for index, (phrases, boxes) in enumerate(found)
        ],
        "detections_per_frame": [{"frame_index": index, "boxes": boxes} for index, (_, boxes) in enumerate(found)],
    }


def bytetrack(detections: Result, fps: float | None) -> Result:
    from worldgauge.backbones.bytetrack import tracks

    boxes = [frame["boxes"] for frame in detections["detections_per_frame"]]
    found = {str(track): frames for track, frames in tracks(boxes, fps or 24).items()}
    length = fmean(map(len, found.values())) if found else 0.0
    coverage = len({frame for frames in found.values() for frame in frames}) / len(boxes)
    return {
        "num_tracks": len(found),
        "avg_track_length_frames": length,
        "track_lengths": {track: len(frames) for track, frames in found.items()},
        "track_frame_indices": found,
        "track_spans": {track: {"start_frame": frames[0], "end_frame": frames[-1]} for track, frames in found.items()},
        "track_frame_coverage": coverage,
        "coherence_score": min(1.0, length / len(boxes) * coverage),
    }


def raft(subject: Subject, models: Models) -> Result:
    from worldgauge.backbones.raft import Raft

    height, width = subject.clip.height // 8 * 8, subject.clip.width // 8 * 8
    frames = (
        _centre(frame, height, width)
        for frame in subject.frames(sample(subject.clip, SAMPLED_FRAMES)[: MOST_PAIRS + 1])
    )
    magnitudes, directions = [], []
    for flow in models.get(Raft).flows(frames):
        magnitudes.append(float(np.hypot(flow[..., 0], flow[..., 1]).mean()))
        directions.append(float(np.degrees(np.arctan2(flow[..., 1], flow[..., 0])).mean()))  # not a circular mean
    if not magnitudes:
        raise ClipError("flow needs two frames")
    return {
        "num_pairs": len(magnitudes),
        "mean_flow_magnitude": fmean(magnitudes),
        "mean_flow_direction_degrees": fmean(directions),
        "per_pair_magnitude": magnitudes,
        "per_pair_direction_degrees": directions,
    }


def clip4clip(subject: Subject, models: Models) -> Result:
    from worldgauge.backbones.clip4clip import Clip4Clip

    indices = sample(subject.clip, MOST_PAIRS, rate=1)
    similarity = models.get(Clip4Clip).similarity(subject.frames(indices), subject.prompt)
    return {"text_prompt": subject.prompt, "num_frames_used": len(indices), "similarity_cosine": similarity}


def lpips(subject: Subject, models: Models) -> Result:
    """Frames are paired by position, with no alignment in time."""
    if subject.reference is None:
        raise ClipError("there is no reference video")
    from worldgauge.backbones.lpips_distance import Lpips

    clips, model = (subject.clip, subject.reference), models.get(Lpips, "lpips_vgg")
    count = min(MOST_PAIRS, *(clip.frames for clip in clips))
    height, width = min(clip.height for clip in clips), min(clip.width for clip in clips)
    streams = [subject.frames(sample(clip, SAMPLED_FRAMES)[:count], clip) for clip in clips]
    distances = [
        model.distance(*(model.taps(_centre(frame, height, width)) for frame in pair))
        for pair in zip(*streams, strict=True)
    ]
    return {"num_pairs": count, "lpips_mean": fmean(distances), "lpips_per_pair": distances}


NETWORKS: dict[str, Callable[[Subject, Models], Result]] = {
    m.__name__: m for m in (grounding_dino, raft, clip4clip, lpips)
}


def _centre(frame: np.ndarray, height: int, width: int) -> np.ndarray:
    top, left = (frame.shape[0] - height) // 2, (frame.shape[1] - width) // 2
    return np.ascontiguousarray(frame[top : top + height, left : left + width])


def _subjects(settings: Settings, shard: Shard[Experiment]) -> dict[tuple[str, str], Subject]:
    """By generator and clip id."""
    return {
        (own.generator, name): Subject(clip, own.reference(name), own.case(name).prompt, settings.media)
        for own in map(shard.of_generator, shard.generators)
        for name, clip in own.usable.items()
    }


def _entry(job: FeatureJob, modules: list[str], subject: Subject, models: Models) -> FeatureEntry:
    """Puts the modules' results together as the authors' cv_metrics.json."""
    clip = subject.clip
    results: dict[str, dict[str, Any]] = {}
    parts = []
    for name in modules:
        results[name] = {"module": name}
        part = job.get(_spec(name, subject, models), partial(_run_network, name, subject, models))
        if part.values is None:
            results[name]["error"] = part.error
            continue
        values = bytetrack(part.values, clip.fps) if name == "bytetrack" else part.values
        if "text_prompt" in values:
            results[name]["video_path"] = clip.path
        results[name] |= values
        parts.append(part)
    cv_metrics = CvMetrics(
        video=clip.path,
        ref_video=subject.reference.path if subject.reference else None,
        text_prompt=subject.prompt,
        device=", ".join(sorted({part.device for part in parts})),
        modules_requested=list(results),
        results=results,
        video_fps=clip.fps,
        num_frames_sampled=len(sample(clip, SAMPLED_FRAMES)),
    )
    functions = [bytetrack if name == "bytetrack" else NETWORKS[name] for name in results]
    return FeatureEntry(
        values=as_json(cv_metrics),
        made_with=made_with(*functions),
        digest=clip.digest,
        parts=[part.key for part in parts],
    )


def _network_of(module: str) -> str:
    """The tracker has no network: it follows the detector's boxes."""
    return "grounding_dino" if module == "bytetrack" else module


def _spec(module: str, subject: Subject, models: Models) -> FeatureSpec:
    network = _network_of(module)
    weights = models.identity({MODULES[network].weights} & set(models.weights))
    other_input: str | None = subject.prompt
    if network == "raft":
        other_input = None
    elif network == "lpips":
        other_input = subject.reference.digest if subject.reference else None
    depends_on = [weights, subject.clip.digest, other_input]
    return FeatureSpec((network,), made_with(NETWORKS[network]), depends_on, subject.clip, subject.reference)


def _run_network(module: str, subject: Subject, models: Models) -> dict[str, Any]:
    try:
        return NETWORKS[_network_of(module)](subject, models)
    except MachineFault as fault:
        # Going on would pay the judge for a verdict on part of the evidence.
        raise UserError(f"{subject.clip.path}: its {module} evidence is missing through {fault}.") from None
