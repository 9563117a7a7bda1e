"""What counts as a clip on disk."""

import os
from itertools import pairwise
from pathlib import Path
from statistics import median

from worldgauge.errors import ClipError, UserError, some_of
from worldgauge.hashing import stat_signature
from worldgauge.media.formats import LESSER_SUFFIXES, STILL_OR_ANIMATED_SUFFIXES, VIDEO_SUFFIXES, is_animated
from worldgauge.media.frame_numbers import NUMBER, gaps_and_duplicates, natural_key, seconds_in, series_of, twins_in

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")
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
    animated = _animated(files)
    suffixes = VIDEO_SUFFIXES + LESSER_SUFFIXES
    return [entry.path for entry in files if entry.name.lower().endswith(suffixes) or entry.name in animated]


def frame_files(folder: str | Path) -> list[str]:
    """In numeric order, so that 2.png comes before 10.png. Among numbered frames, a preview.png is not one."""
    images = images_in(folder)
    frames = [entry for entry in images if NUMBER.search(entry.name)] or images
    paths = [entry.path for entry in sorted(frames, key=lambda entry: natural_key(entry.name))]
    seconds = seconds_in([Path(path).stem for path in paths])
    return [path for _, path in sorted(zip(seconds, paths, strict=True))] if seconds else paths


def clip_signature(path: str) -> str:
    """Looks at each frame's file, because a folder's own mtime misses an overwritten frame."""
    return stat_signature(entry.path for entry in entries(path)) if os.path.isdir(path) else stat_signature([path])


def numbering_warnings(folder: str, files: list[str]) -> list[str]:
    """Raises if the folder interleaves several series, such as colour and depth, or two runs."""
    stems = [Path(file).stem for file in files]
    series = series_of(stems)
    if len(series) > 1 and max(series.values()) > max(2, len(stems) / 10):
        raise ClipError(f"the folder mixes several series of images: {some_of(sorted(series))}")
    if twins := set(twins_in(stems)):
        files_twice = [os.path.basename(file) for file in files if Path(file).stem in twins]
        raise ClipError(f"the folder holds frames twice, as if of two runs: {some_of(files_twice, 4)}")
    gaps, duplicates = gaps_and_duplicates(stems)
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


def images_in(folder: str | Path) -> list[os.DirEntry[str]]:
    """Beside PNG or JPEG files, a WebP file is a preview."""
    listed = entries(folder)
    animated = _animated(listed)
    stills = [entry for entry in listed if entry.name not in animated]
    return _ending_in(IMAGE_SUFFIXES, stills) or _ending_in((".webp",), stills)


def _animated(files: list[os.DirEntry[str]]) -> set[str]:
    """The names of animated PNG and WebP files. A folder of frames has thousands, so a few speak for the rest."""
    names = set()
    for suffix in STILL_OR_ANIMATED_SUFFIXES:
        alike = _ending_in((suffix,), files)
        if any(is_animated(entry.path) for entry in {*alike[:2], *alike[-2:]}):
            names |= {entry.name for entry in alike if is_animated(entry.path)}
    return names


def _ending_in(suffixes: tuple[str, ...], files: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    return [entry for entry in files if entry.name.lower().endswith(suffixes)]
