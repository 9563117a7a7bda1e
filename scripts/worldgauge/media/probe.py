"""Decodes a clip once from end to end, to learn whether it can be scored."""

import os
import re
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal

import numpy as np

from worldgauge.errors import ClipError
from worldgauge.hashing import digest, file_digest
from worldgauge.media.child import Child
from worldgauge.media.clip import Clip
from worldgauge.media.decode import EVERY_FRAME, complaint, image_decoder, video_decoder
from worldgauge.media.sources import clip_signature, frame_files, numbering_warnings
from worldgauge.settings.root import MediaSettings
from worldgauge.store import Store
from worldgauge.versions.computation import made_with

THUMBNAIL = (64, 36)
BLACK_LEVEL = 12
CODEC_NOISE_LEVEL = 8
MIN_SIDE = 16


def probe(path: str, limits: MediaSettings, store: Store) -> Clip:
    """A clip that cannot be scored comes back as failed, with the reason."""
    signature = clip_signature(path)
    limits_in_force = [limits.max_frames, limits.max_pixels]
    key = digest([os.path.abspath(path), signature, limits_in_force, asdict(made_with(probe))])
    if known := store.get("probes", key):
        return Clip(**known)
    try:
        clip = _probe_folder(path, limits) if os.path.isdir(path) else _probe_video(path, limits)
        if min(clip.width, clip.height) < MIN_SIDE:
            raise ClipError(f"its frames are only {clip.width}x{clip.height}")
    except ClipError as error:
        return Clip(path, "failed", str(error))
    except (PermissionError, FileNotFoundError) as error:
        if not str(error.filename).startswith(path):
            raise
        return Clip(path, "failed", f"cannot be opened: {error.strerror}")
    clip = replace(clip, signature=signature)
    clip.require_unchanged()
    store.put("probes", key, asdict(clip))
    return clip


def _probe_folder(path: str, limits: MediaSettings) -> Clip:
    if not (files := frame_files(path)):
        raise ClipError("the folder holds no video and no PNG or JPEG frames")
    _refuse_long(len(files), limits)
    warnings = numbering_warnings(path, files)
    with image_decoder(files, limits, THUMBNAIL) as child:
        frames, flag = _watch(child, limits)
        size = re.findall(r"size (\d+)x(\d+)", child.messages())[0]
    content = digest([file_digest(file) for file in files])
    width, height = map(int, size)
    return Clip(path, digest=content, frames=frames, width=width, height=height, flag=flag, warnings=warnings)


def _probe_video(path: str, limits: MediaSettings) -> Clip:
    if os.stat(path).st_size == 0 and os.path.isfile(path):
        raise ClipError("the file is empty")
    with tempfile.TemporaryDirectory() as scratch:
        packets = Path(scratch, "packets")
        # Audio is listed too, because the header's duration is that of the longest stream.
        output = [*EVERY_FRAME, "-map", "0:a?", "-c:a", "copy", "-c:v", "wrapped_avframe"]
        output += ["-f", "framecrc", f"file:{packets}", *EVERY_FRAME]
        output += ["-vf", "scale={}:{}:flags=area".format(*THUMBNAIL), "-pix_fmt", "gray", "-f", "rawvideo", "-"]
        with video_decoder(path, output, limits) as child:
            frames, flag = _watch(child, limits)
            promised, rate = _header(child.messages())
        listing = packets.read_text()
    starts, video_end, end = _timeline(listing)
    interval = (video_end - starts[0]) / frames or 1 / (rate or 25)
    if promised and promised - end > max(3 * interval, 0.15):
        raise ClipError(f"the header promises {promised:.2f} s, but only {frames} frames ({end:.2f} s) decode")
    width, height = map(int, re.findall(r"#dimensions 0: (\d+)x(\d+)", listing)[0])
    times = [round(start - starts[0], 4) for start in starts]
    is_steady = all(abs(time - index * interval) < interval / 4 for index, time in enumerate(times))
    # Containers that count in milliseconds blur a steady rate, which the header states exactly.
    fps = rate if rate and is_steady and abs(rate * interval - 1) < 0.01 else round(1 / interval, 4)
    clip = Clip(path, digest=file_digest(path), frames=frames, width=width, height=height, fps=fps, flag=flag)
    return clip if is_steady else replace(clip, times=times)


def _watch(child: Child, limits: MediaSettings) -> tuple[int, Literal["", "frozen", "black"]]:
    """Counts the thumbnails, and notes whether any is lit and any differs from the first."""
    count, first, is_lit, moves = 0, None, False, False
    while (thumbnail := child.read(THUMBNAIL[1], THUMBNAIL[0])) is not None:
        count += 1
        _refuse_long(count, limits)
        if first is None:
            first = thumbnail.astype(np.int16)
            duration, rate = _header(child.messages())
            _refuse_long(int(duration * rate / 2), limits)  # halved, since headers only estimate
        is_lit = is_lit or thumbnail.max() > BLACK_LEVEL
        moves = moves or np.abs(thumbnail - first).max() > CODEC_NOISE_LEVEL
    succeeded, messages = child.succeeded(), child.messages()
    if "exceeds specified max pixel count" in messages:
        raise ClipError(f"its frames are past the limit of {limits.max_pixels} pixels (media.max_pixels)")
    if (problem := complaint(messages)) or not succeeded or not count:
        stage = f"damaged or cut short ({count} frames decode)" if count else "cannot be decoded"
        raise ClipError(f"{stage}: {problem or 'no frames'}")
    return count, "black" if not is_lit else "" if moves else "frozen"


def _refuse_long(frames: int, limits: MediaSettings) -> None:
    if frames > limits.max_frames:
        raise ClipError(f"longer than the limit of {limits.max_frames} frames (media.max_frames)")


def _header(messages: str) -> tuple[float, float]:
    """The stated duration and frame rate, or 0 for either."""
    clock = re.search(r"Duration: (\d+):(\d+):([\d.]+), start: (-?[\d.]+)", messages)
    rate = re.search(r"Video: .*?([\d.]+) fps", messages)
    duration = 0.0
    if clock and "Estimating duration" not in messages:
        # Some containers count the duration from zero, not from a late start.
        duration = int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3]) - max(float(clock[4]), 0)
    return duration, float(rate[1]) if rate else 0.0


def _timeline(listing: str) -> tuple[list[float], float, float]:
    """In seconds: each frame's start, the end of the video, and the end of the longest stream."""
    ticks = {stream: int(a) / int(b) for stream, a, b in re.findall(r"#tb (\d+): (\d+)/(\d+)", listing)}
    starts, ends = [], dict.fromkeys(ticks, 0.0)
    for stream, start, length in re.findall(r"^(\d+), +-?\d+, +(-?\d+), +(\d+),", listing, re.MULTILINE):
        ends[stream] = max(ends[stream], (int(start) + int(length)) * ticks[stream])
        if stream == "0":
            starts.append(int(start) * ticks[stream])
    return starts, ends["0"], max(ends.values())
