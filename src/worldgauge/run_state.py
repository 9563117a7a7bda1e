"""What the processes of one run share, wherever they execute: its plan, its progress, what it spent, and its errors."""

import json
import os
import shutil
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from worldgauge.io.hashing import digest, stat_signature
from worldgauge.io.outputs import read_json, write_json, write_text

# An error has stopped a job, and with it the run. A failure fails the run too, but only once all else is done.
MessageKind = Literal["error", "failure", "warning"]


@dataclass(frozen=True)
class PlannedJob:
    """A job that the run's targets cover, whether or not it has to run. Its paths are absolute."""

    name: str  # its log's path under logs/, without the suffix
    rule: str
    inputs: list[str]
    outputs: list[str]
    records: list[str]  # its logs, its timing and its receipt
    is_outdated: bool = False
    reason: str = ""  # why, if it had run before
    stage: str = ""  # equal for the jobs that differ only in their shard
    implied_params: dict[str, Any] = field(default_factory=dict)  # what its receipt holds besides the rule's own params


def due_jobs(plan: Iterable[PlannedJob]) -> list[PlannedJob]:
    """Those that have to run: the outdated ones, and all that depend on them."""
    waiting = {job.name: job for job in plan}
    due: list[PlannedJob] = []
    remade: set[str] = set()
    while found := [job for job in waiting.values() if job.is_outdated or not remade.isdisjoint(job.inputs)]:
        for job in found:
            due.append(waiting.pop(job.name))
            remade.update(job.outputs)
    return due


@dataclass(frozen=True)
class RunState:
    """It lies in the store, the one place besides their own outputs and logs where jobs may write."""

    folder: Path

    @classmethod
    def of(cls, results: Path, store_root: Path) -> "RunState":
        """Absolute, since a job goes on watching its run while it works in another folder."""
        return cls(store_root.absolute() / "runs" / digest(os.path.realpath(results))[:16])

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def begin(self) -> None:
        self.clear()
        write_text(self.folder / "started_at", _now())

    @property
    def started_at(self) -> str:
        path = self.folder / "started_at"
        return path.read_text() if path.exists() else _now()

    @property
    def version(self) -> str:
        """Changes whenever a run begins."""
        return stat_signature([self.folder / "started_at"])

    # The plan, and how far the run has come

    def record_generators(self, generators: dict[str, Any]) -> None:
        write_json(self.folder / "generators.json", generators)

    @property
    def generators(self) -> dict[str, Any] | None:
        """That part of the config, with the seeds and steps that there were when the run began."""
        path = self.folder / "generators.json"
        return read_json(path) if path.exists() else None

    def add_to_plan(self, job: PlannedJob) -> None:
        with open(self.folder / "plan.jsonl", "a") as file:
            print(json.dumps(asdict(job), default=str), file=file)

    @property
    def plan(self) -> list[PlannedJob]:
        path = self.folder / "plan.jsonl"
        return [PlannedJob(**json.loads(line)) for line in path.read_text().splitlines()] if path.exists() else []

    @property
    def outputs(self) -> set[Path]:
        """The files and folders that this run's targets cover, as opposed to those that earlier configs left."""
        return {Path(path) for job in self.plan for path in job.outputs}

    def record_finished(self, job_name: str, started: float) -> None:
        write_text(self._finished_file(job_name), str(started))

    def has_finished(self, job_name: str) -> bool:
        return self._finished_file(job_name).exists()

    def seconds_left(self, jobs: list[PlannedJob]) -> float:
        """For similar jobs, of which some have finished: how long the others take at the same pace."""
        starts = [float(self._finished_file(job.name).read_text()) for job in jobs if self.has_finished(job.name)]
        if not starts:  # the one that finished was forced to run
            return 0
        return (time.time() - min(starts)) / len(starts) * (len(jobs) - len(starts))

    def _finished_file(self, job_name: str) -> Path:
        return self.folder / "finished" / digest(job_name)[:16]

    # Files that jobs share

    @property
    def id_variable(self) -> str:
        """Jobs inherit their run's id, so that one left over from an earlier run never passes for this run's."""
        return f"WORLDGAUGE_RUN_{self.folder.name}"

    @property
    def run_id(self) -> str:
        return os.environ.get(self.id_variable, "")

    @property
    def lifeline_file(self) -> Path:
        return self.folder / f"run-{self.run_id}.alive"

    def spending_file(self, account: str) -> Path:
        """Each judge has caps of its own."""
        return self.folder / f"spent-{account}-{self.run_id}.json"

    def weights_file(self, source: object) -> Path:
        """What a source of weights gave, for every benchmark of this run that uses it."""
        return self.folder / "weights" / f"{digest([self.run_id, source])[:16]}.json"

    @property
    def encoded_frames(self) -> Path:
        return self.folder / "frames"

    def drop_encoded_frames(self) -> None:
        shutil.rmtree(self.encoded_frames, ignore_errors=True)

    # What is shown at the very end, where Snakemake's own lines cannot bury it

    def record_message(self, kind: MessageKind, text: str) -> None:
        write_text(self.folder / f"{digest(text)[:12]}.{kind}", text)

    def messages(self, kind: MessageKind) -> list[str]:
        return sorted(path.read_text(encoding="utf-8") for path in self.folder.glob(f"*.{kind}"))

    def record_closing_words(self, text: str) -> None:
        write_text(self.folder / "closing.txt", text)

    @property
    def closing_words(self) -> str:
        path = self.folder / "closing.txt"
        return path.read_text(encoding="utf-8") if path.exists() else ""


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
