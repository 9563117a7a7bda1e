"""Decodes a clip once from end to end, to learn whether it can be scored and how it must be decoded.

One pass gives a video's frame times and shape, and shows whether it is whole. The few videos that are HDR, or whose
stream changes midway, get a second pass that lists each frame's own properties.
"""

import os
import re
import stat
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path

from worldgauge.errors import ClipError, MachineFault, blaming_machine, some_of
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.records import from_json
from worldgauge.io.store import Store
from worldgauge.media.clip import HDR_TRANSFERS, LEFTOVER_FRAMES, Caveat, Colours, ColourSpan, ProbedClip
from worldgauge.media.clip_files import (
    clip_signature,
    entries,
    frame_files,
    is_cut_webp,
    is_unread,
    leftover_frames,
    numbering_warnings,
)
from worldgauge.media.decode import every_frame, image_decoder, video_decoder
from worldgauge.media.decoder_process import VideoHeader, read_header, stream_changes
from worldgauge.media.thumbnails import (
    RAW_GREY,
    THUMBNAIL,
    THUMBNAIL_FILTER,
    Scan,
    Sketch,
    is_grid,
    refuse_long,
    scan_thumbnails,
    sketch_as_text,
    sketch_from_text,
    sketch_of,
    too_large,
)
from worldgauge.settings.root import MediaSettings
from worldgauge.versions.computation import made_with

MIN_SIDE = 16
SKETCHED_FRAMES = 16
# Resizing 16:9 to 832x480 leaves pixels of 40:39, which nobody sees, and which the references ignore.
SQUARE_TOLERANCE = 0.03


@dataclass(frozen=True)
class _Pass:
    """What one decoding of a video stream showed."""

    stream: int
    scan: Scan
    header: VideoHeader
    changes: bool
    listing: str  # a line for each frame and each packet of sound, in ffmpeg's framecrc format


def probe(path: str, limits: MediaSettings, store: Store) -> ProbedClip:
    """A clip that cannot be scored comes back as failed, with the reason. No failure is stored."""
    return probe_and_sketch(path, limits, store)[0]


def probe_and_sketch(
    path: str, limits: MediaSettings, store: Store, sketched_frames: int = SKETCHED_FRAMES
) -> tuple[ProbedClip, Sketch | None]:
    """A clip that failed has no sketch."""
    signature = clip_signature(path)
    options = [limits.max_frames, limits.max_pixels, sketched_frames]
    key = digest([os.path.abspath(path), signature, options, asdict(made_with(_examine, sketch_as_text))])
    if known := store.get("probes", key):
        return from_json(ProbedClip, known, store.path("probes", key)), sketch_from_text(known["sketch"])
    try:
        clip, sketch = _examine(path, limits, sketched_frames)
    except ClipError as error:
        return ProbedClip(path, "failed", str(error)), None
    except (PermissionError, FileNotFoundError) as error:
        if not str(error.filename).startswith(path):
            raise
        return ProbedClip(path, "failed", f"cannot be opened: {error.strerror}"), None
    clip = replace(clip, signature=signature)
    clip.require_unchanged()
    store.put("probes", key, asdict(clip) | {"sketch": sketch_as_text(sketch)})
    return clip, sketch


def _examine(path: str, limits: MediaSettings, sketched_frames: int) -> tuple[ProbedClip, Sketch]:
    with blaming_machine():
        clip, scan = _probe_folder(path, limits) if os.path.isdir(path) else _probe_video(path, limits)
    if min(clip.width, clip.height) < MIN_SIDE:
        raise ClipError(f"its frames are only {clip.width}x{clip.height}, and each side needs {MIN_SIDE} pixels")
    return clip.noting(*_content_caveats(scan)), sketch_of(scan.thumbnails, sketched_frames)


def _content_caveats(scan: Scan) -> Iterator[Caveat]:
    if scan.frames == 1:
        yield Caveat("single_image", "it is a single image")
    if 0 < scan.lit <= scan.frames / 2:
        yield Caveat("goes_black", f"it is black after {scan.lit} of its {scan.frames} frames")
    if is_grid(scan.thumbnails):
        yield Caveat("grid", "it looks like a grid of several clips")


def _probe_folder(path: str, limits: MediaSettings) -> tuple[ProbedClip, Scan]:
    if not (files := frame_files(path)):
        unread = [entry.name for entry in entries(path) if is_unread(entry.name)]
        cause = f"; the format of {some_of(unread, 2)} is not read" if unread else ""
        raise ClipError(f"the folder holds no video and no PNG, JPEG or WebP frames{cause}")
    refuse_long(len(files), limits)
    caveats = [Caveat("numbering", text) for text in numbering_warnings(path, files)]
    if leftovers := leftover_frames(files):
        first = os.path.basename(leftovers[0])
        text = f"its last {len(leftovers)} frame(s), from {first} on, are older than the rest, as if of an earlier run"
        caveats.append(Caveat(LEFTOVER_FRAMES, text))
    with image_decoder(files, limits, THUMBNAIL) as decoder:
        scan = scan_thumbnails(decoder, limits)
        width, height = re.findall(r"size (\d+)x(\d+)", decoder.messages())[0]
    clip = ProbedClip(
        path,
        digest=digest([file_digest(file) for file in files]),
        frames=scan.frames,
        width=int(width),
        height=int(height),
        flag=scan.flag,
        held=scan.held,
        caveats=caveats,
    )
    return clip, scan


