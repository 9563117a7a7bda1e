"""What benchmarks' controls share. A control is a trivial video that is scored like a generator's."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from worldgauge.settings.names import CONTROL_PREFIX

STILL_FRAMES, STILL_RATE = 81, 16.0  # as most generators make them
BLACK_SHAPE = (480, 832, 3)


@dataclass(frozen=True)
class ControlVideo:
    frames: Iterable[np.ndarray]
    rate: float


def control_names(kinds: Iterable[str]) -> list[str]:
    return [CONTROL_PREFIX + kind for kind in dict.fromkeys(kinds)]


def held_still(image: np.ndarray) -> ControlVideo:
    return ControlVideo(repeat(image, STILL_FRAMES), STILL_RATE)


def black_video() -> ControlVideo:
    return held_still(np.zeros(BLACK_SHAPE, np.uint8))
