"""Turns a generator with `{seed}` or `{step}` in its folders into one generator for each folder that matches."""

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
    texts, keys = PLACEHOLDER.split(template)[::2], PLACEHOLDER.findall(template)
    pattern = re.compile("([0-9]+)".join(map(re.escape, texts)))
    folders: dict[Numbers, str] = {}
    unnumbered = []
    for folder in sorted(filter(os.path.isdir, glob.glob("*".join(map(glob.escape, texts))))):
        match = pattern.fullmatch(folder)
        found = set(zip(keys, map(int, match.groups()), strict=True)) if match else set()
        if len(found) != len(set(keys)):  # a placeholder that is used twice stands for one number
            unnumbered.append(folder)
            continue
        numbers = dict(found).get("step"), dict(found).get("seed")
        if folders.setdefault(numbers, folder) != folder:
            raise UserError(f"{setting}: {folders[numbers]} and {folder} have the same numbers. Keep one.")
    if unnumbered:
        notes.append(f"{setting}: left out, since a seed or a step is a whole number: {some_of(unnumbered)}.")
    if folders:
        notes += _incomplete_paths(template, folders, setting)
    return folders


def _incomplete_paths(template: str, folders: Mapping[Numbers, str], setting: str) -> list[str]:
    """Such as runs/seed3 for runs/seed{seed}/videos, when that run has not written its videos."""
    tail = template[list(PLACEHOLDER.finditer(template))[-1].end() :]
    if "/" not in tail:
        return []
    below = tail[tail.index("/") :]
    above = _folders_like(template.removesuffix(below), setting, [])
    missing = [folder + below for numbers, folder in above.items() if numbers not in folders]
    return [f"{setting}: left out, since these folders are missing: {some_of(missing)}."] if missing else []
