"""The media of a request: which frames of a clip a judge gets, and their bytes.

The modules that decode and encode are imported only where they are needed. Neither the Snakefile nor a job whose
answers are all stored has a use for them.
"""

import base64
import io
import math
import os
import tempfile
import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldgauge.errors import ClipError, blaming_machine
from worldgauge.io.hashing import file_digest
from worldgauge.judge.cache import part_key
from worldgauge.judge.query import Frames, Link, Part, Picture, Video
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings

SMOLVLM_FRAMES = 8
USUAL_FRAMES = 32
MOST_FRAMES_AT_A_RATE = 64  # of a video for an embedded model, which has no server to limit them
USUAL_SIDE = 1280
SEEN_SHARE = 0.95  # the last frame shown lies at least this far into the clip
PICTURE_QUALITY = 90


def frame_cap(judge: JudgeSettings, usual: int = USUAL_FRAMES) -> int:
    """The most frames that the judge is sent of one clip."""
    return judge.max_frames or (SMOLVLM_FRAMES if judge.is_smolvlm else usual)


def frame_indices(clip: ProbedClip, most: int, fps: float | None = None) -> tuple[int, ...]:
    """At i * duration / most, or every 1 / fps seconds, but always up to the end, where the outcome is."""
    starts = [clip.time_of(index) for index in range(clip.frames)]
    at_rate = math.ceil(clip.duration * fps - 1e-9) if fps else math.inf
    if fps and at_rate <= most:
        times = [i / fps for i in range(int(at_rate))]
        if times[-1] < SEEN_SHARE * clip.duration:
            times[max(1, len(times) - 1) :] = [starts[-1]]
    elif (most - 1) / most >= SEEN_SHARE:
        times = [i * clip.duration / most for i in range(most)]
    else:
        times = [starts[-1] * i / (most - 1) for i in range(most)] if most > 1 else [starts[-1]]
    return tuple(sorted({bisect_right(starts, time + 1e-6) - 1 for time in times}))[-most:]


def clip_part(judge: JudgeSettings, clip: ProbedClip, most: int, fps: float | None) -> Frames | Video:
    """A clip as this judge takes it: the video itself, or at most `most` of its frames."""
    if judge.sends_video:
        return Video(clip, fps)
    return Frames(clip, frame_indices(clip, most, fps), judge.max_side or USUAL_SIDE)


def sampled(judge: JudgeSettings, video: Video) -> Frames:
    """The frames that a server would take from the video, for an embedded model."""
    most = frame_cap(judge, MOST_FRAMES_AT_A_RATE if video.fps else USUAL_FRAMES)
    indices = frame_indices(video.clip, most, video.fps)
    return Frames(video.clip, indices, judge.max_side or USUAL_SIDE, is_video=True)


def picture_part(path: str, max_side: int | None) -> Picture:
    try:
        with blaming_machine():
            return Picture(path, file_digest(Path(path)), max_side)
    except OSError as error:
        raise ClipError(f"{path}: {error.strerror}") from None


@dataclass(frozen=True)
class Blob:
    """An image or a video, ready to be sent."""

    mime: str
    data: bytes
    fps: float | None = None
    is_usual_rate: bool = False
    url: str = ""  # in place of the data

    @property
    def is_video(self) -> bool:
        return self.mime.startswith("video")

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.mime};base64,{self.base64}"


class Attachments:
    """Encodes media once for all the questions about them, by keeping the parts that were used last."""

    def __init__(self, limits: MediaSettings, concurrency: int) -> None:
        self._limits, self._capacity = limits, 2 * concurrency + 4
        # More decoders than the processors can keep busy would only take memory.
        self._decoders = threading.Semaphore(min(concurrency, 2 * (os.cpu_count() or 1)))
        self._recent: OrderedDict[str, tuple[threading.Lock, list[str | Blob]]] = OrderedDict()
        self._lock = threading.Lock()

    def encode(self, parts: Sequence[Part]) -> list[str | Blob]:
        """Texts stay as they are. Raises ClipError for media that cannot be read."""
        pieces: list[str | Blob] = []
        for part in parts:
            pieces += [part] if isinstance(part, str) else self._cached(part)
        return pieces

    def _cached(self, part: Frames | Video | Picture | Link) -> list[str | Blob]:
        key = repr(part_key(part))
        with self._lock:
            lock, pieces = self._recent.setdefault(key, (threading.Lock(), []))
            self._recent.move_to_end(key)
            if len(self._recent) > self._capacity:
                self._recent.popitem(last=False)
        with lock, blaming_machine():
            if not pieces:
                with self._decoders:
                    pieces += _encoded(part, self._limits)
        return pieces


def _encoded(part: Frames | Video | Picture | Link, limits: MediaSettings) -> list[str | Blob]:
    if isinstance(part, Link):
        return [Blob("", b"", url=part.url)]
    if isinstance(part, Picture):
        return [_image_file(part)]
    pieces: list[str | Blob]
    pieces = _captioned_images(part, limits) if isinstance(part, Frames) else [_video_file(part, limits)]
    part.clip.require_unchanged()
    return pieces


def _captioned_images(part: Frames, limits: MediaSettings) -> list[str | Blob]:
    from worldgauge.media.decode import read_frames
    from worldgauge.media.encode import jpeg
    from worldgauge.media.images import capped

    by_index = {index: capped(frame, part.max_side) for index, frame in read_frames(part.clip, limits, part.indices)}
    frames = [by_index[index] for index in part.indices]
    if part.retouch:
        frames = part.retouch.apply(frames)
    pieces: list[str | Blob] = []
    for frame, caption in zip(frames, part.captions, strict=True):
        pieces += [_lossless(frame) if part.is_video else Blob("image/jpeg", jpeg(frame, part.quality)), caption]
    return pieces


def _lossless(frame: np.ndarray) -> Blob:
    """As a server would have it from a video. It never leaves this process, so its size is no matter."""
    from PIL import Image

    Image.fromarray(frame).save(file := io.BytesIO(), "BMP")
    return Blob("image/bmp", file.getvalue())


def _video_file(video: Video, limits: MediaSettings) -> Blob:
    """The file itself only where any decoder shows it as a player would; servers ignore rotation and the like."""
    from worldgauge.media.encode import write_as_played

    clip = video.clip
    is_mp4 = clip.path.lower().endswith(".mp4") and os.path.isfile(clip.path)
    if is_mp4 and clip.ok and not (clip.is_converted or clip.is_rotated or clip.stream):
        data = Path(clip.path).read_bytes()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            write_as_played(path := Path(scratch, "clip.mp4"), clip, limits)
            data = path.read_bytes()
    return Blob("video/mp4", data, video.fps, video.is_usual_rate)


def _image_file(picture: Picture) -> Blob:
    from worldgauge.media.encode import jpeg
    from worldgauge.media.images import input_image_file, read_input_image

    if picture.max_side is None:
        return Blob(*input_image_file(picture.path))
    return Blob("image/jpeg", jpeg(read_input_image(picture.path, picture.max_side), PICTURE_QUALITY))