def _probe_video(path: str, limits: MediaSettings) -> tuple[ProbedClip, Scan]:
    file = os.stat(path)
    if stat.S_ISREG(file.st_mode):
        if file.st_size == 0:
            raise ClipError("the file is empty")
        if is_cut_webp(path):
            raise ClipError("cut short: the header promises more bytes than the file has")
    seen = _moving_stream(path, limits)
    width, height = re.findall(r"#dimensions 0: (\d+)x(\d+)", seen.listing)[0]
    clip = ProbedClip(
        path,
        digest=file_digest(path),
        frames=seen.scan.frames,
        width=int(width),
        height=int(height),
        flag=seen.scan.flag,
        held=seen.scan.held,
        stream=seen.stream,
        is_rotated=seen.header.is_rotated,
    )
    clip = _with_square_pixels(_with_times(clip, seen, limits), seen.listing)
    if clip.width * clip.height > limits.max_pixels:
        raise too_large(limits)
    return (_with_frame_properties(clip, limits) if seen.changes or seen.header.is_hdr else clip), seen.scan


def _moving_stream(path: str, limits: MediaSettings) -> _Pass:
    """The first video stream, unless that is a cover picture, as in an animated AVIF."""
    first = _decode(path, 0, limits)
    if first.scan.frames == 1:
        for stream in range(1, first.header.video_streams):
            other = _decode(path, stream, limits)
            if other.scan.frames > 1:
                return other
    return first


def _decode(path: str, stream: int, limits: MediaSettings) -> _Pass:
    with tempfile.TemporaryDirectory() as scratch:
        packets = Path(scratch, "packets")
        # Sound is listed too, because the header's duration is that of the longest stream.
        output = [*every_frame(stream), "-map", "0:a?", "-c:a", "copy", "-c:v", "wrapped_avframe"]
        output += ["-f", "framecrc", f"file:{packets}", *every_frame(stream), "-vf", THUMBNAIL_FILTER, *RAW_GREY]
        with video_decoder(path, output, limits) as decoder:
            scan, messages = scan_thumbnails(decoder, limits), decoder.messages()
        return _Pass(stream, scan, read_header(messages, stream), stream_changes(messages), packets.read_text())


def _with_times(clip: ProbedClip, seen: _Pass, limits: MediaSettings) -> ProbedClip:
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


def _end_of_others(clip: ProbedClip, limits: MediaSettings) -> float:
    """Of subtitles, data and further videos, any of which may be what the header's duration stands for."""
    output = ["-map", "0", "-map", f"-0:V:{clip.stream}", "-map", "-0:t?", "-c", "copy", "-copy_unknown"]
    with video_decoder(clip.path, [*output, "-f", "framecrc", "-"], limits) as decoder:
        listing = decoder.read_text()
        decoder.succeeded()  # it fails where there is no other stream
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


def _with_square_pixels(clip: ProbedClip, listing: str) -> ProbedClip:
    """As a player does, this keeps the height and changes the width."""
    across, down = map(int, re.findall(r"#sar 0: (\d+)/(\d+)", listing)[0])
    if not across or not down or abs(across / down - 1) <= SQUARE_TOLERANCE:
        return clip
    width = round(clip.width * across / down)
    text = f"its pixels are not square, so its {clip.width}x{clip.height} frames are resized to {width}x{clip.height}"
    return replace(clip, width=width, is_anamorphic=True).noting(Caveat("pixel_shape", text))


def _with_frame_properties(clip: ProbedClip, limits: MediaSettings) -> ProbedClip:
    output = [*every_frame(clip.stream), "-vf", f"showinfo=checksum=0,{THUMBNAIL_FILTER}", *RAW_GREY]
    with video_decoder(clip.path, output, limits) as decoder:
        scan_thumbnails(decoder, limits)
        messages = decoder.messages()
    # Threads write into each other's lines, so these patterns match only what is written in one piece.
    frames = re.findall(r"n: *(\d+) pts: *\S+ pts_time:.*? s:(\d+x\d+) i:. iskey:(\d)", messages)
    tags = [re.findall(rf" color_{tag}:([a-z0-9-]+)", messages) for tag in ("range", "space", "primaries", "trc")]
    if any(len(found) != clip.frames for found in (frames, *tags)):
        raise MachineFault(f"a second decoding gave {len(frames)} frames, after {clip.frames}")
    changes = [index for index, (count, _, _) in enumerate(frames) if index and count == "0"]
    stated = [Colours(*(tag.replace("reserved", "unknown") for tag in own)) for own in zip(*tags, strict=True)]
    clip = replace(clip, changes=changes, spans=_colour_spans(stated, [is_key == "1" for _, _, is_key in frames]))
    kinds = " and ".join(sorted({HDR_TRANSFERS[span.colours.transfer] for span in clip.spans if span.colours.is_hdr}))
    if kinds:
        clip = clip.noting(Caveat("hdr", f"it is HDR ({kinds}), and is converted to SDR"))
    sizes = list(dict.fromkeys(size for _, size, _ in frames))
    if len(sizes) > 1:
        text = f"its frames change size ({some_of(sizes)}), and are all resized to {clip.width}x{clip.height}"
        clip = clip.noting(Caveat("size_change", text))
    return clip


def _colour_spans(stated: list[Colours], are_keys: list[bool]) -> list[ColourSpan]:
    true = _true_colours(stated, are_keys)
    needing_care = [own if own.is_hdr or own != tags else None for own, tags in zip(true, stated, strict=True)]
    spans, start = [], 0
    for shared, alike in groupby(needing_care):
        stop = start + len(list(alike))
        if shared:
            spans.append(ColourSpan(start, stop, shared))
        start = stop
    return spans


def _true_colours(stated: list[Colours], are_keys: list[bool]) -> list[Colours]:
    """Colours change at a key frame, but a decoder also gives the new tags to the frames that it still holds."""
    true = list(stated)
    keys = [index for index, is_key in enumerate(are_keys) if is_key]
    for key, next_key in pairwise(keys):
        true[key:next_key] = [stated[key]] * (next_key - key)
    return true
