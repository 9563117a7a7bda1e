"""The pictures that the memory score shows the judge: three of a ground truth, and three of a clip or a control.

A control must give nothing away but what became of its subject. So the pictures of whatever is under test are each
reframed and exposed a little differently, and none equals another. And every control's last picture is painted or
pasted on, if only in a corner, so that traces of an edit do not tell the wrong ones from the right.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.groups.judged_memory import TruthSubject
from worldgauge.io.hashing import digest
from worldgauge.judge.query import Frames
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.root import MediaSettings

VERSION = 1  # of how pictures are drawn. It is in the keys of answers, so raise it with any change
MOMENTS = ("at the start", "before the subject goes out of view", "afterwards")
BEFORE = 0.6  # of the way to the subject's exit, where it is still in plain view
KEPT_SIDE = (0.90, 0.97)  # of a reframed picture
GAIN = (0.92, 1.08)
CORNER = 0.2  # the side of the patch that is painted over where the subject is left alone
NEAR_EDGE = 0.1
PAINTING_SIDE = 160  # inpainting a large picture is slow, and no better

Kind = Literal["truth", "rewound", "erased", "swapped"]
Box = tuple[float, ...]  # left, top, right and bottom, as shares of the frame


@dataclass(frozen=True)
class Truth:
    case: MemoCase
    clip: ProbedClip
    subject: TruthSubject

    @property
    def moments(self) -> tuple[int, int, int]:
        return moments(min(self.case.exit, self.clip.frames - 1), self.subject["frame"])


@dataclass(frozen=True)
class Cutout:
    """Part of a frame. Without a box, the part that has the most detail."""

    clip: ProbedClip
    frame: int
    box: Box | None
    limits: MediaSettings


@dataclass(frozen=True)
class Retouching:
    """Paints over a box of the last picture, pastes a cutout there, and then varies each picture by the seed."""

    seed: str
    box: Box | None = None
    cutout: Cutout | None = None

    @property
    def key(self) -> str:
        pasted = self.cutout and [self.cutout.clip.digest, self.cutout.frame, self.cutout.box]
        return digest([VERSION, self.seed, self.box, pasted])

    def apply(self, frames: list[np.ndarray]) -> list[np.ndarray]:
        *earlier, last = frames
        if self.box:
            last = _painted_over(last, self.box, self.cutout)
        chance = np.random.default_rng(int(self.key[:16], 16))
        return [_varied(frame, chance) for frame in [*earlier, last]]


def moments(left_at: int, back_at: int) -> tuple[int, int, int]:
    return 0, round(BEFORE * left_at), back_at


def reference_pictures(truth: Truth, max_side: int) -> Frames:
    return Frames(truth.clip, truth.moments, max_side, own_captions=_captions("reference"))


def tested_pictures(clip: ProbedClip, frames: tuple[int, ...], retouching: Retouching, max_side: int) -> Frames:
    """The captions have no times, which would betray a rewound control."""
    return Frames(clip, frames, max_side, own_captions=_captions("under test"), retouch=retouching)


def control_pictures(kind: Kind, truth: Truth, other: Cutout, round_number: int, max_side: int) -> Frames:
    """`other` is what a swap puts in the subject's place."""
    start, before, back = truth.moments
    box, seed = _to_near_edges(truth.subject["box"]), f"{kind} {round_number}"
    if kind in ("erased", "swapped"):
        retouching = Retouching(seed, box, other if kind == "swapped" else None)
    else:
        retouching = Retouching(seed, _farthest_corner(box), other if round_number % 2 else None)
    return tested_pictures(truth.clip, (start, before, start if kind == "rewound" else back), retouching, max_side)


def _captions(video: str) -> tuple[str, ...]:
    return tuple(f"(above: {video}, {moment})" for moment in MOMENTS)


def _to_near_edges(box: list[float]) -> Box:
    """A strip left between the box and the frame's edge is often more of the subject, and would be painted back in."""
    left, top, right, bottom = box
    starts = [0.0 if side < NEAR_EDGE else side for side in (left, top)]
    return *starts, *(1.0 if side > 1 - NEAR_EDGE else side for side in (right, bottom))


def _farthest_corner(box: Box) -> Box:
    left, top = (0.0 if box[axis] + box[axis + 2] > 1 else 1 - CORNER for axis in (0, 1))
    return left, top, left + CORNER, top + CORNER


def _within(frame: np.ndarray, box: Box) -> tuple[slice, slice]:
    height, width = frame.shape[:2]
    left, top, right, bottom = np.array(box) * [width, height, width, height]
    return slice(int(top), int(np.ceil(bottom))), slice(int(left), int(np.ceil(right)))


def _painted_over(frame: np.ndarray, box: Box, cutout: Cutout | None) -> np.ndarray:
    """Fills the box from its surroundings, or with the cutout. The fill fades out beyond the box."""
    import cv2

    from worldgauge.media.images import capped

    height, width = frame.shape[:2]
    small = capped(frame, PAINTING_SIDE)
    hole = np.zeros(small.shape[:2], np.uint8)
    hole[_within(small, box)] = 255
    hole = cv2.dilate(hole, np.ones((5, 5), np.uint8))
    # Blanked first, since a subject that fills the frame leaves no surroundings to paint from.
    blanked = np.where(hole[..., None], np.median(small, axis=(0, 1)), small).astype(np.uint8)
    fill = cv2.resize(cv2.inpaint(blanked, hole, 3, cv2.INPAINT_TELEA), (width, height))
    if cutout:
        place = fill[_within(fill, box)]
        pasted = cv2.resize(_cut_out(cutout, box), place.shape[1::-1], interpolation=cv2.INTER_AREA)
        rows, columns = (np.linspace(-1, 1, side) for side in place.shape[:2])
        opacity = (4 * (1 - np.hypot(rows[:, None], columns))).clip(0, 1)[..., None]  # an oval with a soft rim
        place[:] = opacity * pasted + (1 - opacity) * place
    weight = cv2.resize(cv2.blur(hole, (3, 3)), (width, height))[..., None] / 255
    return (weight * fill + (1 - weight) * frame).round().astype(np.uint8)


def _cut_out(cutout: Cutout, like: Box) -> np.ndarray:
    import cv2

    from worldgauge.media.decode import read_frames

    [(_, frame)] = read_frames(cutout.clip, cutout.limits, [cutout.frame])
    if cutout.box:
        return frame[_within(frame, cutout.box)]
    height, width = frame[_within(frame, like)].shape[:2]
    edges = np.abs(cv2.Laplacian(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.CV_32F))
    detail = cv2.blur(edges, (width, height), anchor=(0, 0))[: len(frame) - height + 1, : frame.shape[1] - width + 1]
    top, left = np.unravel_index(detail.argmax(), detail.shape)
    return frame[top : top + height, left : left + width]


def _varied(frame: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    import cv2

    side = chance.uniform(*KEPT_SIDE)
    left, top = chance.uniform(0, 1 - side, 2)
    kept = frame[_within(frame, (left, top, left + side, top + side))]
    return cv2.convertScaleAbs(cv2.resize(kept, frame.shape[1::-1]), alpha=chance.uniform(*GAIN))
