"""Clocks, memory gauges, and a way to run the workflow."""

import importlib
import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import psutil

ROOT = Path(__file__).parent.parent
Result = TypeVar("Result")


@dataclass(frozen=True)
class Run:
    seconds: float
    job_megabytes: float  # the peak of the largest job, with its decoders
    total_megabytes: float  # the peak of all processes together, counting shared pages once
    output: str


def report(name: str, config: dict[str, Any], folder: Path) -> None:
    for line in importlib.import_module(f"perf.{name}").run(config, folder):
        print(f"{name}: {line}", flush=True)


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def workflow(
    folder: Path, config: dict[str, Any] | None, *arguments: str, snakefile: Path = ROOT / "Snakefile", watch: str = ""
) -> Run:
    """Without a config, the example runs. `watch` limits the memory gauge to the time of one rule's jobs."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", str(snakefile), "--cores", "all"]
    if config is not None:
        (folder / "config.json").write_text(json.dumps({"audit": False} | config))
        command += ["--configfile", "config.json"]
    started, peak, total_peak = time.perf_counter(), 0, 0
    with open(folder / "output.txt", "w") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=output)
        while True:
            try:
                code = process.wait(0.25)
                break
            except (psutil.TimeoutExpired, subprocess.TimeoutExpired):
                if not watch or any(folder.glob(f".snakemake/scripts/*.{watch}*")):
                    peak = max([peak, *map(_tree_bytes, process.children())])
                total_peak = max(total_peak, _tree_bytes(process, "pss"))
    seconds, text = time.perf_counter() - started, (folder / "output.txt").read_text()
    if code:
        sys.exit(text)
    return Run(seconds, peak / 2**20, total_peak / 2**20, text)


def _tree_bytes(process: psutil.Process, kind: str = "rss") -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += member.memory_full_info().pss if kind == "pss" else member.memory_info().rss
    return total
