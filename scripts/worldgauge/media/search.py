"""Finds clips at any depth, for the benchmarks that have no fixed layout."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from worldgauge.errors import UserError
from worldgauge.inputs.rows import plain_id
from worldgauge.media.sources import entries, has_frames, is_video

MOST_LEVELS = 12
FRAME_FOLDERS = ("frames", "samples-rgb")


@dataclass(frozen=True)
class Found:
    name: str
    path: str
    parents: tuple[str, ...]  # the folders between the root and the clip
    rank: int  # lower wins: a video file, then `<name>/video.mp4`, then frames

    @property
    def relative(self) -> str:
        return "/".join([*self.parents, os.path.basename(self.path) if self.rank == 0 else self.name])


def id_key(name: str) -> str:
    """`real_007`, `007` and `7` name one clip."""
    return plain_id(re.sub(r"^real_(?=[0-9]+$)", "", unicodedata.normalize("NFC", name).casefold()))


def clips_under(root: str, setting: str) -> list[Found]:
    if not os.path.isdir(root):
        raise UserError(f"{setting}: {root} is not a folder.")
    return list(_walk(root, (), set()))


def best_paths(candidates: Sequence[tuple[tuple[int, ...], str]]) -> tuple[str, ...]:
    """All the paths that share the lowest rank."""
    return tuple(path for rank, path in candidates if rank == min(candidates)[0])


def _walk(folder: str, parents: tuple[str, ...], visited: set[str]) -> Iterator[Found]:
    if (real := os.path.realpath(folder)) in visited or len(parents) > MOST_LEVELS:
        return
    visited.add(real)
    for entry in entries(folder):
        stem = os.path.splitext(entry.name)[0]
        if is_video(entry):
            is_unnamed = stem.casefold() == "video" and parents
            yield Found(parents[-1], entry.path, parents[:-1], 1) if is_unnamed else Found(stem, entry.path, parents, 0)
        elif entry.is_dir():
            inside = list(_walk(entry.path, (*parents, entry.name), visited))
            yield from inside
            if not inside and has_frames(entry.path):
                trail = parents if entry.name in FRAME_FOLDERS and parents else (*parents, entry.name)
                yield Found(trail[-1], entry.path, trail[:-1], 2)
