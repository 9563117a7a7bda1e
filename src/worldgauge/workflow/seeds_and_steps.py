"""Turns a generator with `{seed}` or `{step}` in its folders into one generator for each folder that matches.

A `*` in a folder stands for any text within one name.
"""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError, some_of

PLACEHOLDER = re.compile(r"\{(seed|step)\}")
Numbers = tuple[int | None, int | None]  # the step and the seed


@dataclass
class Expansion:
    generators: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def expand_generators(generators: Mapping[str, Any]) -> Expansion:
    """`generators` is that part of a valid config. A folder that matches nothing is left for the check to report."""
    expansion = Expansion()
    for name, given in generators.items():
        for own_name, generator in _expanded(name, dict(given or {}), expansion.notes).items():
            if own_name in expansion.generators or (own_name != name and own_name in generators):
                raise UserError(f"generators: {own_name} is also the name of one seed or step of another generator.")
            expansion.generators[own_name] = generator
    return expansion


def _expanded(name: str, given: dict[str, Any], notes: list[str]) -> dict[str, dict[str, Any]]:
    for target in BENCHMARKS.keys() & given.keys():
        given[target] = _without_stars(given[target], f"generators.{name}.{target}")
    folders: dict[Numbers, dict[str, Any]] = {}
    plain = dict(given)
    for target in BENCHMARKS:
        for numbers, folder in _matches(given.get(target), f"generators.{name}.{target}", notes).items():
            folders.setdefault(numbers, {})[target] = folder
            plain.pop(target, None)
    if not folders:
        return {name: given}
    shared = {key: value for key, value in given.items() if key not in BENCHMARKS}
    generators = {name: plain} if any(plain.get(target) for target in BENCHMARKS) else {}
    for numbers in sorted(folders, key=lambda numbers: [number or 0 for number in numbers]):
        found = {key: number for key, number in zip(("step", "seed"), numbers, strict=True) if number is not None}
        for key in found:
            if given.get(key) is not None:
                raise UserError(f"generators.{name}: it has both `{key}` and {{{key}}} in a folder. Keep one.")
        own_name = name + "".join(f"-{key}{number}" for key, number in found.items())
        generators[own_name] = shared | found | {"model": given.get("model") or name} | folders[numbers]
    return generators


def _matches(given: object, setting: str, notes: list[str]) -> dict[Numbers, Any]:
    """`given` is a folder, or a benchmark's own mapping of folders."""
    if isinstance(given, str):
        return _folders_like(os.path.expanduser(given), setting, notes)
    if not isinstance(given, Mapping):
        return {}
    by_part = {part: _matches(folder, f"{setting}.{part}", notes) for part, folder in given.items()}
    unchanged = {part: folder for part, folder in given.items() if not by_part[part]}
    matches: dict[Numbers, Any] = {}
    for part, folders in by_part.items():
        for numbers, folder in folders.items():
            matches.setdefault(numbers, dict(unchanged))[part] = folder
    return matches


def _folders_like(template: str, setting: str, notes: list[str]) -> dict[Numbers, str]:
    if not PLACEHOLDER.search(template) or os.path.isdir(template):
        return {}
    template = re.sub("/+", "/", template).rstrip("/")
    folders: dict[Numbers, str] = {}
    unnumbered = []
    for folder in _candidates(template):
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


def _without_stars(given: Any, setting: str) -> Any:
    """A folder with stars, and with no seed or step, stands for the one folder that fits."""
    if isinstance(given, Mapping):
        return {part: _without_stars(folder, f"{setting}.{part}") for part, folder in given.items()}
    if not isinstance(given, str) or "*" not in given or PLACEHOLDER.search(given):
        return given
    template = os.path.expanduser(given)
    folders = [] if os.path.isdir(template) else _candidates(template)
    if len(folders) > 1:
        raise UserError(
            f"{setting}: {given} fits several folders: {some_of(folders)}. Name one, or use {{seed}} or {{step}}."
        )
    return folders[0] if folders else given


def _candidates(template: str) -> list[str]:
    """The folders that fit, with any text in place of a number."""
    texts = PLACEHOLDER.sub("*", template).split("*")
    return sorted(filter(os.path.isdir, glob.glob("*".join(map(glob.escape, texts)))))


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
