"""Hands the command line to Snakemake."""

import os
from itertools import takewhile
from pathlib import Path

from worldgauge.io.config_files import read_config
from worldgauge.ownership.records import OwnFiles
from worldgauge.workflow.launching import QUIET, readable_config, snakemake_command, workflow_home


def run(words: list[str]) -> int:
    command = snakemake_command(*snakemake_arguments(words))
    os.execv(command[0], command)  # so that signals and the exit code are Snakemake's own


def snakemake_arguments(given: list[str]) -> list[str]:
    words = [
        part
        for word in given
        for part in (word.split("=", 1) if word.startswith(("--configfile", "--profile")) else [word])
    ]
    targets: list[str] = []
    for position, word in enumerate(words):
        if word in ("--configfile", "--configfiles"):
            values = list(takewhile(lambda value: not value.startswith("-"), words[position + 1 :]))
            # Snakemake would take a target after the file for another file.
            own_targets = [value for value in values[1:] if _is_target(value, Path(values[0]))]
            targets += own_targets
            files = [readable_config(Path(value)) for value in values if value not in own_targets]
            words[position + 1 : position + 1 + len(values)] = files
        elif word == "--profile" and words[position + 1 :]:
            own = workflow_home() / "profiles" / words[position + 1].removeprefix("profiles/")
            if own.is_dir() and not os.path.isdir(words[position + 1]):
                words[position + 1] = str(own)
    if not any(word.startswith(("-c", "--cores", "-j", "--jobs", "--profile")) for word in words):
        words += ["--cores", "all"]
    if not any(word.startswith(("-q", "--quiet", "-n", "--dry", "--verbose")) for word in words):
        words += QUIET
    return [*targets, *words]


def _is_target(word: str, first_config: Path) -> bool:
    """A rule's name or a result's path, as opposed to one more config file."""
    path = Path(word)
    results = os.path.expanduser(str(read_config(first_config).get("results") or "results"))
    return path.suffix not in (".yaml", ".yml") and (not path.is_file() or OwnFiles(Path(results)).has(path))
