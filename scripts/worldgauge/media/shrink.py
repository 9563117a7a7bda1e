"""OpenCV's area resize as matrix products, which processors do faster.

The weights are the same. Only the order of the sums differs, so a value that lies halfway between two levels can be
rounded the other way.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from worldgauge.media.resize import Size, resized

# Of the output, per product. Larger bands multiply more zeros, and smaller ones cost more calls.
BAND_ROWS = 8
BAND_COLUMNS = 5
STRIP_ROWS = 48
LEAST_ROWS_PER_PRODUCT = 1024  # where the weights seldom repeat, strips are taller


@dataclass(frozen=True)
class _Band:
    source: slice
    target: slice
    weights: np.ndarray


def at_sizes(frame: np.ndarray, sizes: Sequence[Size]) -> list[np.ndarray]:
    """An RGB frame at each (width, height). Sizes of one width, as `max_side` gives, share most of their work."""
    results = {size: resized(frame, size) for size in sizes if not _is_slow_in_opencv(frame, size)}
    remaining = [size for size in sizes if size not in results]
    narrow = {width: _narrowed(frame, width) for width in {width for width, _ in remaining}}
    results |= {(width, height): _lowered(narrow[width], height) for width, height in remaining}
    return [results[size] for size in sizes]


def _is_slow_in_opencv(frame: np.ndarray, size: Size) -> bool:
    """It enlarges by another method, and has a quick one, with its own rounding, for halving."""
    (height, width), (new_width, new_height) = frame.shape[:2], size
    is_halved = (2 * new_width, 2 * new_height) == (width, height)
    return new_width < width and new_height < height and not is_halved


def _narrowed(frame: np.ndarray, new_width: int) -> np.ndarray:
    """Rows of floats. It goes strip by strip, so that the wide ones stay in the processor's cache."""
    height, width, _ = frame.shape
    repeats, bands = _column_bands(width, new_width)
    rows = max(STRIP_ROWS, LEAST_ROWS_PER_PRODUCT // repeats)
    narrow = np.empty((height, 3 * new_width), np.float32)
    for start in range(0, height, rows):
        source = frame[start : start + rows].reshape(-1, 3 * width // repeats).astype(np.float32)
        target = narrow[start : start + rows].reshape(len(source), -1)
        for band in bands:
            np.matmul(source[:, band.source], band.weights, out=target[:, band.target])
    return narrow


def _lowered(rows: np.ndarray, new_height: int) -> np.ndarray:
    small = np.empty((new_height, rows.shape[1]), np.uint8)
    for band in _row_bands(len(rows), new_height):
        cv2.convertScaleAbs(band.weights @ rows[band.source], small[band.target])
    return small.reshape(new_height, -1, 3)


@cache
def _row_bands(old: int, new: int) -> list[_Band]:
    return _bands(old, new, BAND_ROWS)


@cache
def _column_bands(old: int, new: int) -> tuple[int, list[_Band]]:
    """How often the weights repeat along a row, and one repeat's bands. One product serves a band in every repeat."""
    counts = range(2, new // BAND_COLUMNS + 1)
    repeats = max((count for count in counts if old % count == 0 and new % count == 0), default=1)
    return repeats, [_for_colours(band) for band in _bands(old // repeats, new // repeats, BAND_COLUMNS)]


def _for_colours(band: _Band) -> _Band:
    """For a row of red, green and blue in turn. The zeros between the colours cost less than taking them apart."""
    source, target = (slice(3 * pixels.start, 3 * pixels.stop) for pixels in (band.source, band.target))
    return _Band(source, target, np.kron(band.weights.T, np.eye(3, dtype=np.float32)))


def _bands(old: int, new: int, length: int) -> list[_Band]:
    """A weight is the share of a new pixel that an old one covers."""
    bands = []
    for start in range(0, new, length):
        stop = min(start + length, new)
        edges = np.arange(start, stop + 1)[:, None] * old / new
        pixels = np.arange(int(edges[0, 0]), int(np.ceil(edges[-1, 0])))
        covered = (np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)).clip(0)
        source = slice(int(pixels[0]), int(pixels[-1]) + 1)
        bands.append(_Band(source, slice(start, stop), (covered * new / old).astype(np.float32)))
    return bands
