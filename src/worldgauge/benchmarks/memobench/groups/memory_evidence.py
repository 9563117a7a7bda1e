"""Finds the subject in a clip, to gather what the clip shows of its leaving and returning.

The benchmark gives no mask. But the subject is the one thing that the ground truth shows both before and after the
hidden phase, and not during it. A frame's DINOv2 patches are matched against those of the subject and of all else.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from worldgauge.benchmarks.memobench.groups.memory import MemoryEvidence, is_in_view
from worldgauge.benchmarks.memobench.groups.memory_tracking import (
    CameraPath,
    Exit,
    backwards,
    camera_path,
    exit_with_scene,
    own_exit,
)
from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.errors import ClipError

PATCH_PIXELS = 14
PATCHES = 336  # about; 24 by 14 for a wide frame
MOST_FRAMES = 160
STRONGEST_PATCHES = 4
REGION_LEVEL = 0.45  # of the way from a frame's median match to its best
SHOWN_LEVEL = 0.5  # of the subject's usual strength
LEAST_STRENGTH = 0.05  # in cosine; less is within what compression does to a patch
AFTER_RETURN = (0.12, 0.25, 0.4, 0.65, 1)  # shares of the last phase; a subject may soon leave again
LATE_SAMPLES = 7

Patches = np.ndarray  # the tokens of a frame, by row and column; or some of them, in a list
# From RGB frames to each one's patch tokens, at unit length and row by row.
Encoder = Callable[[Sequence[np.ndarray]], Iterable[np.ndarray]]


class Footage:
    """A clip as small whole frames to track points in, and the DINOv2 patches of those that are asked for."""

    def __init__(self, frames: Iterable[np.ndarray], encode: Encoder) -> None:
        self._frames = [_small(frame) for frame in frames]
        self._encode = encode
        self._patches: dict[int, Patches] = {}
        self.greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in self._frames]
        self.last = len(self._frames) - 1

    @cached_property
    def path(self) -> CameraPath:
        return camera_path(self.greys)

    def patches(self, indices: Sequence[int]) -> list[Patches]:
        lacking = sorted(set(indices) - self._patches.keys())
        rows, columns = (side // PATCH_PIXELS for side in self.greys[0].shape)
        for index, tokens in zip(lacking, self._encode([self._frames[index] for index in lacking]), strict=True):
            self._patches[index] = tokens.reshape(rows, columns, -1)
        return [self._patches[index] for index in indices]


@dataclass(frozen=True)
class Detection:
    """The likeliest place of the subject in one frame."""

    strength: float  # by how much its patches are more like the subject than like anything else
    region: np.ndarray  # a mask of the frame's patches
    patches: Patches

    @property
    def centre(self) -> np.ndarray:
        rows, columns = np.nonzero(self.region)
        return (np.array([columns.mean(), rows.mean()]) + 0.5) / self.region.shape[::-1]


@dataclass(frozen=True)
class SubjectModel:
    """What the subject looks like, learnt from the ground truth."""

    before: list[Detection]  # the first frame's, and then each clear one
    after: dict[int, Detection]  # the clear ones, by the position of their frame among those given
    background: np.ndarray
    strength: float  # with which the frames before it leaves find it after its return

    @classmethod
    def of(cls, before: Sequence[Patches], hidden: Sequence[Patches], after: Sequence[Patches]) -> "SubjectModel":
        background = _tokens(hidden)
        early = [_detect(frame, _tokens(after), background) for frame in before]
        late = [_detect(frame, _tokens(before), background) for frame in after]
        if max(detection.strength for detection in late) < LEAST_STRENGTH:
            raise ClipError("nothing in its ground truth leaves the view and comes back, so memory cannot be tested")
        # What stands around it is background too, or a bare wall would pass for the wall behind the subject.
        around = [_around(before, early), _around(after, late)]
        background = np.concatenate([background, *around])
        strength = max(LEAST_STRENGTH, *(_detect(frame, _tokens(before), background).strength for frame in after))
        early, late = _detected_again(before, early, late, background), _detected_again(after, late, early, background)
        return cls(
            [early[0], *(detection for detection in early[1:] if detection.strength >= SHOWN_LEVEL * strength)],
            {index: detection for index, detection in enumerate(late) if detection.strength >= SHOWN_LEVEL * strength},
            background,
            strength,
        )

    def detect(self, frame: Patches) -> Detection:
        """In any of the ground truth's states."""
        known = [*self.before, *self.after.values()]
        return _detect(frame, _tokens([detection.patches for detection in known]), self.background)


@dataclass(frozen=True)
class Expectation:
    """What the ground truth says that a clip should do."""

    subject: SubjectModel
    stays: bool  # in view, once it is back
    comes_back_the_way_it_left: bool  # or else the camera or the subject goes round
    back_at: int  # the frame that best shows what has become of the subject
    at_return: Detection  # in that frame

    @classmethod
    def of(cls, footage: Footage, hidden: int, reappear: int) -> "Expectation":
        before = [0, round(0.65 * hidden), round(0.8 * hidden)]
        unseen = spread(hidden, reappear, 7)[1::2]
        after = [round(reappear + share * (footage.last - reappear)) for share in AFTER_RETURN]
        footage.patches([*before, *unseen, *after])
        subject = SubjectModel.of(footage.patches(before), footage.patches(unseen), footage.patches(after))
        last_seen = max(subject.after)
        leaving = next(_exits(footage, subject.before[0]), None)
        entry = _entry(footage, after[last_seen], subject.after[last_seen])
        stays = last_seen == len(after) - 1
        shown = last_seen if stays else max(subject.after, key=lambda index: subject.after[index].strength)
        return cls(
            subject,
            stays=stays,
            comes_back_the_way_it_left=bool(leaving and entry and _are_on_one_side(leaving, entry)),
            back_at=after[shown],
            at_return=subject.after[shown],
        )

    def presence(self, detection: Detection) -> float:
        return detection.strength / self.subject.strength


