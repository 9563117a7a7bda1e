"""The command that starts Snakemake on the workflow that this package carries."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError
from worldgauge.io.config_files import read_config
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import write_text
from worldgauge.ownership.own_files import OwnFiles
from worldgauge.settings.secrets import concealed

QUIET = ["--quiet", "rules", "host"]
ERROR_PREFIX = "worldgauge: "
LAST_LINES = 20  # of a run that failed without a message of ours


def workflow_home() -> Path:
    """Inside the package if it came from a wheel; else the checkout."""
    package = Path(__file__).parent.parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parent.parent


def snakemake_command(*arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", "snakemake", *arguments, "--snakefile", str(workflow_home() / "Snakefile")]


def readable_config(path: Path) -> str:
    """The file itself if Snakemake can read it, which is only as UTF-8; else a converted copy."""
    config, data = read_config(path), path.read_bytes()
    if data.decode("utf-8", "ignore").encode() == data and b"\0" not in data and not data.endswith(b"\x1a"):
        return str(path)
    return saved_config(config, path.name)


def saved_config(config: Mapping[str, Any], name: str = "config.json") -> str:
    text = json.dumps(concealed(config), default=str)
    copy = Path(".snakemake", "configs", digest(text)[:12], name)
    write_text(copy, text)
    return str(copy)


def run_to_end(arguments: Sequence[str], is_quiet: bool = False) -> None:
    """Raises the run's own message if it fails. Output goes through `sys.stderr`, so that a notebook shows it."""
    lines = []
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    command = snakemake_command(*arguments)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment) as process:
        try:
            for line in process.stdout or []:
                lines.append(line.decode(errors="replace"))
                if not is_quiet:
                    sys.stderr.write(lines[-1])
        except BaseException:
            process.send_signal(signal.SIGINT)
            process.communicate()
            raise
    if process.returncode:
        starts = [number for number, line in enumerate(lines) if line.startswith(ERROR_PREFIX)]
        raise UserError("".join(lines[starts[0] if starts else -LAST_LINES :]).removeprefix(ERROR_PREFIX).strip())


def become_snakemake(words: list[str]) -> int:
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
