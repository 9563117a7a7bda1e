"""What counts as a clip on disk."""

import os
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

from worldgauge.errors import ClipError, UserError, some_of
from worldgauge.hashing import stat_signature

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".mpeg", ".mpg")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")
NUMBER = re.compile(r"[0-9]+")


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


def is_video(entry: os.DirEntry[str]) -> bool:
    return entry.name.lower().endswith(VIDEO_SUFFIXES) and not entry.is_dir()


def has_frames(folder: str | Path) -> bool:
    return bool(_images(folder))


def frame_files(folder: str | Path) -> list[str]:
    """In numeric order, so that 2.png comes before 10.png. Among numbered frames, a preview.png is not one."""
    images = _images(folder)
    frames = [entry for entry in images if NUMBER.search(entry.name)] or images
    return [entry.path for entry in sorted(frames, key=lambda entry: natural_key(entry.name))]


def clip_signature(path: str) -> str:
    """Looks at each frame's file, because a folder's own mtime misses an overwritten frame."""
    return stat_signature(entry.path for entry in entries(path)) if os.path.isdir(path) else stat_signature([path])


def numbering_warnings(folder: str, files: list[str]) -> list[str]:
    """Raises if the folder interleaves several series, such as colour and depth."""
    stems = [Path(file).stem for file in files]
    series = Counter(NUMBER.sub("#", stem) for stem in stems)
    if len(series) > 1 and max(series.values()) > max(2, len(stems) / 10):
        raise ClipError(f"the folder mixes several series of images: {some_of(sorted(series))}")
    # The frame number is the number that varies most; others may be a seed or a clip's id.
    columns = zip(*(map(int, NUMBER.findall(stem)) for stem in stems), strict=False)
    counts = max(map(Counter, columns), key=len, default=Counter())
    ordered, names = sorted(counts), set(map(os.path.basename, files))
    problems = {
        "gap in the frame numbers after": [str(low) for low, high in pairwise(ordered) if high - low > 1],
        "duplicate frame number": [str(number) for number in ordered if counts[number] > 1],
        "left out for having no number:": [entry.name for entry in _images(folder) if entry.name not in names],
    }
    return [f"{problem} {some_of(examples)}" for problem, examples in problems.items() if examples]


def _images(folder: str | Path) -> list[os.DirEntry[str]]:
    return [entry for entry in entries(folder) if entry.name.lower().endswith(IMAGE_SUFFIXES)]


def natural_key(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]
