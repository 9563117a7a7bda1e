"""One clip's features, frame by frame."""

from collections.abc import Mapping
from typing import Any

from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.benchmarks.views import Curve

LIKENESS = {"PSNR": "pixel", "SSIM": "pixel", "LPIPS": "lpips"}  # each quantity's feature
MEANINGS = {
    "PSNR": "PSNR against the ground truth, in dB; higher is better",
    "SSIM": "SSIM against the ground truth; higher is better",
    "LPIPS": "LPIPS against the ground truth; lower is better",
}
# By feature: the list to show, and what it is.
SAMPLED = {
    "identity": ("mean", "Likeness to the first frame (DINOv2); higher is better"),
    "visibility": ("confidence", "Confidence that the subject is in view"),
    "quality": ("quality", "Image quality (CLIP-IQA+); higher is better"),
}
GROUPS = ("pixel", "lpips", "identity", "ors", "quality")


def likeness_by_frame(values: Mapping[str, Any], quantity: str, phases: Phases, truth: Phases) -> list[float]:
    by_pair = dict(zip(map(tuple, values["pairs"]), values[quantity], strict=True))
    return [by_pair[pair] for pair in phases.pairs(truth, "ALL")]


def curves(features: Mapping[str, Any], phases: Phases, truth: Phases) -> list[Curve]:
    found = []
    for quantity, feature in LIKENESS.items():
        if feature in features:
            values = likeness_by_frame(features[feature], quantity, phases, truth)
            found.append(Curve(MEANINGS[quantity], list(range(phases.frames)), values))
    for feature, (key, meaning) in SAMPLED.items():
        if key in features.get(feature, {}):
            # Only SAM 3 leaves a frame without a value, and that says that it found nothing.
            found.append(
                Curve(meaning, features[feature]["frames"], [value or 0.0 for value in features[feature][key]])
            )
    return found
