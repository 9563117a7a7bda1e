"""Recognises a grid of samples, which many training scripts save in place of one clip."""

import math

import numpy as np

from worldgauge.media.thumbnails import CODEC_NOISE_LEVEL

TILE_COUNTS = (2, 3, 4)  # along one side; a multiple of these has their seams too
SEAM_CONTRAST = 2.5  # times the steps just beside it
SAME_DETAIL = 0.85  # the correlation of two tiles' edges
EDGE_LEVEL = 2.0  # in grey levels; below it a tile has no detail to compare


def is_grid(thumbnails: np.ndarray) -> bool:
    """Tiles that start from one picture, or seams that stay in place both across and down.

    A seam in one direction alone may be a horizon, or a comparison that the prompt asks for.
    """
    frames = thumbnails[[0, len(thumbnails) // 2, -1]].astype(float)
    both_ways = [frames, frames.transpose(0, 2, 1)]
    if any(_repeats(turned[0], count) for turned in both_ways for count in TILE_COUNTS):
        return True
    return all(any(_has_seams(turned, count) for count in TILE_COUNTS) for turned in both_ways)


def _repeats(frame: np.ndarray, count: int) -> bool:
    """Edges are compared, since the two halves of any landscape are alike in their sky and their ground."""
    edges, width = frame[:, 2:] - frame[:, :-2], frame.shape[1] / count
    inner = np.arange(1, int(width) - 3)  # without the columns at the seams, where padding lies
    columns = np.arange(edges.shape[1])
    tiles = [np.array([np.interp(index * width + inner, columns, row) for row in edges]) for index in range(count)]
    # Stripes, as of a fence, also repeat, but do not change on the way down.
    details = np.stack([(tile[2:] - tile[:-2]).ravel() for tile in tiles])
    return bool(details.std(axis=1).min() > EDGE_LEVEL and np.corrcoef(details).min() > SAME_DETAIL)


def _has_seams(frames: np.ndarray, count: int) -> bool:
    steps = np.abs(np.diff(frames, axis=2))  # step n lies between columns n and n + 1
    for index in range(1, count):
        place = index * frames.shape[2] / count
        first, last = math.floor(place) - 1, math.ceil(place) - 1
        # Medians, so that it must run along most of the frame.
        seam = np.median(steps[:, :, first : last + 1].sum(axis=2), axis=1)
        beside = np.median(steps[:, :, [first - 3, first - 2, last + 2, last + 3]], axis=(1, 2))
        seam -= (last - first) * beside  # a seam within a pixel takes two steps, and so does a plain slope
        if (seam < np.maximum(CODEC_NOISE_LEVEL, SEAM_CONTRAST * beside)).any():
            return False
    return True
