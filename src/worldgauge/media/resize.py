"""Frame sizes."""

import cv2
import numpy as np

Size = tuple[int, int]  # width and height


def capped_size(width: int, height: int, max_side: int) -> Size:
    """The size with its long side at most `max_side`; never larger than it was."""
    scale = min(1.0, max_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def resized(frame: np.ndarray, size: Size) -> np.ndarray:
    return frame if frame.shape[1::-1] == size else cv2.resize(frame, size, interpolation=cv2.INTER_AREA)


def capped(frame: np.ndarray, max_side: int) -> np.ndarray:
    return resized(frame, capped_size(frame.shape[1], frame.shape[0], max_side))
