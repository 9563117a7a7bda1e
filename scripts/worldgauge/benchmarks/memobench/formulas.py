"""Pure functions from features to the reference's per-clip columns, quirks and rounding included."""

import math
from collections.abc import Callable, Mapping
from statistics import fmean
from typing import Any

import numpy as np

from worldgauge.benchmarks.memobench.memory_score import memory_columns
from worldgauge.benchmarks.memobench.phases import PHASE_NAMES, Phases

Columns = dict[str, Any]
Features = Mapping[str, Any]  # a clip's features, by name
WARP_ERROR_SCALE = 0.15
LEAST_TURN_DEGREES = 10.0


def percent(raw: float, top: float = 1.0) -> float:
    """NumPy's rounding, as in pandas: Python's `round` differs on about 3% of values."""
    return float(np.round(np.clip(raw / top * 100, 0, 100), 1))


def scores_with_percent(raw: Mapping[str, float], top: float = 1.0) -> Columns:
    rounded = {name: round(value, 4) for name, value in raw.items()}
    return rounded | {f"{name}_pct": percent(value, top) for name, value in rounded.items()}


def mean_and_minimum(prefix: str, mean: float, minimum: float, combined: str) -> Columns:
    columns = scores_with_percent({f"{prefix}Mean": mean, f"{prefix}Min": minimum})
    blend = 0.7 * columns[f"{prefix}Mean_pct"] + 0.3 * columns[f"{prefix}Min_pct"]
    return columns | {combined: float(np.round(blend, 2))}


def overwritten_by_percent(name: str, raw: float) -> Columns:
    return dict.fromkeys([name, f"{name}_pct"], percent(round(raw, 4)))


def phase_means(feature: Mapping[str, Any], names: tuple[str, ...], phases: Phases, truth: Phases) -> Columns:
    position = {tuple(pair): index for index, pair in enumerate(feature["pairs"])}
    return {
        f"GT_{phase}_{name}": round(fmean(feature[name][position[pair]] for pair in phases.pairs(truth, phase)), 4)
        for phase in PHASE_NAMES
        for name in names
    }


def smoothness(motion: Mapping[str, Any], errors: str) -> float:
    """A phase with too few sampled frames has no errors, and counts as 0 in the reference."""
    return fmean(
        math.exp(-fmean(phase[errors]) / WARP_ERROR_SCALE) if phase[errors] else 0 for phase in motion.values()
    )


def degrees_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Geodesic angles. The arctangent stays accurate near zero, where the usual arccosine does not."""
    relative = np.swapaxes(first, -1, -2) @ second
    skew = np.linalg.norm(relative - np.swapaxes(relative, -1, -2), axis=(-2, -1)) / math.sqrt(2)
    return np.degrees(np.arctan2(skew, np.trace(relative, axis1=-2, axis2=-1) - 1))


def pixel(features: Features, phases: Phases, truth: Phases) -> Columns:
    return phase_means(features["pixel"], ("PSNR", "SSIM"), phases, truth)


def identity(features: Features, *_: Phases) -> Columns:
    feature = features["identity"]
    return mean_and_minimum("ObjIdentity", fmean(feature["mean"]), min(feature["min"]), "ObjIdentityConsistency")


def motion(features: Features, *_: Phases) -> Columns:
    columns = scores_with_percent({"TemporalScore": smoothness(features["motion"], "published")})
    return columns | {"MotionSmoothness": columns["TemporalScore_pct"]}


def lpips(features: Features, phases: Phases, truth: Phases) -> Columns:
    return phase_means(features["lpips"], ("LPIPS",), phases, truth)


def quality(features: Features, *_: Phases) -> Columns:
    columns = scores_with_percent({"AestheticScore": fmean(features["quality"]["aesthetic"])}, top=10)
    columns |= scores_with_percent({"ImageQuality": fmean(features["quality"]["quality"])})
    return columns | {
        "VisualQuality": float(np.round((columns["AestheticScore_pct"] + columns["ImageQuality_pct"]) / 2, 2))
    }


def geometry(features: Features, *_: Phases) -> Columns:
    phases = [cosines or [0.0] for cosines in features["geometry"].values()]  # a one-frame phase has no pair
    return mean_and_minimum("GeoConsistency", fmean(map(fmean, phases)), min(map(min, phases)), "Geo3DConsistency")


def reward(features: Features, *_: Phases) -> Columns:
    sigmoids = ((1 + math.tanh(value / 2)) / 2 for value in features["reward"]["reward"])
    return overwritten_by_percent("ImageRewardScore", fmean(sigmoids))


def revisit_similarity(features: Features, *_: Phases) -> Columns:
    return overwritten_by_percent("GTRevisitSim", fmean(features["revisit"]["cosine"]))


def camera(features: Features, *_: Phases) -> Columns:
    estimated, true = np.array(features["camera"]["rotations"]), np.array(features["camera"]["truth"])
    error = float(np.sqrt(np.mean(degrees_between(estimated[0].T @ estimated, true[0].T @ true) ** 2)))
    turn = float(degrees_between(true[0], true[-1]))
    steps = [np.swapaxes(rotations[:-1], 1, 2) @ rotations[1:] for rotations in (estimated, true)]
    return {
        **overwritten_by_percent("CameraControllability", max(0.0, 1 - error / max(turn, LEAST_TURN_DEGREES))),
        "ATE_RotDeg": round(error, 4),
        "TotalGT_RotDeg": round(turn, 4),
        "MeanRotErrorDeg": round(float(degrees_between(*steps).mean()), 4),
        "gt_poses": "estimated" if features["camera"]["truth_is_estimated"] else "given",
    }


def ors(features: Features, phases: Phases, _truth: Phases) -> Columns:
    confidences = features["visibility"]["confidence"]  # None for a frame without a detection
    detected = [confidence for confidence in confidences if confidence is not None]
    rate, confidence = len(detected) / len(confidences), fmean(detected) if detected else 0.0
    scores = {"ors": rate * confidence, "detection_rate": rate, "mean_confidence": confidence}
    counts = {
        "n_gen": phases.frames,
        "r_start": phases.reappear,
        "n_r_frames": len(confidences),
        "n_detected": len(detected),
    }
    return {name: round(score, 4) for name, score in scores.items()} | counts


def memory(features: Features, *_: Phases) -> Columns:
    """Its smoothness has the warp the right way round, and leaves out a phase too short to measure."""
    measured = {name: phase for name, phase in features["motion"].items() if phase["corrected"]}
    corrected = percent(smoothness(measured, "corrected")) if measured else None
    return memory_columns(features["memory"]) | {"CorrectedSmoothness": corrected}


FORMULAS: dict[str, Callable[[Features, Phases, Phases], Columns]] = {
    formula.__name__: formula
    for formula in (pixel, lpips, identity, motion, quality, geometry, camera, reward, revisit_similarity, ors, memory)
}
