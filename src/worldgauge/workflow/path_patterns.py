"""Paths with `{seed}`, `{step}` or `*`, and what they match on disk. A `*` stands for any text within one name."""

import glob
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from worldgauge.errors import UserError, some_of

PLACEHOLDER = re.compile(r"\{(seed|step)\}")
Numbers = tuple[int | None, int | None]  # the step and the seed
PathTest = Callable[[str], bool]


def folders_in(given: object) -> list[str]:
    if isinstance(given, Mapping):
        return [folder for inner in given.values() for folder in folders_in(inner)]
    return [os.path.expanduser(given)] if isinstance(given, str) else []


def filled(given: Any, numbers: Numbers) -> Any:
    if isinstance(given, Mapping):
        return {key: filled(inner, numbers) for key, inner in given.items() if inner is not None}
    return given.replace("{step}", str(numbers[0])).replace("{seed}", str(numbers[1]))


def folders_like(given: object, setting: str, notes: list[str]) -> dict[Numbers, Any]:
    """`given` is a folder, or a benchmark's own mapping of folders."""
    if isinstance(given, str):
        return paths_like(os.path.expanduser(given), setting, notes)
    if not isinstance(given, Mapping):
        return {}
    by_part = {part: folders_like(folder, f"{setting}.{part}", notes) for part, folder in given.items()}
    unchanged = {part: folder for part, folder in given.items() if not by_part[part]}
    matches: dict[Numbers, Any] = {}
    for part, folders in by_part.items():
        for numbers, folder in folders.items():
            matches.setdefault(numbers, dict(unchanged))[part] = folder
    return matches


def paths_like(
    template: str, setting: str, notes: list[str], is_wanted: PathTest = os.path.isdir
) -> dict[Numbers, str]:
    if not PLACEHOLDER.search(template) or os.path.isdir(template):
        return {}
    template = re.sub("/+", "/", template).rstrip("/")
    folders: dict[Numbers, str] = {}
    unnumbered = []
    for folder in _candidates(template, is_wanted):
        readings = _readings(template, folder)
        if len(readings) > 1:
            raise UserError(f"{setting}: {template} fits {folder} with several numbers. Put more text in place of a *.")
        if not readings:
            unnumbered.append(folder)
        elif folders.setdefault(numbers := readings.pop(), folder) != folder:
            raise UserError(f"{setting}: {folders[numbers]} and {folder} have the same numbers. Keep one.")
    if unnumbered:
        notes.append(f"{setting}: left out, since a seed or a step is a whole number: {some_of(unnumbered)}.")
    if folders:
        notes += _incomplete_paths(template, folders, setting)
    return folders


def without_stars(given: Any, setting: str, is_wanted: PathTest = os.path.isdir) -> Any:
    """A folder with stars, and with no seed or step, stands for the one folder that fits."""
    if isinstance(given, Mapping):
        return {part: without_stars(folder, f"{setting}.{part}") for part, folder in given.items()}
    if not isinstance(given, str) or "*" not in given or PLACEHOLDER.search(given):
        return given
    template = os.path.expanduser(given)
    folders = [] if os.path.isdir(template) else _candidates(template, is_wanted)
    if len(folders) > 1:
        raise UserError(
            f"{setting}: {given} fits several folders: {some_of(folders)}. Name one, or use {{seed}} or {{step}}."
        )
    return folders[0] if folders else given


def _candidates(template: str, is_wanted: PathTest = os.path.isdir) -> list[str]:
    """The folders that fit, with any text in place of a number."""
    texts = PLACEHOLDER.sub("*", template).split("*")
    return sorted(filter(is_wanted, glob.glob("*".join(map(glob.escape, texts)))))


def _readings(template: str, folder: str) -> set[Numbers]:
    """The numbers in a folder's path. There are two sets if long stars and short stars lead to different ones."""
    texts, keys = PLACEHOLDER.split(template)[::2], PLACEHOLDER.findall(template)
    readings: set[Numbers] = set()
    for star in ("[^/]*", "[^/]*?"):
        pattern = "([0-9]+)".join(star.join(map(re.escape, text.split("*"))) for text in texts)
        # A star beside a number never takes some of its digits.
        pattern = pattern.replace(f"{star}(", f"{star}(?<![0-9])(").replace(f"){star}", f")(?![0-9]){star}")
        match = re.fullmatch(pattern, folder)
        found = set(zip(keys, map(int, match.groups()), strict=True)) if match else set()
        if len(found) == len(set(keys)):  # a placeholder that is used twice stands for one number
            readings.add((dict(found).get("step"), dict(found).get("seed")))
    return readings


def _incomplete_paths(template: str, folders: Mapping[Numbers, str], setting: str) -> list[str]:
    """Such as runs/seed3 for runs/seed{seed}/videos, when that run has not written its videos."""
    tail = template[list(PLACEHOLDER.finditer(template))[-1].end() :]
    if "/" not in tail:
        return []
    below = tail[tail.index("/") :]
    above = template.removesuffix(below)
    missing = [folder + below for folder in _candidates(above) if _readings(above, folder) - folders.keys()]
    return [f"{setting}: left out, since these folders are missing: {some_of(missing)}."] if missing else []
