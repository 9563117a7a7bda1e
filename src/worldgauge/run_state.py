"""What the jobs of one run share, wherever they execute: when it started, what it spent, and why any job failed."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from worldgauge.io.hashing import digest, stat_signature
from worldgauge.io.outputs import read_json, write_json, write_text


@dataclass(frozen=True)
class RunState:
    """It lies in the store, the one place besides their own outputs and logs where jobs may write."""

    folder: Path

    @classmethod
    def of(cls, results: Path, store_root: Path) -> "RunState":
        return cls(store_root / "runs" / digest(os.path.realpath(results))[:16])

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def begin(self, outputs: Iterable[Path]) -> None:
        self.clear()
        write_text(self.folder / "started_at", _now())
        write_json(self.folder / "outputs.json", sorted(str(path) for path in outputs))

    @property
    def started_at(self) -> str:
        path = self.folder / "started_at"
        return path.read_text() if path.exists() else _now()

    @property
    def outputs(self) -> set[Path]:
        """The files and folders that this run's targets cover, as opposed to those that earlier configs left."""
        return {Path(name) for name in read_json(self.folder / "outputs.json")}

    @property
    def version(self) -> str:
        """Changes whenever a run begins."""
        return stat_signature([self.folder / "outputs.json"])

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

    def spending_file(self, role: str) -> Path:
        """Each of the two judges has caps of its own."""
        return self.folder / f"spent-{role}-{self.run_id}.json"

    def count_file(self, log_file: str) -> Path:
        """Where the job with this log says how far it is."""
        return self.folder / "counts" / f"{digest(log_file)[:16]}.json"

    def weights_file(self, source: object) -> Path:
        """What a source of weights gave, for every benchmark of this run that uses it."""
        return self.folder / "weights" / f"{digest([self.run_id, source])[:16]}.json"

    @property
    def encoded_frames(self) -> Path:
        return self.folder / "frames"

    def drop_encoded_frames(self) -> None:
        shutil.rmtree(self.encoded_frames, ignore_errors=True)

    def record_error(self, message: str) -> None:
        write_text(self.folder / f"{digest(message)[:12]}.error", message)

    @property
    def errors(self) -> list[str]:
        return [path.read_text(encoding="utf-8") for path in sorted(self.folder.glob("*.error"))]

    def record_closing_words(self, text: str) -> None:
        """For the very end of the run's output, where Snakemake's own lines cannot bury them."""
        write_text(self.folder / "closing.txt", text)

    @property
    def closing_words(self) -> str:
        path = self.folder / "closing.txt"
        return path.read_text(encoding="utf-8") if path.exists() else ""


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
