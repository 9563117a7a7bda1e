"""The entries of cv_metrics.json, with the reference's sampling and fields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from worldgauge.backbones.models import Models
from worldgauge.errors import ClipError
from worldgauge.media.clip import ProbedClip
from worldgauge.media.decode import read_frames
from worldgauge.settings.root import MediaSettings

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


def sample(clip: ProbedClip, most: int, rate: float | None = None) -> list[int]:
    """The reference's rule, which can drop almost the second half of a clip."""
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


def _centre(frame: np.ndarray, height: int, width: int) -> np.ndarray:
    top, left = (frame.shape[0] - height) // 2, (frame.shape[1] - width) // 2
    return np.ascontiguousarray(frame[top : top + height, left : left + width])


NETWORKS: dict[str, Callable[[Subject, Models], Result]] = {
    m.__name__: m for m in (grounding_dino, raft, clip4clip, lpips)
}
