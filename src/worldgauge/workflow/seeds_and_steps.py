"""Turns a generator with `{seed}` or `{step}` in its folders into one generator for each seed and step.

Those are the folders that match. With a `generate` command they are also its `checkpoints` and `seeds`, whose folders
may be still to come.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.generating.checkpoint import Checkpoint
from worldgauge.settings.section import merged
from worldgauge.workflow.path_patterns import Numbers, filled, folders_in, folders_like, paths_like, without_stars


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
    _require_own_folders(expansion.generators)
    return expansion


def _expanded(name: str, given: dict[str, Any], notes: list[str]) -> dict[str, dict[str, Any]]:
    _require_consistent_command(name, given)
    for target in BENCHMARKS.keys() & given.keys():
        given[target] = without_stars(given[target], f"generators.{name}.{target}")
    runs: dict[Numbers, dict[str, Any]] = {}  # the keys in which they differ
    plain = dict(given)
    for target in BENCHMARKS:
        for numbers, folder in folders_like(given.get(target), f"generators.{name}.{target}", notes).items():
            runs.setdefault(numbers, {})[target] = folder
            plain.pop(target, None)
    if given.get("generate"):
        runs, plain = _runs_to_generate(name, given, runs, notes), {}
    if not runs:
        return {name: {key: value for key, value in given.items() if key != "generate"}}
    shared = {key: value for key, value in given.items() if key not in (*BENCHMARKS, "seeds")}
    generators = {name: plain} if any(plain.get(target) for target in BENCHMARKS) else {}
    for numbers in sorted(runs, key=lambda numbers: [number or 0 for number in numbers]):
        found = {key: number for key, number in zip(("step", "seed"), numbers, strict=True) if number is not None}
        for key in found:
            if given.get(key) is not None:
                raise UserError(f"generators.{name}: it has both `{key}` and {{{key}}} in a folder. Keep one.")
        own_name = name + "".join(f"-{key}{number}" for key, number in found.items())
        model = {"model": given.get("model") or name} if found else {}
        generators[own_name] = shared | found | model | runs[numbers]
    return generators


# A generator with a command


def _runs_to_generate(
    name: str, given: dict[str, Any], existing: Mapping[Numbers, dict[str, Any]], notes: list[str]
) -> dict[Numbers, dict[str, Any]]:
    """`existing` are the folders that match. A step whose checkpoint is gone keeps those, and so its scores."""
    templates = {target: given[target] for target in BENCHMARKS if given.get(target)}
    seeds, pattern = given.get("seeds") or [None], given.get("checkpoints")

    def folders_of(numbers: Numbers) -> dict[str, Any]:
        return dict(filled(merged(templates, existing.get(numbers, {})), numbers))

    if not pattern:
        return {(None, seed): folders_of((None, seed)) for seed in seeds}
    pattern, setting = os.path.expanduser(pattern), f"generators.{name}.checkpoints"
    if "{step}" in pattern:
        paths = {step: path for (step, _), path in paths_like(pattern, setting, notes, os.path.exists).items()}
    else:
        pattern = without_stars(pattern, setting, os.path.exists)
        paths = {None: pattern} if os.path.exists(pattern) else {}
        if seeds == [None] and any(map(os.path.isdir, folders_in(templates))):
            existing = {(None, None): templates}
    if existing and not paths:
        notes.append(f"{setting}: nothing matches {pattern}, so only the videos that are already there are scored.")
    runs = {
        numbers: filled(folders | {"checkpoints": pattern}, numbers)
        for numbers, folders in existing.items()
        if numbers[1] in seeds and numbers[0] not in paths
    }
    for step, path in paths.items():
        folders = {seed: folders_of((step, seed)) for seed in seeds}
        videos = [Path(folder) for own in folders.values() for folder in folders_in(own)]
        is_new = not any((step, seed) in existing for seed in seeds)
        # Any other checkpoint is looked at by its job, if it has changed since its videos were made.
        if is_new and (reason := Checkpoint(path, videos).why_not_whole()):
            notes.append(f"{path} waits for a later run, since {reason}.")
        else:
            runs |= {(step, seed): folders[seed] | {"checkpoints": path} for seed in seeds}
    return runs


def _require_consistent_command(name: str, given: Mapping[str, Any]) -> None:
    """Each seed and step needs a folder of its own, and the command must be told which it is making."""
    command, checkpoints, seeds = given.get("generate"), given.get("checkpoints") or "", given.get("seeds")
    folders = folders_in({target: given.get(target) for target in BENCHMARKS})
    has_steps = "{step}" in checkpoints
    if not command:
        mistakes = {f"`{key}` goes with a `generate` command": given.get(key) for key in ("checkpoints", "seeds")}
    else:
        mistakes = {
            "`generate` needs a benchmark's folder to put the videos in": not folders,
            "the run makes its folders, so they cannot hold a *": any("*" in each for each in folders),
            "write a plain {step}, which also matches numbers such as 000100": "{step:" in checkpoints,
            "`checkpoints` cannot hold {seed}": "{seed}" in checkpoints,
            "`generate` has {checkpoint}, so it needs `checkpoints`": "{checkpoint}" in command and not checkpoints,
            "`generate` needs {checkpoint} or {step}": checkpoints and not re.search("{checkpoint}|{step}", command),
            "`generate` needs {seed}, since there are `seeds`": seeds and "{seed}" not in command,
            "`generate` has {seed}, so it needs `seeds`": "{seed}" in command
            and not seeds
            and given.get("seed") is None,
            "`generate` has {step}, so `checkpoints` needs {step} too": (
                "{step}" in command and not has_steps and given.get("step") is None
            ),
            "{step} must be in `checkpoints` and in every folder, or in none": any(
                ("{step}" in each) != has_steps for each in folders
            ),
            "`seeds` needs {seed} in every folder, and {seed} in a folder needs `seeds`": any(
                ("{seed}" in each) != bool(seeds) for each in folders
            ),
        }
    for text, is_made in mistakes.items():
        if is_made:
            raise UserError(f"generators.{name}: {text}.")


def _require_own_folders(generators: Mapping[str, Any]) -> None:
    """Or one generator's videos would be taken for the other's."""
    owners: dict[tuple[str, str], str] = {}
    for name, own in generators.items():
        for target in BENCHMARKS if own.get("generate") else ():
            for folder in folders_in(own.get(target)):
                if (other := owners.setdefault((target, os.path.realpath(folder)), name)) != name:
                    raise UserError(f"generators: {other} and {name} would both generate into {folder}.")
