"""Decides what a judge sees of a clip."""

import math
from bisect import bisect_right
from pathlib import Path

from worldgauge.errors import ClipError, blaming_machine
from worldgauge.io.hashing import file_digest
from worldgauge.judge.query import Frames, Picture, Video
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.judge import JudgeSettings

EMBEDDED_FRAMES = 8
USUAL_FRAMES = 32
USUAL_SIDE = 1280
SEEN_SHARE = 0.95  # the last frame shown lies at least this far into the clip


def frame_cap(judge: JudgeSettings, usual: int = USUAL_FRAMES) -> int:
    return judge.max_frames or (EMBEDDED_FRAMES if judge.provider == "embedded" else usual)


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


def show(judge: JudgeSettings, clip: ProbedClip, most: int, fps: float | None) -> Frames | Video:
    if judge.sends_video:
        return Video(clip, fps)
    return Frames(clip, frame_indices(clip, most, fps), judge.max_side or USUAL_SIDE)


def picture(path: str, max_side: int | None) -> Picture:
    try:
        with blaming_machine():
            return Picture(path, file_digest(Path(path)), max_side)
    except OSError as error:
        raise ClipError(f"{path}: {error.strerror}") from None
