"""The stand-ins that need no weights: OpenCV's DIS optical flow for RAFT, and a rotation fitted to it for MapAnything.

The fit takes all image motion for rotation, so sideways travel past near objects reads as a turn.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from worldgauge.media.images import resized

MIN_SIDE = 64  # DIS reads out of bounds on frames that are too thin for its pyramid
WORKING_SIDE = 320
GRID_STEP = 4
TEXTURED_SHARE = 0.5
REWEIGHTINGS = 10


@dataclass(frozen=True)
class Lens:
    """Intrinsics as shares of the frame's width and height, so that they follow every resize."""

    fx: float
    fy: float
    cx: float = 0.5
    cy: float = 0.5

    @classmethod
    def from_field_of_view(cls, degrees: float, width: int, height: int) -> "Lens":
        fx = float(0.5 / np.tan(np.radians(degrees) / 2))
        return cls(fx, fx * width / height)

    def rays(self, points: np.ndarray, width: int, height: int) -> np.ndarray:
        """Unit directions (x right, y down, z forward) through pixel centres."""
        x = ((points[..., 0] + 0.5) / width - self.cx) / self.fx
        y = ((points[..., 1] + 0.5) / height - self.cy) / self.fy
        rays = np.stack([x, y, np.ones_like(x)], axis=-1)
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def dis_flows(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """For each pair of neighbouring RGB frames, the (H, W, 2) flow from the first to the second."""
    estimator = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    for first, second in pairwise(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames):
        height, width = first.shape
        padding = ((0, max(0, MIN_SIDE - height)), (0, max(0, MIN_SIDE - width)))
        yield estimator.calc(np.pad(first, padding, "edge"), np.pad(second, padding, "edge"), None)[:height, :width]


def camera_rotations(frames: Iterable[np.ndarray], lens: Lens) -> np.ndarray:
    """(N, 3, 3) camera-to-world rotations, the first being the identity."""
    recent: list[np.ndarray] = []

    def shrink(frame: np.ndarray) -> np.ndarray:
        scale = WORKING_SIDE / max(frame.shape[:2])
        small = resized(frame, (round(frame.shape[1] * scale), max(GRID_STEP * 2, round(frame.shape[0] * scale))))
        recent[:] = [*recent[-1:], small]
        return small

    rotations = [np.eye(3)]
    for flow in dis_flows(map(shrink, frames)):
        rotations.append(rotations[-1] @ _step(recent[0], flow, lens))
    return np.array(rotations)


def _step(frame: np.ndarray, flow: np.ndarray, lens: Lens) -> np.ndarray:
    height, width = flow.shape[:2]
    rows, columns = np.mgrid[GRID_STEP // 2 : height : GRID_STEP, GRID_STEP // 2 : width : GRID_STEP].reshape(2, -1)
    starts = np.stack([columns, rows], axis=-1).astype(float)
    ends = starts + flow[rows, columns]
    # Flow is only measured where there is texture; on a blank wall it is invented.
    texture = cv2.cornerMinEigenVal(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), 7)[rows, columns]
    usable = (texture > np.quantile(texture, 1 - TEXTURED_SHARE)) & ((ends >= 0) & (ends < (width, height))).all(1)
    if usable.sum() < 8:
        return np.eye(3)
    return _robust_rotation(lens.rays(ends[usable], width, height), lens.rays(starts[usable], width, height))


def _robust_rotation(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The rotation that takes `source` rays to `target` rays, with Cauchy weights against moving objects."""
    weights = np.ones(len(source))
    for _ in range(REWEIGHTINGS):
        left, _, right = np.linalg.svd((target * weights[:, None]).T @ source)
        rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
        residuals = np.linalg.norm(source @ rotation.T - target, axis=1)
        weights = 1 / (1 + (residuals / max(float(np.median(residuals)), 1e-6)) ** 2)
    return rotation
