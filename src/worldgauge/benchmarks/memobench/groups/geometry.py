"""How alike the depth maps of neighbouring samples are, before the subject leaves and after it returns."""

from itertools import pairwise
from statistics import fmean

import numpy as np

from worldgauge.benchmarks.memobench.group import (
    ClipFeatures,
    Columns,
    Context,
    Extractor,
    Group,
    Request,
    Task,
    mean_and_minimum,
    one_by_one,
    percent_metric,
)
from worldgauge.benchmarks.memobench.phases import spread

SAMPLES = 3
CosinesByPhase = dict[str, list[float]]


def request(task: Task) -> Request:
    frames = {phase: spread(*task.phases.span(phase), SAMPLES) for phase in "OR"}
    return {"frames": frames, "max_side": task.options.max_side}


@one_by_one
def extract(task: Task, context: Context) -> CosinesByPhase:
    from worldgauge.backbones.depth_anything import DepthAnything

    frames = context.request(task)["frames"]
    indices = sorted({*frames["O"], *frames["R"]})
    depths = context.models.get(DepthAnything).depths(context.frames(task.clip, indices))
    depth = dict(zip(indices, depths, strict=True))
    return {
        phase: [depth_cosine(depth[a], depth[b]) for a, b in pairwise(sampled)] for phase, sampled in frames.items()
    }


def depth_cosine(first: np.ndarray, second: np.ndarray) -> float:
    a, b = _stretched(first), _stretched(second)
    return float(np.clip(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-8), 0, 1))


def _stretched(depth: np.ndarray) -> np.ndarray:
    """Flat, and from 0 to 1."""
    return (depth - depth.min()).ravel().astype(float) / (np.ptp(depth) + 1e-8)


def formula(clip: ClipFeatures) -> Columns:
    by_phase: CosinesByPhase = clip.values["geometry"]
    phases = [cosines or [0.0] for cosines in by_phase.values()]  # a one-frame phase has no pair
    mean = sum(round(fmean(cosines), 4) for cosines in phases) / len(phases)  # the reference rounds each phase
    minimum = min(min(cosines) for cosines in phases)
    return mean_and_minimum("GeoConsistency", mean, minimum, "Geo3DConsistency")


GROUP = Group(
    "geometry",
    [percent_metric("geo3d_consistency", "3D consistency", "geometry", "Geo3DConsistency", "3DConsist")],
    {"official": [Extractor("geometry", "depth_anything", request, extract, ("depth_anything",))]},
    formula,
)
