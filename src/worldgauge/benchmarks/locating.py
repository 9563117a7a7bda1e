"""Finds a benchmark's files whatever the case of their names, as on the file systems where many were made."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from worldgauge.media.clip_files import entries

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
MOST_LEVELS = 3


class Locator:
    """Finds paths in any case. It lists each folder once, since thousands of paths may be tried in it."""

    def __init__(self) -> None:
        self._contents: dict[Path, dict[str, Path]] = {}

    def find(self, path: Path) -> Path | None:
        """The path itself, or one that differs from it only in case."""
        if os.path.exists(path):
            return path
        if path.parent == path:
            return None
        return self._inside(path.parent).get(path.name.casefold())

    def picture(self, choices: Sequence[Path]) -> Path | None:
        """The first that exists; failing that, the first that was saved in another format."""
        for choice in choices:
            found = self.find(choice)
            if found and found.is_file():
                return found
        for choice in choices:
            inside, stem = self._inside(choice.parent), choice.stem.casefold()
            for suffix in PICTURE_SUFFIXES:
                if stem + suffix in inside:
                    return inside[stem + suffix]
        return None

    def _inside(self, folder: Path) -> dict[str, Path]:
        """By name in lower case. A guessed folder that is absent or cannot be listed is just not the right one."""
        if folder not in self._contents:
            found = self.find(folder)
            paths = sorted(found.iterdir()) if found and found.is_dir() and os.access(found, os.R_OK) else []
            self._contents[folder] = {path.name.casefold(): path for path in paths if os.path.exists(path)}
        return self._contents[folder]


def files_named(folder: str | Path, pattern: str) -> list[str]:
    """The folder's own files that match a shell pattern, in any case."""
    matching = [entry for entry in entries(folder) if fnmatchcase(entry.name.casefold(), pattern.casefold())]
    return [entry.path for entry in matching if entry.is_file()]


def nearest_files_named(root: str, *patterns: str) -> list[str]:
    """The files of the first pattern that matches, from the highest level under `root` that has any."""
    for pattern in patterns:
        folders = [root]
        for _ in range(MOST_LEVELS + 1):
            files = [file for folder in folders for file in files_named(folder, pattern)]
            if files:
                return files
            inside = [entry for folder in folders for entry in entries(folder)]
            folders = [entry.path for entry in inside if entry.is_dir() and os.access(entry.path, os.R_OK)]
    return []
