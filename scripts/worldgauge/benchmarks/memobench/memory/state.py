"""Where a sight of the subject lies between two of the ground truth's states."""

from dataclasses import dataclass

import numpy as np

from worldgauge.benchmarks.memobench.memory.footage import Patches

CHANGED_SHARE = 0.15  # of the subject's patches
# DINOv2 hardly minds colour, in which many processes show. So this much CIELAB counts as much as wholly other tokens.
OTHER_COLOUR = 25.0
LIGHTNESS_WEIGHT = 0.5  # it also changes with the camera's exposure


@dataclass(frozen=True)
class Change:
    """The parts of the subject that differ most between two sights."""

    old: Patches
    new: Patches
    size: float  # 0 if there is none

    @classmethod
    def between(cls, earlier: Patches, later: Patches) -> "Change":
        old, new = _least_like(earlier, later), _least_like(later, earlier)
        return cls(old, new, float(_distances(old, later).mean() + _distances(new, earlier).mean()))

    def state(self, subject: Patches) -> float:
        """Above 0 if it is more like the new state than the old. Looks that differ from both cancel out."""
        return float(_distances(self.old, subject).mean() - _distances(self.new, subject).mean())


def extent_of_change(first: Patches, later: Patches) -> float:
    """How much of the subject has taken on new colours. Unlike a state, it also grows with more of the same."""
    return float(_colour_distances(later, first).min(axis=1).mean())


def _distances(patches: Patches, among: Patches) -> np.ndarray:
    """From each patch to its best match, wherever that lies."""
    return (1 - patches.tokens @ among.tokens.T + _colour_distances(patches, among)).min(axis=1)


def _colour_distances(patches: Patches, among: Patches) -> np.ndarray:
    differences = (patches.colours[:, None] - among.colours) * (LIGHTNESS_WEIGHT, 1, 1)
    return np.linalg.norm(differences, axis=-1) / OTHER_COLOUR


def _least_like(patches: Patches, others: Patches) -> Patches:
    count = max(1, round(CHANGED_SHARE * len(patches.tokens)))
    return patches[np.argsort(-_distances(patches, others), kind="stable")[:count]]
