"""OpenCV's area resize, several times faster: the same weights and order of sums, but on whole rows at once."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from worldgauge.compiling import compiled
from worldgauge.media.images import Size, resized

LEAST_OVERLAP = 1e-3  # of an old pixel with a new one; OpenCV leaves out anything less


def at_sizes(frame: np.ndarray, sizes: Sequence[Size]) -> list[np.ndarray]:
    """An RGB frame at each (width, height). Sizes of one width, as `max_side` gives, share most of their work."""
    results = {size: resized(frame, size) for size in sizes if _is_left_to_opencv(frame, size)}
    remaining = [size for size in sizes if size not in results]
    if remaining:
        results |= _shrunk(frame, remaining)
    return [results[size] for size in sizes]


def _shrunk(frame: np.ndarray, sizes: list[Size]) -> dict[Size, np.ndarray]:
    """First to each width, by merging the rows of the transposed frame, and from there to each height."""
    height, width, _ = frame.shape
    columns = cv2.transpose(frame.reshape(height, -1)).reshape(width, -1)
    narrowed: dict[int, np.ndarray] = {}
    results = {}
    for new_width, new_height in sizes:
        if new_width not in narrowed:
            narrowed[new_width] = cv2.transpose(_merged(columns, new_width).reshape(-1, height))
        levels = cv2.convertScaleAbs(_merged(narrowed[new_width], new_height))
        results[new_width, new_height] = levels.reshape(-1, new_width, 3)
    return results


def _is_left_to_opencv(frame: np.ndarray, size: Size) -> bool:
    """It has other methods for enlarging and for whole blocks of pixels. Only an even block's mean can lie halfway
    between two levels, where the methods round differently."""
    (height, width), (new_width, new_height) = frame.shape[:2], size
    if new_width >= width or new_height >= height:
        return True
    has_whole_blocks = width % new_width == 0 and height % new_height == 0
    return has_whole_blocks and (width // new_width) * (height // new_height) % 2 == 0


def _merged(rows: np.ndarray, count: int) -> np.ndarray:
    return _weighted_sums(rows, *_weights(len(rows), count))


@cache
def _weights(old: int, new: int) -> tuple[np.ndarray, np.ndarray]:
    """For each new row: the old rows that it may cover, and their shares of it."""
    scale = 1 / (new / old)
    starts = np.arange(new)[:, None] * scale
    sources = starts.astype(np.int64) + np.arange(int(scale) + 2)
    overlaps = np.minimum(starts + scale, sources + 1) - np.maximum(starts, sources)
    overlaps[(overlaps <= LEAST_OVERLAP) | (sources >= old)] = 0
    shares = overlaps / np.minimum(scale, old - starts)
    return sources.clip(max=old - 1), shares.astype(np.float32)


@compiled("(uint8[:, ::1], int64[:, ::1], float32[:, ::1])", "(float32[:, ::1], int64[:, ::1], float32[:, ::1])")
def _weighted_sums(rows: np.ndarray, sources: np.ndarray, shares: np.ndarray) -> np.ndarray:
    sums = np.empty((len(sources), rows.shape[1]), np.float32)
    for y in range(len(sums)):
        total = sums[y]
        total[:] = 0
        for term in range(sources.shape[1]):
            row, share = rows[sources[y, term]], shares[y, term]
            if share:
                for x in range(len(total)):
                    total[x] += share * row[x]
    return sums
