"""OpenCV's DIS optical flow: the stand-in for RAFT that needs no weights."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import cv2
import numpy as np

MIN_SIDE = 64  # DIS reads out of bounds on frames that are too thin for its pyramid


def dis_flows(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """For each pair of neighbouring RGB frames, the (H, W, 2) flow from the first to the second."""
    estimator = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    for first, second in pairwise(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames):
        height, width = first.shape
        padding = ((0, max(0, MIN_SIDE - height)), (0, max(0, MIN_SIDE - width)))
        yield estimator.calc(np.pad(first, padding, "edge"), np.pad(second, padding, "edge"), None)[:height, :width]
