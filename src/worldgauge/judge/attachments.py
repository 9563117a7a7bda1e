"""Turns a request's media into bytes, once for all the questions about them."""

import os
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from worldgauge.errors import blaming_machine
from worldgauge.judge.keys import described
from worldgauge.judge.query import Frames, Link, Part, Picture, Video
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import jpeg, write_as_played
from worldgauge.media.images import capped, input_image_file, read_input_image
from worldgauge.settings.root import MediaSettings

PICTURE_QUALITY = 90


@dataclass(frozen=True)
class Blob:
    mime: str
    data: bytes
    fps: float | None = None
    is_usual_rate: bool = False
    url: str = ""  # in place of the data

    @property
    def is_video(self) -> bool:
        return self.mime.startswith("video")


class Attachments:
    def __init__(self, limits: MediaSettings, capacity: int) -> None:
        self._limits, self._capacity = limits, capacity
        self._recent: OrderedDict[str, tuple[threading.Lock, list[str | Blob]]] = OrderedDict()
        self._lock = threading.Lock()

    def flatten(self, parts: Sequence[Part]) -> list[str | Blob]:
        return [piece for part in parts for piece in ([part] if isinstance(part, str) else self._cached(part))]

    def _cached(self, part: Frames | Video | Picture | Link) -> list[str | Blob]:
        key = repr(described(part))
        with self._lock:
            lock, pieces = self._recent.setdefault(key, (threading.Lock(), []))
            self._recent.move_to_end(key)
            if len(self._recent) > self._capacity:
                self._recent.popitem(last=False)
        with lock, blaming_machine():
            if not pieces:
                pieces += list(self._encoded(part))
        return pieces

    def _encoded(self, part: Frames | Video | Picture | Link) -> Iterator[str | Blob]:
        if isinstance(part, Link):
            yield Blob("", b"", url=part.url)
            return
        if isinstance(part, Picture):
            yield _picture(part)
            return
        if isinstance(part, Frames):
            frames = read_frames(part.clip, self._limits, part.indices)
            images = {index: jpeg(capped(frame, part.max_side), part.quality) for index, frame in frames}
            for index, caption in zip(part.indices, part.captions, strict=True):
                yield from (Blob("image/jpeg", images[index]), caption)
        else:
            yield Blob("video/mp4", self._mp4(part), part.fps, part.is_usual_rate)
        part.clip.require_unchanged()

    def _mp4(self, video: Video) -> bytes:
        """The file itself only where any decoder shows it as a player would; servers ignore rotation and the like."""
        clip = video.clip
        is_mp4 = clip.path.lower().endswith(".mp4") and os.path.isfile(clip.path)
        if is_mp4 and clip.ok and not (clip.is_converted or clip.is_rotated or clip.stream):
            return Path(clip.path).read_bytes()
        with tempfile.TemporaryDirectory() as scratch:
            write_as_played(path := Path(scratch, "clip.mp4"), clip, self._limits)
            return path.read_bytes()


def _picture(picture: Picture) -> Blob:
    if picture.max_side is None:
        return Blob(*input_image_file(picture.path))
    return Blob("image/jpeg", jpeg(read_input_image(picture.path, picture.max_side), PICTURE_QUALITY))