def tracked_frames(count: int) -> list[int]:
    """A long clip is thinned out evenly."""
    return np.linspace(0, count - 1, min(count, MOST_FRAMES)).round().astype(int).tolist()


def evidence_of(footage: Footage, expected: Expectation) -> MemoryEvidence:
    """Frames are encoded only as far as the search gets."""
    [first] = _detections(footage, expected, [0])
    breaks = sum(step is None for step in footage.path)
    evidence = MemoryEvidence(
        presence_when_away=None, presences_when_back=[], breaks=breaks, left_at=None, back_at=None
    )
    for leaving in _exits(footage, first):
        for away in leaving.outside:
            presence = expected.presence(*_detections(footage, expected, [away]))
            evidence["presence_when_away"] = presence
            if not is_in_view(presence):
                by_frame = dict(_presences_when_back(footage, expected, leaving, away))
                evidence["presences_when_back"] = list(by_frame.values())
                evidence["left_at"] = leaving.outside[0]
                evidence["back_at"] = max(by_frame, key=by_frame.__getitem__, default=None)
                return evidence
    return evidence


def _presences_when_back(
    footage: Footage, expected: Expectation, leaving: Exit, away: int
) -> Iterator[tuple[int, float]]:
    # If the ground truth's subject stays, a glimpse on the way is not enough.
    frames = [footage.last] if expected.stays else spread(away, footage.last, LATE_SAMPLES + 1)
    frames = sorted({frame for frame in frames if frame > away})
    for frame, detection in zip(frames, _detections(footage, expected, frames), strict=True):
        entry = _entry(footage, frame, detection)
        if entry is None or (expected.comes_back_the_way_it_left and not _are_on_one_side(leaving, entry)):
            continue
        yield frame, expected.presence(detection)


def _detections(footage: Footage, expected: Expectation, frames: list[int]) -> list[Detection]:
    return [expected.subject.detect(patches) for patches in footage.patches(frames)]


def _exits(footage: Footage, first: Detection) -> Iterator[Exit]:
    """Its place may leave, or the subject itself."""
    exits = [exit_with_scene(first.centre, footage.path), own_exit(footage.greys, first.region)]
    yield from filter(None, exits)


def _entry(footage: Footage, frame: int, detection: Detection) -> Exit | None:
    """Coming in is leaving, played backwards."""
    with_scene = exit_with_scene(detection.centre, backwards(footage.path[:frame]))
    return with_scene or own_exit(footage.greys[frame::-1], detection.region)


def _are_on_one_side(leaving: Exit, entry: Exit) -> bool:
    return bool(leaving.direction @ entry.direction > 0)


def _detect(frame: Patches, examples: np.ndarray, background: np.ndarray) -> Detection:
    tokens = _tokens([frame])
    match = (tokens @ examples.T).max(axis=1) - (tokens @ background.T).max(axis=1)
    match = match.clip(min=0)  # or plain background would outweigh a small subject beside it
    smooth = cv2.GaussianBlur(match.reshape(frame.shape[:2]), (3, 3), 0.7)  # a lone patch is noise
    usual = np.median(smooth)
    _, parts = cv2.connectedComponents((smooth >= usual + REGION_LEVEL * (smooth.max() - usual)).astype(np.uint8))
    region = _filled(parts == parts.flat[smooth.argmax()])
    strength = float(np.sort(smooth, axis=None)[-STRONGEST_PATCHES:].mean())
    return Detection(strength, region, frame[region])


def _detected_again(
    frames: Sequence[Patches], own: list[Detection], others: list[Detection], background: np.ndarray
) -> list[Detection]:
    """A phase's clearest detection finds the subject in its other frames, where it may be small or far away."""
    clearest = max(own, key=lambda detection: detection.strength)
    examples = _tokens([clearest.patches, max(others, key=lambda detection: detection.strength).patches])
    return [
        detection if detection is clearest else _detect(frame, examples, background)
        for frame, detection in zip(frames, own, strict=True)
    ]


def _around(frames: Sequence[Patches], detections: list[Detection]) -> np.ndarray:
    """The tokens that lie well clear of the subject, in a phase's clearest detection of it."""
    frame, detection = max(zip(frames, detections, strict=True), key=lambda pair: pair[1].strength)
    widened = cv2.dilate(detection.region.astype(np.uint8), np.ones((5, 5), np.uint8))
    return frame[~widened.astype(bool)]


def _filled(region: np.ndarray) -> np.ndarray:
    """Its convex hull, since the part that has changed is the very one that is not recognised."""
    outline = cv2.convexHull(np.argwhere(region)[:, ::-1].astype(np.int32))
    return cv2.fillConvexPoly(region.astype(np.uint8), outline, 1).astype(bool)


def _tokens(frames: Sequence[Patches]) -> np.ndarray:
    return np.concatenate([frame.reshape(-1, frame.shape[-1]) for frame in frames])


def _small(frame: np.ndarray) -> np.ndarray:
    aspect = np.clip(frame.shape[1] / frame.shape[0], 1 / 4, 4)
    rows = round((PATCHES / aspect) ** 0.5)
    size = round(PATCHES / rows) * PATCH_PIXELS, rows * PATCH_PIXELS
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
