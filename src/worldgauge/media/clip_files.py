"""Which files of a folder are videos and which are frames, and in which order the frames play.

A file's name usually says what it is. PNG and WebP files may be stills or animations, so their first bytes are read.
Frames go by the number in their names, which is a count or a time in seconds.
"""

import os
import re
import struct
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import BinaryIO

from worldgauge.errors import ClipError, UserError, some_of
from worldgauge.io.hashing import stat_signature

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".mpeg", ".mpg")
# Often a preview or a second copy of the clip, so these count only where there is nothing better.
LESSER_SUFFIXES = (".gif", ".apng", ".avif", ".m4v", ".ts")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")
STILL_OR_ANIMATED_SUFFIXES = (".png", ".webp")
# What generators' scripts also save clips or frames as, and no decoder here is given.
UNREAD_SUFFIXES = (
    *(".npy", ".npz", ".pt", ".pth", ".safetensors", ".pkl", ".h5", ".hdf5", ".zip", ".tar"),
    *(".exr", ".tif", ".tiff", ".bmp", ".ppm", ".heic", ".flv", ".wmv", ".ogv", ".3gp", ".y4m", ".yuv", ".h264"),
)
WEBP_ANIMATION_BIT = 0x02
MOST_CHUNKS = 64  # of a PNG, before its pixels

