"""What benchmarks' controls share. A control is a trivial video that is scored like a generator's."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from worldgauge.settings.generators import CONTROL_PREFIX

STILL_FRAMES, STILL_RATE = 81, 16.0  # as most generators make them
STILL_SIDE = 832
BLACK_SHAPE = (480, STILL_SIDE, 3)


@dataclass(frozen=True)
class ControlVideo:
    frames: Iterable[np.ndarray]
    rate: float
    shared_name: str = ""  # for a video that is the same for every case


def control_names(kinds: Iterable[str]) -> list[str]:
    return [CONTROL_PREFIX + kind for kind in dict.fromkeys(kinds)]


def held_still(image: np.ndarray) -> ControlVideo:
    return ControlVideo(repeat(image, STILL_FRAMES), STILL_RATE)


def black_video() -> ControlVideo:
    return ControlVideo(repeat(np.zeros(BLACK_SHAPE, np.uint8), STILL_FRAMES), STILL_RATE, shared_name="black")


# MERGED: What a generator is given. Nothing here may hold a question, a key, a phase boundary or an expected result.
@dataclass(frozen=True, kw_only=True)
class VideoToMake:
    id: str
    prompt: str
    first_frame: str = ""  # an image, or a video that starts with it
    poses: str = ""
    intrinsics: str = ""
    output: str  # under the generator's folder


@dataclass(frozen=True)
class VideosToMake:
    videos: list[VideoToMake]
    notes: list[str] = field(default_factory=list)  # on what they lack


# MERGED: One video to score, outside any benchmark's tables.
@dataclass(frozen=True)
class SingleClip:
    video: Path
    truth: Path | None = None
    exit: int | None = None
    reenter: int | None = None
    subject: str = ""
    prompt: str = ""
    expected: str = ""
    metrics: list[str] = field(default_factory=list)

    @property
    def suffix(self) -> str:
        return "" if self.video.is_dir() else self.video.suffix


@dataclass(frozen=True)
class SingleCase:
    """A benchmark's layout with that video as its only case."""

    section: dict[str, Any]  # of the config
    folder: Path  # the generator's
    notes: list[str] = field(default_factory=list)


def link(path: Path, original: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(original.absolute())
