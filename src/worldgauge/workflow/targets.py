"""Result files as targets. Snakemake knows a file only as its rule spells it, and takes any other for done."""

import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from worldgauge.run_state import PlannedJob
from worldgauge.workflow.project import Project


def other_spellings(words: Iterable[str], project: Project, is_output: Callable[[str], bool]) -> dict[str, str]:
    """The words of a command line that name a result in another way than its rule does, each with the rule's way.

    That is by another path to it, by a generator's name that needs an alias, or as a file in an output folder.
    """
    results = os.path.realpath(project.results)
    spellings = {}
    for word in words:
        real = Path(os.path.realpath(word))
        if not real.is_relative_to(results):
            continue
        name = _with_alias(real.relative_to(results), project)
        candidates = [str(project.results / each) for each in [name, *name.parents]]
        declared = next(filter(is_output, candidates), None)
        if declared and declared != (word if os.path.isabs(word) else os.path.relpath(word)):
            spellings[word] = declared
    return spellings


def why_not_made(files: Collection[str], plan: Iterable[PlannedJob], results: Path, targets: Iterable[str]) -> str:
    """`files` are what the run was asked for, other than rules. `targets` are the rules that it could have been."""
    made = {Path(os.path.realpath(path)) for job in plan for path in [*job.outputs, *job.records]}
    not_made = []
    for file in files:
        real = Path(os.path.realpath(file))
        if not made.isdisjoint([real, *real.parents]):
            continue
        if real.is_relative_to(os.path.realpath(results)) and not file.isidentifier():
            not_made.append(file)
        elif not real.exists():
            return f"there is no target {file}. The targets are {', '.join(sorted(targets))}."
    # Snakemake stops listing jobs at the first absent file that no rule makes, and has named it.
    absent = [file for file in not_made if not os.path.exists(file)]
    if not not_made or len(absent) > 1:
        return ""
    return f"this config makes no {', '.join(absent or not_made)}."


def _with_alias(name: Path, project: Project) -> Path:
    if len(name.parts) < 2 or name.parts[0] not in project.benchmarks:
        return name
    target, folder, *rest = name.parts
    own = project.benchmarks[target]
    return Path(target, *own.folders([folder]), *rest) if folder in own.generators else name
