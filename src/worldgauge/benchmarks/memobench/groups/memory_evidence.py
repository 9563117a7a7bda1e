"""Gathers what a clip shows of leaving and returning. Frames are encoded only as far as it gets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from worldgauge.benchmarks.memobench.groups.memory import Evidence, is_in_view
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

# MERGED: A clip as the memory group sees it: small whole frames to follow, and the DINOv2 patches of a few.
PATCH_PIXELS = 14
PATCHES = 336  # about; 24 by 14 for a wide frame
MOST_FRAMES = 160

Patches = np.ndarray  # the tokens of a frame, by row and column; or some of them, in a list
# From RGB frames to each one's patch tokens, at unit length and row by row.
Encoder = Callable[[Sequence[np.ndarray]], Iterable[np.ndarray]]


def followed_frames(count: int) -> list[int]:
    """A long clip is thinned out evenly."""
    return np.linspace(0, count - 1, min(count, MOST_FRAMES)).round().astype(int).tolist()


class Footage:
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


def _small(frame: np.ndarray) -> np.ndarray:
    aspect = np.clip(frame.shape[1] / frame.shape[0], 1 / 4, 4)
    rows = round((PATCHES / aspect) ** 0.5)
    size = round(PATCHES / rows) * PATCH_PIXELS, rows * PATCH_PIXELS
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA)


# MERGED: What the subject looks like, and where a frame shows it.
# MERGED: The benchmark gives no mask. But the subject is the one thing that its ground truth shows both before and after the
# MERGED: hidden phase, and not during it.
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


AFTER_RETURN = (0.12, 0.25, 0.4, 0.65, 1)  # shares of the last phase; a subject may soon leave again
LATE_SAMPLES = 7


@dataclass(frozen=True)
class Truth:
    """What the ground truth says that a clip should do."""

    subject: Subject
    stays: bool  # in view, once it is back
    comes_back_the_way_it_left: bool  # or else the camera or the subject goes round

    @classmethod
    def of(cls, footage: Footage, hidden: int, reappear: int) -> "Truth":
        before = [0, round(0.65 * hidden), round(0.8 * hidden)]
        unseen = spread(hidden, reappear, 7)[1::2]
        after = [round(reappear + share * (footage.last - reappear)) for share in AFTER_RETURN]
        footage.patches([*before, *unseen, *after])
        subject = Subject.of(footage.patches(before), footage.patches(unseen), footage.patches(after))
        last_seen = max(subject.after)
        leaving = next(_exits(footage, subject.before[0]), None)
        entry = _entry(footage, after[last_seen], subject.after[last_seen])
        return cls(
            subject,
            stays=last_seen == len(after) - 1,
            comes_back_the_way_it_left=bool(leaving and entry and _are_on_one_side(leaving, entry)),
        )

    def presence(self, sight: Sight) -> float:
        return sight.strength / self.subject.strength


def evidence_of(footage: Footage, truth: Truth) -> Evidence:
    [first] = _sights(footage, truth, [0])
    breaks = sum(step is None for step in footage.path)
    evidence = Evidence(presence_when_away=None, presences_when_back=[], breaks=breaks)
    for leaving in _exits(footage, first):
        for away in leaving.outside:
            presence = truth.presence(*_sights(footage, truth, [away]))
            evidence["presence_when_away"] = presence
            if not is_in_view(presence):
                evidence["presences_when_back"] = list(_presences_when_back(footage, truth, leaving, away))
                return evidence
    return evidence


def _presences_when_back(footage: Footage, truth: Truth, leaving: Exit, away: int) -> Iterator[float]:
    # If the ground truth's subject stays, a glimpse on the way is not enough.
    frames = [footage.last] if truth.stays else spread(away, footage.last, LATE_SAMPLES + 1)
    frames = sorted({frame for frame in frames if frame > away})
    for frame, sight in zip(frames, _sights(footage, truth, frames), strict=True):
        entry = _entry(footage, frame, sight)
        if entry is None or (truth.comes_back_the_way_it_left and not _are_on_one_side(leaving, entry)):
            continue
        yield truth.presence(sight)


def _sights(footage: Footage, truth: Truth, frames: list[int]) -> list[Sight]:
    return [truth.subject.sight_in(patches) for patches in footage.patches(frames)]


def _exits(footage: Footage, first: Sight) -> Iterator[Exit]:
    """Its place may leave, or the subject itself."""
    exits = [exit_with_scene(first.centre, footage.path), own_exit(footage.greys, first.region)]
    yield from filter(None, exits)


def _entry(footage: Footage, frame: int, sight: Sight) -> Exit | None:
    """Coming in is leaving, played backwards."""
    with_scene = exit_with_scene(sight.centre, backwards(footage.path[:frame]))
    return with_scene or own_exit(footage.greys[frame::-1], sight.region)


def _are_on_one_side(leaving: Exit, entry: Exit) -> bool:
    return bool(leaving.direction @ entry.direction > 0)
