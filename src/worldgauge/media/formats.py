"""Tells videos, animations and still images apart: by name, or by their first bytes where the name does not say."""

import os
import struct
from typing import BinaryIO

from worldgauge.errors import UserError

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".mpeg", ".mpg")
# Often a preview or a second copy of the clip, so these count only where there is nothing better.
LESSER_SUFFIXES = (".gif", ".apng", ".avif", ".m4v", ".ts")
STILL_OR_ANIMATED_SUFFIXES = (".png", ".webp")
# What generators' scripts also save clips or frames as, and no decoder here is given.
UNREAD_SUFFIXES = (
    *(".npy", ".npz", ".pt", ".pth", ".safetensors", ".pkl", ".h5", ".hdf5", ".zip", ".tar"),
    *(".exr", ".tif", ".tiff", ".bmp", ".ppm", ".heic", ".flv", ".wmv", ".ogv", ".3gp", ".y4m", ".yuv", ".h264"),
)
WEBP_ANIMATION_BIT = 0x02
MOST_CHUNKS = 64  # of a PNG, before its pixels


def is_unread(name: str) -> bool:
    return name.lower().endswith(UNREAD_SUFFIXES)


def is_animated(path: str) -> bool:
    """For a PNG or WebP file. One that cannot be read counts as a still, and its decoder says why."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            start = file.read(21)
            if start.startswith(b"\x89PNG"):
                return _has_animation_chunk(file)
    except (PermissionError, FileNotFoundError):
        return False
    except OSError as error:
        raise UserError(f"{path}: the machine could not read it: {error.strerror}. Run again.") from None
    return start[8:16] == b"WEBPVP8X" and len(start) == 21 and bool(start[20] & WEBP_ANIMATION_BIT)


def is_cut_webp(path: str) -> bool:
    """ffmpeg takes an animation that is cut between two frames for a shorter one."""
    with open(path, "rb") as file:
        start = file.read(12)
    return start[8:] == b"WEBP" and int.from_bytes(start[4:8], "little") + 8 > os.stat(path).st_size


def _has_animation_chunk(png: BinaryIO) -> bool:
    png.seek(8)
    for _ in range(MOST_CHUNKS):
        head = png.read(8)
        if len(head) < 8 or head[4:] == b"IDAT":
            break
        length, kind = struct.unpack(">I4s", head)
        if kind == b"acTL":
            return True
        png.seek(length + 4, os.SEEK_CUR)
    return False
