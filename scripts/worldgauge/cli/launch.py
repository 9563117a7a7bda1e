"""Starts Snakemake on the workflow that this package carries."""

import json
import os
import sys
from itertools import takewhile
from pathlib import Path

from worldgauge.hashing import digest
from worldgauge.inputs.config_files import read_config
from worldgauge.outputs import write_text

QUIET = ["--quiet", "rules", "host", "progress"]


def workflow_home() -> Path:
    """Inside the package if it came from a wheel; else the checkout."""
    package = Path(__file__).parent.parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parent.parent


def snakemake_command(*arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", "snakemake", *arguments, "--snakefile", str(workflow_home() / "Snakefile")]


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
            files = [_readable(Path(value)) for value in values if value not in own_targets]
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
    is_result = path.resolve().is_relative_to(Path(results).resolve())
    return path.suffix not in (".yaml", ".yml") and (is_result or not path.is_file())


def _readable(path: Path) -> str:
    """The file itself if Snakemake can read it, which is only as UTF-8; else a converted copy."""
    config, data = read_config(path), path.read_bytes()
    if data.decode("utf-8", "ignore").encode() == data and b"\0" not in data and not data.endswith(b"\x1a"):
        return str(path)
    copy = Path(".snakemake", "configs", digest(str(path.absolute()))[:8], path.name)
    write_text(copy, json.dumps(config, default=str))
    return str(copy)