NUMBER = re.compile(r"[0-9]+")
DECIMAL = re.compile(r"[0-9]+(?:\.[0-9]+)?")
GAP = 1.75  # times the usual step; rounded times are not evenly spaced
# Between two runs lie at least this many seconds, and this many times as long as between two frames.
SHORTEST_PAUSE, PAUSE_IN_FRAMES = 1.0, 10


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """A folder's visible entries by name; none if it is not a folder."""
    try:
        with os.scandir(folder) as listing:
            visible = [entry for entry in listing if not entry.name.startswith((".", "__MACOSX"))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UserError(f"{folder}: {error.strerror}.") from None
    return sorted(visible, key=lambda entry: entry.name)


def videos_in(folder: str | Path) -> list[str]:
    """The paths of a folder's videos and animations."""
    files = [entry for entry in entries(folder) if not entry.is_dir()]
    animated = _animated_names(files)
    suffixes = VIDEO_SUFFIXES + LESSER_SUFFIXES
    return [entry.path for entry in files if entry.name.lower().endswith(suffixes) or entry.name in animated]


def images_in(folder: str | Path) -> list[os.DirEntry[str]]:
    """Beside PNG or JPEG files, a WebP file is a preview."""
    listed = entries(folder)
    animated = _animated_names(listed)
    stills = [entry for entry in listed if entry.name not in animated]
    return _ending_in(IMAGE_SUFFIXES, stills) or _ending_in((".webp",), stills)


def frame_files(folder: str | Path) -> list[str]:
    """In numeric order, so that 2.png comes before 10.png. Among numbered frames, a preview.png is not one."""
    images = images_in(folder)
    frames = [entry for entry in images if NUMBER.search(entry.name)] or images
    paths = [entry.path for entry in sorted(frames, key=lambda entry: natural_key(entry.name))]
    seconds = _seconds_in([Path(path).stem for path in paths])
    return [path for _, path in sorted(zip(seconds, paths, strict=True))] if seconds else paths


def natural_key(name: str) -> list[str | int]:
    """Sorts `frame2` before `frame10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]


def clip_signature(path: str) -> str:
    """Looks at each frame's file, because a folder's own mtime misses an overwritten frame."""
    return stat_signature(entry.path for entry in entries(path)) if os.path.isdir(path) else stat_signature([path])


def is_unread(name: str) -> bool:
    """Whether it looks like a clip or a frame in a format that is not read."""
    return name.lower().endswith(UNREAD_SUFFIXES)


def is_cut_webp(path: str) -> bool:
    """ffmpeg takes an animation that is cut between two frames for a shorter one."""
    with open(path, "rb") as file:
        start = file.read(12)
    return start[8:] == b"WEBP" and int.from_bytes(start[4:8], "little") + 8 > os.stat(path).st_size


def numbering_warnings(folder: str, files: list[str]) -> list[str]:
    """Raises if the folder interleaves several series, such as colour and depth, or two runs."""
    stems = [Path(file).stem for file in files]
    series = _series_of(stems)
    if len(series) > 1 and max(series.values()) > max(2, len(stems) / 10):
        raise ClipError(f"the folder mixes several series of images: {some_of(sorted(series))}")
    if twins := set(_twins_in(stems)):
        files_twice = [os.path.basename(file) for file in files if Path(file).stem in twins]
        raise ClipError(f"the folder holds frames twice, as if of two runs: {some_of(files_twice, 4)}")
    gaps, duplicates = _gaps_and_duplicates(stems)
    names = set(map(os.path.basename, files))
    problems = {
        "gap in the frame numbers after": gaps,
        "duplicate frame number": duplicates,
        "left out for having no number:": [entry.name for entry in images_in(folder) if entry.name not in names],
    }
    return [f"{problem} {some_of(examples)}" for problem, examples in problems.items() if examples]


def leftover_frames(files: list[str]) -> list[str]:
    """The last frames, if all were written well before the others: a shorter clip was saved over a longer one."""
    times = [os.stat(file).st_mtime for file in files]
    drops = [earlier - later for earlier, later in pairwise(times)]
    if len(drops) < 2:
        return []
    start = drops.index(max(drops)) + 1
    is_pause = max(drops) > max(SHORTEST_PAUSE, PAUSE_IN_FRAMES * median(map(abs, drops)))
    # The first frame alone may well be saved last, since it is the one that was given.
    return files[start:] if is_pause and start > 1 and max(times[start:]) < min(times[:start]) else []


def _animated_names(files: list[os.DirEntry[str]]) -> set[str]:
    """The names of animated PNG and WebP files. A folder of frames has thousands, so a few speak for the rest."""
    names = set()
    for suffix in STILL_OR_ANIMATED_SUFFIXES:
        alike = _ending_in((suffix,), files)
        if any(_is_animated(entry.path) for entry in {*alike[:2], *alike[-2:]}):
            names |= {entry.name for entry in alike if _is_animated(entry.path)}
    return names


def _is_animated(path: str) -> bool:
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


def _ending_in(suffixes: tuple[str, ...], files: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    return [entry for entry in files if entry.name.lower().endswith(suffixes)]


def _seconds_in(stems: Sequence[str]) -> list[float] | None:
    """Each frame's time, if the names differ in one decimal number alone, as 0.0625 and 0.125 do."""
    if len({DECIMAL.sub("#", stem) for stem in stems}) != 1:
        return None
    varying = [column for column in zip(*map(DECIMAL.findall, stems), strict=True) if len(set(column)) > 1]
    if len(varying) != 1:
        return None
    fractions = [text.partition(".")[2] for text in varying[0]]
    # No program writes a time as 7.10 beside 7.9, so those are frames 9 and 10 of clip 7.
    is_count = len(set(map(len, fractions))) > 1 and any(len(each) > 1 and each[-1] == "0" for each in fractions)
    return [float(text) for text in varying[0]] if any(fractions) and not is_count else None


def _series_of(stems: Sequence[str]) -> Counter[str]:
    """How many names there are of each shape, such as `rgb_#` and `depth_#`."""
    number = DECIMAL if _seconds_in(stems) else NUMBER
    return Counter(number.sub("#", stem) for stem in stems)


def _twins_in(stems: Sequence[str]) -> list[str]:
    """Names that differ at most in their padding, as 1 and 001 do."""
    counts = Counter(tuple(natural_key(stem)) for stem in stems)
    return [] if _seconds_in(stems) else [stem for stem in stems if counts[tuple(natural_key(stem))] > 1]


def _gaps_and_duplicates(stems: Sequence[str]) -> tuple[list[str], list[str]]:
    """The numbers after which some are lacking, and those that two frames have."""
    seconds = _seconds_in(stems)
    # The frame number is the number that varies most; others may be a seed or a clip's id.
    columns = [seconds] if seconds else zip(*(map(int, NUMBER.findall(stem)) for stem in stems), strict=False)
    counts: Counter[float] = max(map(Counter, columns), key=len, default=Counter())
    steps = {low: high - low for low, high in pairwise(sorted(counts))}
    usual = median(steps.values()) if seconds and steps else 1
    gaps = [str(low) for low, step in steps.items() if step > GAP * usual]
    return gaps, [str(number) for number in sorted(counts) if counts[number] > 1]
