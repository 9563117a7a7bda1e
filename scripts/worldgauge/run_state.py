"""What the jobs of one run share, wherever they execute: when it started, and why any of them failed."""

import os
import shutil
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from worldgauge.hashing import digest
from worldgauge.outputs import read_json, write_json, write_text


def run_folder(results: Path) -> Path:
    return results / "logs" / "current-run"


def holds_own_results(results: Path) -> bool:
    """Whether anything but the example has run here."""
    return (results / ".own").exists()


def begin_run(results: Path, is_example: bool) -> None:
    if not is_example:
        (results / ".own").touch()
    shutil.rmtree(run_folder(results), ignore_errors=True)
    write_text(run_folder(results) / "started_at", _now())
    write_text(run_folder(results) / "working_folder", str(Path.cwd()))


def last_ran_elsewhere(results: Path) -> bool:
    path = run_folder(results) / "working_folder"
    return path.exists() and path.read_text(encoding="utf-8") != str(Path.cwd())


def started_at(results: Path) -> str:
    path = run_folder(results) / "started_at"
    return path.read_text() if path.exists() else _now()


def record_outputs(results: Path, outputs: Iterable[str]) -> None:
    write_json(run_folder(results) / "outputs.json", sorted(map(os.path.realpath, outputs)))


def recorded_outputs(results: Path) -> set[Path]:
    """The files and folders that this run's config makes, as opposed to those that earlier configs left."""
    return set(map(Path, read_json(run_folder(results) / "outputs.json")))


def record_error(results: Path, message: str) -> None:
    write_text(run_folder(results) / f"{digest(message)[:12]}.error", message)


def recorded_errors(results: Path) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted(run_folder(results).glob("*.error"))]


def record_closing_words(results: Path, text: str) -> None:
    """For the very end of the run's output, where Snakemake's own lines cannot bury them."""
    write_text(run_folder(results) / "closing.txt", text)


def closing_words(results: Path) -> str:
    path = run_folder(results) / "closing.txt"
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
