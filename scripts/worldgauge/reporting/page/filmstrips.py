"""A few frames of a clip in a row."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldgauge.benchmarks.views import Still
from worldgauge.errors import ClipError
from worldgauge.hashing import digest
from worldgauge.media.clip import Clip
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import jpeg
from worldgauge.media.resize import capped
from worldgauge.outputs import replacing
from worldgauge.settings.root import MediaSettings

FRAME_SIDE = 200
JPEG_QUALITY = 80


@dataclass(frozen=True)
class Strip:
    label: str
    image: str  # relative to the page; empty if it could not be made
    stills: list[Still]


@dataclass(frozen=True)
class Filmstrips:
    folder: Path
    page: Path  # which shows them
    limits: MediaSettings

    def make(self, label: str, clip: Clip, stills: list[Still]) -> Strip:
        frames = [still.frame for still in stills]
        try:
            small = {index: capped(frame, FRAME_SIDE) for index, frame in read_frames(clip, self.limits, frames)}
        except ClipError as error:
            return Strip(f"{label}: no frames ({error})", "", [])
        path = self.folder / f"{digest([clip.digest, frames])[:20]}.jpg"
        with replacing(path) as scratch:
            scratch.write_bytes(jpeg(np.hstack([small[index] for index in frames]), JPEG_QUALITY))
        return Strip(label, path.relative_to(self.page.parent).as_posix(), stills)
