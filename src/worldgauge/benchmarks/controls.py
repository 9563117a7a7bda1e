"""What benchmarks' controls share. A control is a trivial video that is scored like a generator's."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from worldgauge.settings.names import CONTROL_PREFIX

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
