"""Streams a clip's frames by decoding in order. Seeking would misplace B-frames and variable rates."""

import json
import os
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from itertools import groupby

import imageio_ffmpeg
import numpy as np

from worldgauge.errors import ClipError, MachineFault
from worldgauge.media import image_pipe
from worldgauge.media.clip import Colours, ProbedClip
from worldgauge.media.clip_files import frame_files
from worldgauge.media.decoder_process import Decoder, damage_report, start_decoder
from worldgauge.settings.root import MediaSettings

# Real containers only: a playlist renamed to .mp4 must not make ffmpeg open other files.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,gif,apng,webp_anim"
MOST_SELECTED = 48  # ffmpeg's expression parser has a depth limit
SDR_WHITE_NITS = 203  # the reference white of ITU-R BT.2408
RAW_RGB = ["-pix_fmt", "rgb24", "-avioflags", "direct", "-f", "rawvideo", "-"]  # direct: one write for each frame

ffmpeg = cache(imageio_ffmpeg.get_ffmpeg_exe)
NumberedFrame = tuple[int, np.ndarray]


def read_frames(
    clip: ProbedClip, limits: MediaSettings, indices: Iterable[int] | None = None
) -> Generator[NumberedFrame, None, None]:
    """Yields (index, RGB frame) for each distinct index, in rising order: upright, in SDR, with square pixels."""
    if not clip.ok:
        raise ClipError(clip.reason)
    wanted = list(range(clip.frames)) if indices is None else sorted(set(indices))
    if not wanted:
        return
    if not 0 <= wanted[0] <= wanted[-1] < clip.frames:
        raise ClipError(f"frames {wanted[0]} to {wanted[-1]} are needed, but it has {clip.frames}")
    if os.path.isdir(clip.path):
        clip.require_unchanged()
        files = frame_files(clip.path)
        with image_decoder([files[index] for index in wanted], limits) as decoder:
            yield from _receive(decoder, clip, wanted, wanted)
    else:
        for colours, within in groupby(wanted, clip.colours_of):
            yield from _video_frames(clip, limits, list(within), colours)


def every_frame(stream: int) -> list[str]:
    """The options of an output that neither drops nor repeats a frame."""
    return ["-map", f"0:V:{stream}", "-fps_mode", "passthrough", "-enc_time_base:v", "demux"]


def video_decoder(path: str, output: list[str], limits: MediaSettings) -> AbstractContextManager[Decoder]:
    command = [ffmpeg(), "-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info", "-filter_threads", "1"]
    command += ["-protocol_whitelist", "file", "-format_whitelist", CONTAINERS, "-threads", "1"]
    command += ["-max_pixels", str(limits.max_pixels), "-i", f"file:{path}", "-threads", "1", *output]
    return start_decoder(command, limits.timeout_seconds)


def image_decoder(
    files: list[str], limits: MediaSettings, thumbnail: tuple[int, int] | None = None
) -> AbstractContextManager[Decoder]:
    request = {"files": files, "max_pixels": limits.max_pixels, "thumbnail": thumbnail}
    command = [sys.executable, "-P", image_pipe.__file__]
    return start_decoder(command, limits.timeout_seconds, json.dumps(request).encode())


def _video_frames(
    clip: ProbedClip, limits: MediaSettings, wanted: list[int], colours: Colours | None
) -> Iterator[NumberedFrame]:
    emitted: Sequence[int] = range(wanted[-1] + 1)
    filters = []
    # `select` saves converting the other frames, but it counts from 0 again wherever the stream changes.
    if len(wanted) <= MOST_SELECTED and not clip.changes:
        emitted = wanted
        filters.append("select=" + "+".join(rf"eq(n\,{index})" for index in wanted))
    if colours and colours.is_hdr:
        filters += _to_sdr(colours)
    elif colours:
        filters.append(_tagged(colours))
    if clip.is_converted:
        filters.append(f"scale={clip.width}:{clip.height}")
    output = every_frame(clip.stream)
    if filters:
        output += ["-vf", ",".join(filters)]
    with video_decoder(clip.path, [*output, *RAW_RGB], limits) as decoder:
        yield from _receive(decoder, clip, emitted, wanted)


def _tagged(colours: Colours) -> str:
    return f"setparams=range={colours.range}:colorspace={colours.matrix}"


def _to_sdr(hdr: Colours) -> list[str]:
    """Light up to SDR's white is kept as it is, and brighter light is clipped, so frames compare with SDR ones."""
    primaries = "bt2020" if hdr.primaries == "unknown" else hdr.primaries
    matrix = "bt2020nc" if hdr.matrix == "unknown" else hdr.matrix
    given = f"tin={hdr.transfer}:pin={primaries}:min={matrix}"
    return [
        _tagged(hdr),
        "scale=2*ceil(iw/2):2*ceil(ih/2)",  # zscale refuses odd sides
        f"zscale={given}:t=bt709:p=bt709:m=gbr:r=pc:npl={SDR_WHITE_NITS}",
        "format=gbrp",
        "format=yuv420p",  # from here on, it is treated as an SDR copy of it would be
    ]


def _receive(decoder: Decoder, clip: ProbedClip, emitted: Iterable[int], wanted: list[int]) -> Iterator[NumberedFrame]:
    keep = set(wanted)
    for index in emitted:
        frame = decoder.read(clip.height, clip.width, 3)
        if frame is None:
            decoder.succeeded()
            clip.require_unchanged()
            # The same bytes decoded to their end when they were probed.
            cause = damage_report(decoder.messages()) or "it gave no reason"
            raise MachineFault(f"the decoder stopped at frame {index} of a sound clip: {cause}")
        if index in keep:
            decoder.require_healthy()  # a decoder that is short of memory skips a frame and goes on
            yield index, frame
