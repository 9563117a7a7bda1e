"""What one pass through a video file tells of it: its frames' times and shape, and whether it is whole."""

import os
import re
import stat
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from worldgauge.errors import ClipError
from worldgauge.hashing import file_digest
from worldgauge.media.clip import Caveat, Clip
from worldgauge.media.decode import every_frame, video_decoder
from worldgauge.media.formats import is_cut_webp
from worldgauge.media.messages import Header, read_header, stream_changes
from worldgauge.media.spans import with_spans
from worldgauge.media.thumbnails import RAW_GREY, THUMBNAIL_FILTER, Watched, too_large, watch
from worldgauge.settings.root import MediaSettings

# Resizing 16:9 to 832x480 leaves pixels of 40:39, which nobody sees, and which the references ignore.
SQUARE_TOLERANCE = 0.03


@dataclass(frozen=True)
class _Pass:
    stream: int
    watched: Watched
    header: Header
    changes: bool
    listing: str  # a line for each frame and each packet of sound, in ffmpeg's framecrc format


def probe_video(path: str, limits: MediaSettings) -> tuple[Clip, Watched]:
    file = os.stat(path)
    if stat.S_ISREG(file.st_mode):
        if file.st_size == 0:
            raise ClipError("the file is empty")
        if is_cut_webp(path):
            raise ClipError("cut short: the header promises more bytes than the file has")
    seen = _moving_stream(path, limits)
    width, height = re.findall(r"#dimensions 0: (\d+)x(\d+)", seen.listing)[0]
    clip = Clip(
        path,
        digest=file_digest(path),
        frames=seen.watched.frames,
        width=int(width),
        height=int(height),
        flag=seen.watched.flag,
        held=seen.watched.held,
        stream=seen.stream,
        is_rotated=seen.header.is_rotated,
    )
    clip = _with_square_pixels(_with_times(clip, seen, limits), seen.listing)
    if clip.width * clip.height > limits.max_pixels:
        raise too_large(limits)
    return (with_spans(clip, limits) if seen.changes or seen.header.is_hdr else clip), seen.watched


def _moving_stream(path: str, limits: MediaSettings) -> _Pass:
    """The first video stream, unless that is a cover picture, as in an animated AVIF."""
    first = _decode(path, 0, limits)
    if first.watched.frames == 1:
        for stream in range(1, first.header.video_streams):
            other = _decode(path, stream, limits)
            if other.watched.frames > 1:
                return other
    return first


def _decode(path: str, stream: int, limits: MediaSettings) -> _Pass:
    with tempfile.TemporaryDirectory() as scratch:
        packets = Path(scratch, "packets")
        # Sound is listed too, because the header's duration is that of the longest stream.
        output = [*every_frame(stream), "-map", "0:a?", "-c:a", "copy", "-c:v", "wrapped_avframe"]
        output += ["-f", "framecrc", f"file:{packets}", *every_frame(stream), "-vf", THUMBNAIL_FILTER, *RAW_GREY]
        with video_decoder(path, output, limits) as child:
            watched, messages = watch(child, limits), child.messages()
        return _Pass(stream, watched, read_header(messages, stream), stream_changes(messages), packets.read_text())


def _with_times(clip: Clip, seen: _Pass, limits: MediaSettings) -> Clip:
    starts, ends = _timeline(seen.listing)
    promised, rate = seen.header.duration, seen.header.rate
    interval = (ends[0] - starts[0]) / clip.frames or 1 / (rate or 25)
    least = promised - max(3 * interval, 0.15)
    end = max(ends.values())
    if promised and max(end, seen.header.last_chapter_end) < least and _end_of_others(clip, limits) < least:
        raise ClipError(f"the header promises {promised:.2f} s, but only {clip.frames} frames ({end:.2f} s) decode")
    times = [round(start - starts[0], 4) for start in starts]
    is_steady = all(abs(time - index * interval) < interval / 4 for index, time in enumerate(times))
    # Containers that count in milliseconds blur a steady rate, which the header states exactly.
    fps = rate if rate and is_steady and abs(rate * interval - 1) < 0.01 else round(1 / interval, 4)
    return replace(clip, fps=fps, times=None if is_steady else times)


def _end_of_others(clip: Clip, limits: MediaSettings) -> float:
    """Of subtitles, data and further videos, any of which may be what the header's duration stands for."""
    output = ["-map", "0", "-map", f"-0:V:{clip.stream}", "-map", "-0:t?", "-c", "copy", "-copy_unknown"]
    with video_decoder(clip.path, [*output, "-f", "framecrc", "-"], limits) as child:
        listing = child.read_text()
        child.succeeded()  # it fails where there is no other stream
    _, ends = _timeline(listing)
    return max(ends.values(), default=0.0)


def _timeline(listing: str) -> tuple[list[float], dict[int, float]]:
    """In seconds: the start of each packet of the first stream, and the end of each stream."""
    ticks = {int(stream): int(a) / int(b) for stream, a, b in re.findall(r"#tb (\d+): (\d+)/([1-9]\d*)", listing)}
    starts, ends = [], dict.fromkeys(ticks, 0.0)
    for packet in re.findall(r"^(\d+), +-?\d+, +(-?\d+), +(\d+),", listing, re.MULTILINE):
        stream, start, length = map(int, packet)
        if stream in ticks:
            ends[stream] = max(ends[stream], (start + length) * ticks[stream])
        if stream == 0:
            starts.append(start * ticks.get(stream, 0))
    return starts, ends


def _with_square_pixels(clip: Clip, listing: str) -> Clip:
    """As a player does, this keeps the height and changes the width."""
    across, down = map(int, re.findall(r"#sar 0: (\d+)/(\d+)", listing)[0])
    if not across or not down or abs(across / down - 1) <= SQUARE_TOLERANCE:
        return clip
    width = round(clip.width * across / down)
    text = f"its pixels are not square, so its {clip.width}x{clip.height} frames are resized to {width}x{clip.height}"
    return replace(clip, width=width, is_anamorphic=True).noting(Caveat("pixel_shape", text))
