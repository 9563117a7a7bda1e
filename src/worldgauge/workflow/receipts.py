"""Each job leaves a receipt in the results folder: what it was made from, and what it made.

Snakemake keeps such records in the working folder, where a second folder, a restored backup or a lost `.snakemake/`
makes them wrong. A receipt lies with the results and names files by their content, so it holds wherever they go.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from worldgauge.errors import MachineFault
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.outputs import read_json, write_json

DIGITS = 16
ORDER = ".order"  # a file in a folder of this name only says which job goes first


@dataclass(frozen=True)
class Job:
    """One job's files and params, as its rule declares them. The first log names the job."""

    logs: list[str]
    inputs: list[str]
    outputs: list[str]
    params: dict[str, Any]

    @property
    def results(self) -> str:
        return self.logs[0].rpartition("/logs/")[0]

    @property
    def name(self) -> str:
        return job_name(self.logs[0])

    @property
    def receipt_file(self) -> str:
        return f"{self.results}/receipts/{self.name}.json"

    @property
    def records(self) -> list[str]:
        """What is written about the job. Snakemake writes its time and memory, if the rule has `benchmark:`."""
        return [*self.logs, f"{self.results}/logs/benchmarks/{self.name}.tsv", self.receipt_file]


@dataclass(frozen=True)
class Receipt:
    params: dict[str, Any]
    inputs: dict[str, str]  # by path under the results folder: a digest
    outputs: dict[str, str]
    machine_faults: list[str] = field(default_factory=list)  # with any, the job is not finished
    rule: str = ""


def job_name(first_log: str) -> str:
    return first_log.rpartition("/logs/")[2].removesuffix(".log")


def without_order_marks(files: Iterable[str]) -> list[str]:
    return [str(path) for path in files if f"/{ORDER}/" not in path]


class Receipts:
    """Remembers each file's digest, since many jobs read the same files."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}
        self._earlier_faults = len(MachineFault.causes)

    def digests(self, job: Job, files: Iterable[str]) -> dict[str, str]:
        return {path.removeprefix(f"{job.results}/"): self.digest(path) for path in files}

    def write(self, job: Job, rule: str, input_digests: dict[str, str]) -> None:
        """The inputs' digests are taken before the job starts, since a file may change while it runs."""
        faults = sorted(set(MachineFault.causes[self._earlier_faults :]))
        receipt = Receipt(_as_json(job.params), input_digests, self.digests(job, job.outputs), faults, rule)
        write_json(Path(job.receipt_file), asdict(receipt))

    def why_outdated(self, job: Job, receipt: Receipt | None) -> str | None:
        """None if the job's outputs are those that it made, from what it would be given now."""
        if receipt is None:
            return "no receipt says what the files were made from"
        if receipt.machine_faults:
            return "a fault of the machine left work undone"
        changed = changed_params(receipt, job)
        if changed:
            return f"{', '.join(changed)} changed"
        # As lists, since the order of the inputs is that of a table's rows.
        if list(receipt.inputs.items()) != list(self.digests(job, job.inputs).items()):
            return "an input changed"
        if receipt.outputs != self.digests(job, job.outputs):
            return "an output is gone, or is not the one that was made"
        return None

    def digest(self, path: str) -> str:
        if path not in self._digests:
            try:
                self._digests[path] = file_digest(path)[:DIGITS]
            except IsADirectoryError:
                self._digests[path] = digest(_folder_state(path))[:DIGITS]
            except (FileNotFoundError, NotADirectoryError):
                self._digests[path] = "absent"
        return self._digests[path]


def read_receipt(job: Job) -> Receipt | None:
    try:
        return Receipt(**read_json(Path(job.receipt_file)))
    except (OSError, ValueError, TypeError):
        return None


def changed_params(receipt: Receipt, job: Job) -> list[str]:
    return _changed_keys(receipt.params, _as_json(job.params))


def _folder_state(folder: str) -> list[object]:
    """A folder can hold thousands of files, so they count by their sizes and times, which no copy keeps."""
    state: list[object] = []
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith("."):  # Snakemake's time stamp, or a file manager's notes
            continue
        if entry.is_dir():
            state.append([entry.name, _folder_state(entry.path)])
        else:
            stat = entry.stat()
            state.append([entry.name, stat.st_size, stat.st_ctime_ns])
    return state


def _as_json(params: Mapping[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(dict(params), default=str))


def _changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """By dotted names."""
    changed = []
    for key in dict.fromkeys([*old, *new]):
        before, now = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(now, dict):
            changed += [f"{key}.{inner}" for inner in _changed_keys(before, now)]
        elif before != now:
            changed.append(key)
    return changed
