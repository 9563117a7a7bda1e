"""Tracks points from frame to frame, to tell travelling out of the picture from merely no longer being seen.

Positions are (x, y) in shares of the frame's width and height.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

CELL = 14  # pixels; one point in each, so that a busy corner of the picture cannot outvote the rest
LEAST_TEXTURE = 2e-5  # the smaller eigenvalue of the gradients: above compression noise on a blank wall
ROUND_TRIP_PIXELS = 1.0
LEAST_CORRELATION = 0.6  # the correlation between a point's surroundings in two frames
FEWEST_POINTS = 5
# A point moves with the scene if it is this near to where the camera's motion puts it. Parallax grows with speed.
AGREEING_PIXELS, AGREEING_SHARE = 1.0, 0.6
FAR_APART = 0.35
LONGEST_GAP = 3  # frames that may be too blurred or spoilt to follow
USUAL_SHARE_KEPT = 0.4
SUDDEN_SHIFTS = ((0, 0), (-0.15, 0), (0.15, 0), (-0.3, 0), (0.3, 0), (-0.45, 0), (0.45, 0), (0, -0.3), (0, 0.3))
WINDOW = 15
BORDER = 0.05  # a point that has travelled this near to the edge is on its way out
LEAST_TRAVEL = 0.1
FAR_TRAVEL = 0.5  # counts wherever it ends, since a fast turn is measured too short
WELL_OUT = 0.2  # about half of a subject's width
LEAVING_SHARE = 0.35  # of a subject's points; the rest may be background, or lost on the way


@dataclass(frozen=True)
class SceneMotion:
    """How the scene moves from one frame to the next."""

    shift: np.ndarray  # at the middle of the picture
    growth: float = 0.0  # as the camera goes forward

    def at(self, points: np.ndarray) -> np.ndarray:
        """Beyond the picture nothing is measured, so a place there moves like the nearest edge."""
        return self.shift + self.growth * (points.clip(0, 1) - 0.5)


CameraPath = list[SceneMotion | None]  # None at a cut, a fade or a covered lens, across which nothing can be carried


@dataclass(frozen=True)
class Exit:
    """Something's way out of the picture."""

    direction: np.ndarray
    outside: list[int]  # frames that should show none of it


def camera_path(greys: Sequence[np.ndarray]) -> CameraPath:
    """Only points that have moved with the scene so far say how it moves next, so nothing in front can pass for it."""
    path: CameraPath = []
    scene, speed = _corners(greys[0]), np.zeros(2)
    while len(path) < len(greys) - 1:
        start = len(path)
        for gap, later in enumerate(greys[start + 1 : start + 2 + LONGEST_GAP], start=1):
            measured = _best_motion(greys[start], later, scene, speed * gap)
            if measured:
                motion, scene = measured
                speed = motion.shift / gap
                path += [SceneMotion(speed, motion.growth / gap)] * gap
                break
        else:
            path.append(None)
            scene, speed = _corners(greys[start + 1]), np.zeros(2)
    return path


def backwards(path: CameraPath) -> CameraPath:
    return [SceneMotion(-motion.shift, -motion.growth) if motion else None for motion in reversed(path)]


def exit_with_scene(point: np.ndarray, path: CameraPath) -> Exit | None:
    """How a place is taken out of the picture by the camera's motion."""
    places = _carried(point, path)
    depths = [_depth_inside(place) for place in places]
    for frame, place in enumerate(places):
        travel = np.linalg.norm(place - point)
        if travel > FAR_TRAVEL or (depths[frame] < BORDER and travel > LEAST_TRAVEL):
            later = range(frame, len(places))
            farthest = min(later, key=depths.__getitem__)
            well_out = next((each for each in later if depths[each] < -WELL_OUT), farthest)
            return Exit(place - point, sorted({well_out, farthest}))
    return None


def own_exit(greys: Sequence[np.ndarray], region: np.ndarray) -> Exit | None:
    """How a thing itself moves out of the picture. `region` is a coarse mask of it in the first frame."""
    size = np.array(greys[0].shape[::-1])
    mask = cv2.resize(region.astype(np.uint8), size.tolist(), interpolation=cv2.INTER_NEAREST)
    found = cv2.goodFeaturesToTrack(greys[0], 40, 0.05, 3, mask=mask)
    if found is None or len(found) < FEWEST_POINTS:
        return None
    points = origins = found.reshape(-1, 2)
    enough = LEAVING_SHARE * len(found)
    displacements: list[np.ndarray] = []
    first_gone = len(greys)
    for frame in range(1, len(greys)):
        moved, is_tracked = _tracked(greys[frame - 1], greys[frame], points, np.zeros(2))
        for origin, last in zip(origins[~is_tracked] / size, points[~is_tracked] / size, strict=True):
            if _depth_inside(last) < 2 * BORDER and np.linalg.norm(last - origin) > LEAST_TRAVEL:
                displacements.append(last - origin)
                first_gone = min(first_gone, frame)
        points, origins = moved[is_tracked], origins[is_tracked]
        if len(displacements) >= enough:
            # Its far side is given as long again to follow.
            later = {min(frame + wait * (frame - first_gone + 2), len(greys) - 1) for wait in (1, 2)}
            return Exit(np.mean(displacements, axis=0), sorted(later))
        if len(displacements) + len(points) < enough:
            break
    return None


