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
from worldgauge.judge.query import Frames, Part, Picture, Video
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import jpeg, write_as_played
from worldgauge.media.images import read_input_image
from worldgauge.media.resize import capped
from worldgauge.settings.root import MediaSettings

PICTURE_QUALITY = 90


@dataclass(frozen=True)
class Blob:
    mime: str
    data: bytes
    fps: float | None = None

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

    def _cached(self, part: Frames | Video | Picture) -> list[str | Blob]:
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

    def _encoded(self, part: Frames | Video | Picture) -> Iterator[str | Blob]:
        if isinstance(part, Picture):
            yield Blob("image/jpeg", jpeg(read_input_image(part.path, part.max_side), PICTURE_QUALITY))
            return
        if isinstance(part, Frames):
            frames = read_frames(part.clip, self._limits, part.indices)
            for (_, frame), caption in zip(frames, part.captions, strict=True):
                yield from (Blob("image/jpeg", jpeg(capped(frame, part.max_side), part.quality)), caption)
        else:
            yield Blob("video/mp4", self._mp4(part), part.fps)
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
