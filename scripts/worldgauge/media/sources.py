"""What counts as a clip on disk."""

import os
import re
from collections import Counter
from pathlib import Path

from worldgauge.errors import UserError, some_of
from worldgauge.hashing import stat_signature

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".mpeg", ".mpg")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")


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
    return any(entry.name.lower().endswith(IMAGE_SUFFIXES) for entry in entries(folder))


def frame_files(folder: str | Path) -> list[str]:
    """In numeric order, so that 2.png comes before 10.png."""
    images = [entry for entry in entries(folder) if entry.name.lower().endswith(IMAGE_SUFFIXES)]
    return [entry.path for entry in sorted(images, key=lambda entry: natural_key(entry.name))]


def clip_signature(path: str) -> str:
    """Looks at each frame's file, because a folder's own mtime misses an overwritten frame."""
    return stat_signature(entry.path for entry in entries(path)) if os.path.isdir(path) else stat_signature([path])


def numbering_warnings(files: list[str]) -> list[str]:
    found = [re.findall(r"[0-9]+", Path(file).stem) for file in files]
    counts = Counter(int(numbers[-1]) for numbers in found if numbers)
    ordered = sorted(counts)
    gaps = [str(low) for low, high in zip(ordered, ordered[1:], strict=False) if high - low > 1]
    repeats = [str(number) for number in ordered if counts[number] > 1]
    unnumbered = [Path(file).name for file, numbers in zip(files, found, strict=True) if not numbers]
    problems = {
        "gap in the frame numbers after": gaps,
        "duplicate frame number": repeats,
        "no number in": unnumbered,
    }
    return [f"{problem} {some_of(examples)}" for problem, examples in problems.items() if examples]


def natural_key(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]
