"""Finds clips in a generator's folder, at any depth.

A clip can lie on disk in several ways: as a video, an animation or a folder of frames, named itself or by its folder.
Where one clip is there in several ways, `ClipLayout` says which wins.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from worldgauge.errors import UserError
from worldgauge.io.rows import plain_id
from worldgauge.media.clip_files import VIDEO_SUFFIXES, entries, images_in, videos_in

MOST_LEVELS = 12
FRAME_FOLDERS = ("frames", "samples-rgb")
FEWEST_FRAMES = 5  # fewer images beside a video are its input or its previews


class ClipLayout(IntEnum):
    """The lowest wins."""

    NAMED_VIDEO = 0  # <id>.mp4
    UNNAMED_VIDEO = 1  # <id>/video.mp4
    NESTED_VIDEO = 2  # <id>/<id>.mp4
    FRAMES = 3  # and a video of any other name among them
    NAMED_ANIMATION = 4  # <id>.gif, <id>/<id>.gif or <id>/video.gif
    OTHER_VIDEO = 5  # <id>/<anything>.mp4
    OTHER_ANIMATION = 6  # <id>/<anything>.gif
    FEW_IMAGES = 7


@dataclass(frozen=True)
class FoundClip:
    name: str
    path: str
    parents: tuple[str, ...]  # the folders between the root and the clip
    rank: ClipLayout
    given_name: str = ""  # its path under the root, if `name` is not its own

    @property
    def relative(self) -> str:
        if self.given_name:
            return self.given_name
        return "/".join([*self.parents, os.path.basename(self.path) if stem(self.path) == self.name else self.name])


def id_key(name: str) -> str:
    """`real_007`, `007` and `7` name one clip."""
    return plain_id(re.sub(r"^real_(?=[0-9]+$)", "", unicodedata.normalize("NFC", name).casefold()))


def clips_under(root: str, setting: str, is_expected: Callable[[str], bool] = lambda name: False) -> list[FoundClip]:
    """A video is named after its folder if that has an expected name, and no video in it has."""
    if not os.path.isdir(root):
        raise UserError(f"{setting}: {root} is not a folder.")
    return list(_walk(root, (), set(), is_expected))


def best_paths(candidates: Sequence[tuple[tuple[int, ...], str]]) -> tuple[str, ...]:
    """All the paths that share the lowest rank."""
    return tuple(path for rank, path in candidates if rank == min(candidates)[0])


def stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def named_layout(path: str, if_video: ClipLayout = ClipLayout.NAMED_VIDEO) -> ClipLayout:
    """Of a file whose name says that it is the clip."""
    return if_video if path.lower().endswith(VIDEO_SUFFIXES) else ClipLayout.NAMED_ANIMATION


def other_layout(path: str) -> ClipLayout:
    """Of a file that is taken for the clip only because it lies in the clip's folder."""
    if not path.lower().endswith(VIDEO_SUFFIXES):
        return ClipLayout.OTHER_ANIMATION
    # The images may be its frames, or what it was made from. Neither wins, so the clip is refused as ambiguous.
    return ClipLayout.FRAMES if frames_layout(os.path.dirname(path)) == ClipLayout.FRAMES else ClipLayout.OTHER_VIDEO


def frames_layout(folder: str) -> ClipLayout | None:
    """None if the folder has no images, or only the first frames that generators save beside their videos."""
    images = images_in(folder)
    if not images:
        return None
    of_videos = {stem(video) for video in videos_in(folder)}
    count = sum(stem(image.name) not in of_videos for image in images)
    if not count:
        return None
    return ClipLayout.FRAMES if count >= FEWEST_FRAMES else ClipLayout.FEW_IMAGES


def _walk(
    folder: str, parents: tuple[str, ...], visited: set[str], is_expected: Callable[[str], bool]
) -> Iterator[FoundClip]:
    if (real := os.path.realpath(folder)) in visited or len(parents) > MOST_LEVELS:
        return
    visited.add(real)
    videos = list(_videos(folder, parents, is_expected))
    deeper: list[FoundClip] = []
    for entry in entries(folder):
        if entry.is_dir():
            deeper += _walk(entry.path, (*parents, entry.name), visited, is_expected)
    yield from (*videos, *deeper)
    # Images count as a clip unless they lie among other clips; an animation beside them may be their preview.
    has_better = any(each.rank < ClipLayout.FRAMES for each in videos)
    has_deeper = any(each.rank <= ClipLayout.FRAMES or os.path.dirname(each.path) != folder for each in deeper)
    if parents and not has_better and not has_deeper:
        layout = frames_layout(folder)
        if layout == ClipLayout.FRAMES or (layout and not videos and not deeper):
            trail = parents[:-1] if parents[-1] in FRAME_FOLDERS and len(parents) > 1 else parents
            yield FoundClip(trail[-1], folder, trail[:-1], layout)


def _videos(folder: str, parents: tuple[str, ...], is_expected: Callable[[str], bool]) -> Iterator[FoundClip]:
    videos = videos_in(folder)
    is_one_clip = parents and is_expected(parents[-1]) and not any(is_expected(stem(path)) for path in videos)
    for path in videos:
        if parents and stem(path).casefold() == "video":
            yield FoundClip(parents[-1], path, parents[:-1], named_layout(path, ClipLayout.UNNAMED_VIDEO))
        elif is_one_clip:
            yield FoundClip(parents[-1], path, parents[:-1], other_layout(path))
        else:
            yield FoundClip(stem(path), path, parents, named_layout(path))
