"""Finds a generator's clips, in each of the layouts that generators' scripts write."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator

from worldgauge.benchmarks.memobench.case import SPLIT_FOLDERS
from worldgauge.benchmarks.memobench.settings import SplitFolders
from worldgauge.io.rows import plain_id
from worldgauge.media.clip_files import entries, videos_in
from worldgauge.media.discovery import FRAME_FOLDERS, Layout, frames_layout, named_layout, other_layout, stem


def name_key(name: str, split: str) -> str:
    """`real_007`, `007` and `7` name one real clip."""
    name = unicodedata.normalize("NFC", name).casefold()
    return plain_id(re.sub("^real_", "", name)) if split == "real" else name


def split_folders(given: str | SplitFolders, mode: str) -> dict[str, str]:
    if not isinstance(given, str):
        return given.model_dump(exclude_none=True)
    inside = {entry.name.casefold(): entry.path for entry in entries(given) if entry.is_dir()}
    found = {split: inside[split] for split in SPLIT_FOLDERS if split in inside}
    # With one split, the folder may be that split's own.
    return found if found or mode == "both" else {mode: given}


def find_clips(folder: str, split: str, keys: Collection[str]) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """The best paths for each expected key, and the names that match none."""
    candidates: dict[str, list[tuple[Layout, str]]] = {}

    def claim_in(parent: str) -> list[os.DirEntry[str]]:
        """Returns the entries that are no expected clip."""
        videos, others = set(videos_in(parent)), []
        for entry in entries(parent):
            key = name_key(stem(entry.name) if entry.path in videos else entry.name, split)
            if key in keys and entry.path in videos:
                candidates.setdefault(key, []).append((named_layout(entry.path), entry.path))
            elif key in keys and entry.is_dir():
                candidates.setdefault(key, []).extend(_within(entry.path, key, split))
            else:
                others.append(entry)
        return others

    unrecognised = []
    for entry in claim_in(folder):
        is_scene = entry.is_dir() and entries(entry.path) and not _holds_only_frames(entry.path)
        if is_scene:
            unrecognised += [f"{entry.name}/{stray.name}" for stray in claim_in(entry.path)]
        else:
            unrecognised.append(entry.name)
    best = {key: min(found)[0] for key, found in candidates.items()}
    paths = {key: tuple(path for rank, path in found if rank == best[key]) for key, found in candidates.items()}
    return paths, unrecognised


def _holds_only_frames(folder: str) -> bool:
    return frames_layout(folder) is not None and not videos_in(folder)


def _within(folder: str, key: str, split: str) -> Iterator[tuple[Layout, str]]:
    """All that could be the clip, in a folder that is named after it."""
    for path in videos_in(folder):
        if os.path.basename(path).casefold().startswith("video."):
            yield named_layout(path, Layout.UNNAMED_VIDEO), path
        elif name_key(stem(path), split) == key:
            yield named_layout(path, Layout.NESTED_VIDEO), path
        else:
            yield other_layout(path), path
    for place in (*(os.path.join(folder, name) for name in FRAME_FOLDERS), folder):
        if layout := frames_layout(place):
            yield layout, place
            return
    yield Layout.FEW_IMAGES, folder  # if there is nothing else, probing says what the folder lacks
