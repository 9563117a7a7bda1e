"""Finds a generator's clips, in each of the layouts that generators' scripts write."""

import os
import re
import unicodedata
from collections.abc import Collection

from worldgauge.benchmarks.memobench.case import SPLIT_FOLDERS
from worldgauge.benchmarks.memobench.settings import SplitFolders
from worldgauge.errors import UserError
from worldgauge.inputs.rows import plain_id
from worldgauge.media.sources import entries, has_frames, is_video


def name_key(name: str, split: str) -> str:
    """`real_007`, `007` and `7` name one real clip."""
    name = unicodedata.normalize("NFC", name).casefold()
    return plain_id(re.sub("^real_", "", name)) if split == "real" else name


def split_folders(generator: str, given: str | SplitFolders, mode: str) -> dict[str, str]:
    named = {"": given} if isinstance(given, str) else given.model_dump(exclude_none=True)
    for folder in named.values():
        if not os.path.isdir(folder):
            raise UserError(f"generators.{generator}.memobench: {folder} is not a folder.")
    if not isinstance(given, str):
        return named
    inside = {entry.name.casefold(): entry.path for entry in entries(given) if entry.is_dir()}
    found = {split: inside[split] for split in SPLIT_FOLDERS if split in inside}
    # With one split, the folder may be that split's own.
    return found if found or mode == "both" else {mode: given}


def find_clips(folder: str, split: str, keys: Collection[str]) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """The best paths for each expected key, and the names that match none."""
    candidates: dict[str, list[tuple[int, str]]] = {}
    unrecognised = []

    def claim(entry: os.DirEntry[str]) -> bool:
        key = name_key(os.path.splitext(entry.name)[0] if is_video(entry) else entry.name, split)
        if is_expected := key in keys and (is_video(entry) or entry.is_dir()):
            candidates.setdefault(key, []).append((0, entry.path) if is_video(entry) else _within(entry.path))
        return is_expected

    for entry in entries(folder):
        if not claim(entry):
            inner = entries(entry.path) if entry.is_dir() and not has_frames(entry.path) else []
            strays = [f"{entry.name}/{item.name}" for item in inner if not claim(item)]
            unrecognised += strays if inner else [entry.name]
    best = {key: min(found)[0] for key, found in candidates.items()}
    paths = {key: tuple(path for rank, path in found if rank == best[key]) for key, found in candidates.items()}
    return paths, unrecognised


def _within(folder: str) -> tuple[int, str]:
    """A video file wins over frames."""
    for entry in entries(folder):
        if entry.name.casefold().startswith("video.") and is_video(entry):
            return 1, entry.path
    inner = (os.path.join(folder, name) for name in ("frames", "samples-rgb"))
    return 2, next(filter(has_frames, inner), folder)
