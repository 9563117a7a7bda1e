"""What the subject looks like, and where a frame shows it.

The benchmark gives no mask. But the subject is the one thing that its ground truth shows both before and after the
hidden phase, and not during it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from worldgauge.benchmarks.memobench.memory.footage import Patches
from worldgauge.errors import ClipError

STRONGEST_PATCHES = 4
REGION_LEVEL = 0.45  # of the way from a frame's median match to its best
SHOWN_LEVEL = 0.5  # of the subject's usual strength
LEAST_STRENGTH = 0.05  # in cosine; less is within what compression does to a patch


@dataclass(frozen=True)
class Sight:
    """The likeliest place of the subject in one frame."""

    strength: float  # by how much its patches are more like the subject than like anything else
    region: np.ndarray  # a mask of the frame's patches
    patches: Patches

    @property
    def centre(self) -> np.ndarray:
        rows, columns = np.nonzero(self.region)
        return (np.array([columns.mean(), rows.mean()]) + 0.5) / self.region.shape[::-1]


@dataclass(frozen=True)
class Subject:
    """From the ground truth."""

    before: list[Sight]  # the first frame's, and then each clear one
    after: dict[int, Sight]  # the clear ones, by the position of their frame among those given
    background: np.ndarray
    strength: float  # with which its looks before leaving find it after its return

    @classmethod
    def of(cls, before: Sequence[Patches], hidden: Sequence[Patches], after: Sequence[Patches]) -> "Subject":
        background = _tokens(hidden)
        early = [_sight(frame, _tokens(after), background) for frame in before]
        late = [_sight(frame, _tokens(before), background) for frame in after]
        if max(sight.strength for sight in late) < LEAST_STRENGTH:
            raise ClipError("nothing in its ground truth leaves the view and comes back, so memory cannot be tested")
        # What stands around it is background too, or a bare wall would pass for the wall behind the subject.
        around = [_around(before, early), _around(after, late)]
        background = np.concatenate([background, *around])
        strength = max(LEAST_STRENGTH, *(_sight(frame, _tokens(before), background).strength for frame in after))
        early, late = _with_help(before, early, late, background), _with_help(after, late, early, background)
        return cls(
            [early[0], *(sight for sight in early[1:] if sight.strength >= SHOWN_LEVEL * strength)],
            {index: sight for index, sight in enumerate(late) if sight.strength >= SHOWN_LEVEL * strength},
            background,
            strength,
        )

    def sight_in(self, frame: Patches) -> Sight:
        """In any of the ground truth's states."""
        known = [*self.before, *self.after.values()]
        return _sight(frame, _tokens([sight.patches for sight in known]), self.background)


def _around(frames: Sequence[Patches], sights: list[Sight]) -> np.ndarray:
    """The tokens that lie well clear of the subject, in a phase's clearest sight of it."""
    frame, sight = max(zip(frames, sights, strict=True), key=lambda pair: pair[1].strength)
    return frame[~_widened(sight.region)]


def _widened(region: np.ndarray) -> np.ndarray:
    return cv2.dilate(region.astype(np.uint8), np.ones((5, 5), np.uint8)).astype(bool)


def _with_help(frames: Sequence[Patches], own: list[Sight], others: list[Sight], background: np.ndarray) -> list[Sight]:
    """A phase's clearest sight finds the subject in its other frames, where it may be small or far away."""
    clearest = max(own, key=lambda sight: sight.strength)
    looks = _tokens([clearest.patches, max(others, key=lambda sight: sight.strength).patches])
    return [
        sight if sight is clearest else _sight(frame, looks, background)
        for frame, sight in zip(frames, own, strict=True)
    ]


def _tokens(frames: Sequence[Patches]) -> np.ndarray:
    return np.concatenate([frame.reshape(-1, frame.shape[-1]) for frame in frames])


def _sight(frame: Patches, looks: np.ndarray, background: np.ndarray) -> Sight:
    tokens = _tokens([frame])
    match = (tokens @ looks.T).max(axis=1) - (tokens @ background.T).max(axis=1)
    match = match.clip(min=0)  # or plain background would outweigh a small subject beside it
    smooth = cv2.GaussianBlur(match.reshape(frame.shape[:2]), (3, 3), 0.7)  # a lone patch is noise
    usual = np.median(smooth)
    _, parts = cv2.connectedComponents((smooth >= usual + REGION_LEVEL * (smooth.max() - usual)).astype(np.uint8))
    region = _filled(parts == parts.flat[smooth.argmax()])
    strength = float(np.sort(smooth, axis=None)[-STRONGEST_PATCHES:].mean())
    return Sight(strength, region, frame[region])


def _filled(region: np.ndarray) -> np.ndarray:
    """Its convex hull, since the part that has changed is the very one that is not recognised."""
    outline = cv2.convexHull(np.argwhere(region)[:, ::-1].astype(np.int32))
    return cv2.fillConvexPoly(region.astype(np.uint8), outline, 1).astype(bool)
