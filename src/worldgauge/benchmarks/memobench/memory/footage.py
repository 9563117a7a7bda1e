"""A clip as the memory group sees it: small whole frames to follow, and the DINOv2 patches of a few."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import cv2
import numpy as np

from worldgauge.benchmarks.memobench.memory.travel import CameraPath, camera_path

PATCH_PIXELS = 14
PATCHES = 336  # about; 24 by 14 for a wide frame
MOST_FRAMES = 160

Patches = np.ndarray  # the tokens of a frame, by row and column; or some of them, in a list
# From RGB frames to each one's patch tokens, at unit length and row by row.
Encoder = Callable[[Sequence[np.ndarray]], Iterable[np.ndarray]]


def followed_frames(count: int) -> list[int]:
    """A long clip is thinned out evenly."""
    return np.linspace(0, count - 1, min(count, MOST_FRAMES)).round().astype(int).tolist()


class Footage:
    def __init__(self, frames: Iterable[np.ndarray], encode: Encoder) -> None:
        self._frames = [_small(frame) for frame in frames]
        self._encode = encode
        self._patches: dict[int, Patches] = {}
        self.greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in self._frames]
        self.last = len(self._frames) - 1

    @cached_property
    def path(self) -> CameraPath:
        return camera_path(self.greys)

    def patches(self, indices: Sequence[int]) -> list[Patches]:
        lacking = sorted(set(indices) - self._patches.keys())
        rows, columns = (side // PATCH_PIXELS for side in self.greys[0].shape)
        for index, tokens in zip(lacking, self._encode([self._frames[index] for index in lacking]), strict=True):
            self._patches[index] = tokens.reshape(rows, columns, -1)
        return [self._patches[index] for index in indices]


def _small(frame: np.ndarray) -> np.ndarray:
    aspect = np.clip(frame.shape[1] / frame.shape[0], 1 / 4, 4)
    rows = round((PATCHES / aspect) ** 0.5)
    size = round(PATCHES / rows) * PATCH_PIXELS, rows * PATCH_PIXELS
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
