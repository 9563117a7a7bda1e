"""Streams a clip's frames by decoding in order. Seeking would misplace B-frames and variable rates."""

import json
import os
import re
import sys
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager
from functools import cache

import imageio_ffmpeg
import numpy as np

from worldgauge.errors import ClipError
from worldgauge.media import image_pipe
from worldgauge.media.child import Child, spawn
from worldgauge.media.clip import Clip
from worldgauge.media.sources import frame_files
from worldgauge.settings.root import MediaSettings

# Real containers only: a playlist renamed to .mp4 must not make ffmpeg open other files.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,gif"
EVERY_FRAME = ["-map", "0:V:0", "-fps_mode", "passthrough", "-enc_time_base:v", "demux"]
MOST_SELECTED = 48  # ffmpeg's expression parser has a depth limit

ffmpeg = cache(imageio_ffmpeg.get_ffmpeg_exe)


def read_frames(
    clip: Clip, limits: MediaSettings, indices: Iterable[int] | None = None
) -> Generator[tuple[int, np.ndarray], None, None]:
    """Yields (index, RGB frame) for each distinct index, in rising order."""
    wanted = list(range(clip.frames)) if indices is None else sorted(set(indices))
    if not wanted:
        return
    emitted: Iterable[int] = wanted
    if os.path.isdir(clip.path):
        clip.require_unchanged()
        files = frame_files(clip.path)
        decoder = image_decoder([files[index] for index in wanted], limits)
    else:
        selection = []
        if len(wanted) <= MOST_SELECTED:
            selection = ["-vf", "select=" + "+".join(rf"eq(n\,{index})" for index in wanted)]
        else:
            emitted = range(wanted[-1] + 1)
        output = [*EVERY_FRAME, *selection, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
        decoder = video_decoder(clip.path, output, limits)
    keep = set(wanted)
    with decoder as child:
        for index in emitted:
            if (frame := child.read(clip.height, clip.width, 3)) is None:
                child.succeeded()
                clip.require_unchanged()
                raise ClipError(f"cannot read frame {index}: {complaint(child.messages()) or 'the clip ends early'}")
            if index in keep:
                yield index, frame


def video_decoder(path: str, output: list[str], limits: MediaSettings) -> AbstractContextManager[Child]:
    command = [ffmpeg(), "-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info", "-filter_threads", "1"]
    command += ["-protocol_whitelist", "file", "-format_whitelist", CONTAINERS, "-threads", "1"]
    command += ["-max_pixels", str(limits.max_pixels), "-i", f"file:{path}", "-threads", "1", *output]
    return spawn(command, limits.timeout_seconds)


def image_decoder(
    files: list[str], limits: MediaSettings, thumbnail: tuple[int, int] | None = None
) -> AbstractContextManager[Child]:
    request = {"files": files, "max_pixels": limits.max_pixels, "thumbnail": thumbnail}
    return spawn([sys.executable, "-P", image_pipe.__file__], limits.timeout_seconds, json.dumps(request).encode())


def complaint(messages: str) -> str:
    """The decoder's first report of damage, if any. Repeated timestamps are not damage."""
    for level, text in re.findall(r"^(?:\[[^]]* @ [^]]*\] )*\[(error|fatal|warning)\] +(.*)", messages, re.MULTILINE):
        if "monotonic" not in text and (level != "warning" or "corrupt" in text.lower()):
            return text.strip().rstrip(".")
    return ""
