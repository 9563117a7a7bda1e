"""ByteTrack, through the package that VideoScience uses; the maintained ones have other thresholds."""

from collections.abc import Sequence

import numpy as np
from cjm_byte_track.core import BYTETracker


def tracks(boxes_per_frame: Sequence[list[list[float]]], fps: float) -> dict[int, list[int]]:
    """The frames in which each track is reported. Boxes are x1, y1, x2, y2, score."""
    tracker = BYTETracker(track_thresh=0.5, track_buffer=30, match_thresh=0.8, frame_rate=fps)
    found: dict[int, list[int]] = {}
    for index, boxes in enumerate(boxes_per_frame):
        # A box with no area, left by clamping to the frame, would put NaN into the Kalman filter.
        if solid := [box for box in boxes if box[2] > box[0] and box[3] > box[1]]:
            for track in tracker.update(np.array(solid, dtype=float), (1, 1), (1, 1)):
                found.setdefault(int(track.track_id), []).append(index)
    return found
