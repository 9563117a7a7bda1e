"""A clip should start as the picture that its generator was given, and should not be the answer itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from worldgauge.errors import ClipError
from worldgauge.media.clip import COPY, Caveat, ProbedClip
from worldgauge.media.images import read_input_image, resized
from worldgauge.media.thumbnails import ALIKE, HEIGHT, WIDTH, Sketch, is_copy, likeness

IMAGE_SIDE = 256


@dataclass(frozen=True)
class FirstFrame:
    picture: np.ndarray  # like a frame of a sketch
    aspect: float

    @classmethod
    def of_clip(cls, clip: ProbedClip, sketch: Sketch) -> "FirstFrame":
        return cls(sketch[0], clip.width / clip.height)

    @classmethod
    def of_image(cls, path: str) -> "FirstFrame | None":
        try:
            image = read_input_image(path, IMAGE_SIDE)
        except ClipError:  # whatever needs the image says so
            return None
        return cls(resized(image, (WIDTH, HEIGHT)) @ (0.299, 0.587, 0.114), image.shape[1] / image.shape[0])


def other_start(own: FirstFrame, given: FirstFrame) -> Iterator[Caveat]:
    correlation = likeness(own.picture, own.aspect, given.picture, given.aspect)
    if correlation is not None and correlation < ALIKE:
        relation = "looks like a negative of" if correlation < -ALIKE else "is unlike"
        yield Caveat("other_start", f"its first frame {relation} the one that generators are given")


def copying(
    clip: ProbedClip, sketch: Sketch, reference: ProbedClip, reference_sketch: Sketch, label: str
) -> Iterator[Caveat]:
    if clip.digest == reference.digest or is_copy(sketch, reference_sketch):
        yield Caveat(COPY, f"it is a copy of its {label}")