def _depth_inside(point: np.ndarray) -> float:
    """The distance to the nearest edge, which is negative outside the picture."""
    return float(min(*point, *(1 - point)))


def _carried(point: np.ndarray, path: CameraPath) -> list[np.ndarray]:
    """Where a place lies in the first frame and in each later one, be it outside the picture, until the path breaks."""
    places = [point]
    for motion in path:
        if motion is None:
            if len(places) > 1:  # a turn that has become too fast to follow does not stop dead
                places.append(2 * places[-1] - places[-2])
            break
        places.append(places[-1] + motion.at(places[-1]))
    return places


def _best_motion(
    before: np.ndarray, after: np.ndarray, scene: np.ndarray, expected: np.ndarray
) -> tuple[SceneMotion, np.ndarray] | None:
    """Flow finds only what is near to where it is expected. So if it loses most points, sudden turns are tried too."""
    best = _scene_motion(before, after, scene, expected)
    if best and len(best[1]) >= USUAL_SHARE_KEPT * len(scene):
        return best
    tries = [best, *(_scene_motion(before, after, scene, np.array(shift)) for shift in SUDDEN_SHIFTS)]
    return max(filter(None, tries), key=lambda each: len(each[1]), default=None)


def _scene_motion(
    before: np.ndarray, after: np.ndarray, scene: np.ndarray, expected: np.ndarray
) -> tuple[SceneMotion, np.ndarray] | None:
    """The scene's motion, and the pixels in the later frame of the points that share it, new ones included."""
    size = np.array(before.shape[::-1])
    points = np.concatenate([scene, _corners(before, besides=scene)])
    moved, is_tracked = _tracked(before, after, points, expected * size)
    is_known = is_tracked & (np.arange(len(points)) < len(scene))
    if is_known.sum() < FEWEST_POINTS:
        return None
    places, shifts = points / size, (moved - points) / size
    motion = _fitted(places[is_known], shifts[is_known])
    predicted = motion.at(places) * size
    tolerance = AGREEING_PIXELS + AGREEING_SHARE * np.linalg.norm(predicted, axis=1)
    agrees = is_tracked & (np.linalg.norm(moved - points - predicted, axis=1) <= tolerance)
    if (agrees & is_known).sum() < FEWEST_POINTS:
        return None
    _, one_per_cell = np.unique(moved[agrees] // CELL, axis=0, return_index=True)
    return motion, moved[agrees][one_per_cell]


def _fitted(places: np.ndarray, shifts: np.ndarray) -> SceneMotion:
    """By medians, so that a minority with a motion of its own has no say. Only points far apart show any growth."""
    apart, drift = places[:, None] - places, shifts[:, None] - shifts
    squared = (apart**2).sum(axis=2)
    is_far = squared > FAR_APART**2
    growth = float(np.median((apart * drift).sum(axis=2)[is_far] / squared[is_far])) if is_far.mean() > 0.25 else 0.0
    return SceneMotion(np.median(shifts - growth * (places - 0.5), axis=0), growth)


def _corners(grey: np.ndarray, besides: np.ndarray | None = None) -> np.ndarray:
    """The most distinct point of each cell that has any texture, and no point yet."""
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    texture = cv2.cornerMinEigenVal(grey, 7)[: rows * CELL, : columns * CELL]
    cells = texture.reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(rows, columns, -1)
    is_wanted = cells.max(axis=2) > LEAST_TEXTURE
    if besides is not None:
        x, y = (besides // CELL).astype(int).T
        is_wanted[y.clip(0, rows - 1), x.clip(0, columns - 1)] = False
    row, column = np.nonzero(is_wanted)
    down, across = np.divmod(cells[row, column].argmax(axis=1), CELL)
    return np.stack([column * CELL + across, row * CELL + down], axis=1).astype(np.float32)


def _tracked(
    before: np.ndarray, after: np.ndarray, points: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the points went, and for which that is sure: it looks the same there, and leads back."""
    if not len(points):
        return points, np.zeros(0, bool)
    shift = expected.astype(np.float32)
    moved, is_found = _lucas_kanade(before, after, points, points + shift)
    back, is_found_back = _lucas_kanade(after, before, moved, moved - shift)
    is_inside = ((moved >= 0) & (moved < before.shape[::-1])).all(axis=1)
    is_sure = is_found & is_found_back & is_inside & (np.linalg.norm(back - points, axis=1) < ROUND_TRIP_PIXELS)
    return moved, is_sure & ((_windows(before, points) * _windows(after, moved)).sum(axis=1) > LEAST_CORRELATION)


def _lucas_kanade(
    before: np.ndarray, after: np.ndarray, points: np.ndarray, guess: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points,
        guess,
        winSize=(WINDOW, WINDOW),
        maxLevel=3,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-6,
    )
    return moved, status.ravel().astype(bool)


def _windows(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The pixels around each point, without their brightness and contrast."""
    down, across = np.indices((WINDOW, WINDOW), np.float32).reshape(2, -1) - WINDOW // 2
    pixels = cv2.remap(grey, points[:, :1] + across, points[:, 1:] + down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    centred = pixels - pixels.mean(axis=1, keepdims=True, dtype=np.float32)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6)
