"""Each job leaves a receipt among its outputs: what it was made from, and what it made.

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
ORDER_ONLY = "/.order/"  # a file in here only says which job goes first


@dataclass(frozen=True)
class Receipt:
    params: dict[str, Any]
    inputs: dict[str, str]  # by path under the results folder: a digest
    outputs: dict[str, str]
    machine_faults: list[str] = field(default_factory=list)  # with any, the job is not finished


class Receipts:
    """Remembers each file's digest, since many jobs read the same files."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}
        self._earlier_faults = len(MachineFault.causes)

    def digests(self, receipt_file: str, files: Iterable[str]) -> dict[str, str]:
        results = receipt_file.rpartition("/receipts/")[0] + "/"
        paths = [
            path for path in map(str, files) if path != receipt_file and not path.startswith(results + ORDER_ONLY[1:])
        ]
        return {path.removeprefix(results): self._digest(path) for path in paths}

    def write(
        self, receipt_file: str, params: Mapping[str, Any], inputs: dict[str, str], outputs: Iterable[str]
    ) -> None:
        faults = sorted(set(MachineFault.causes[self._earlier_faults :]))
        receipt = Receipt(_plain(params), inputs, self.digests(receipt_file, outputs), faults)
        write_json(Path(receipt_file), asdict(receipt))

    def why_outdated(
        self, receipt_file: str, params: Mapping[str, Any], inputs: Iterable[str], outputs: Iterable[str]
    ) -> str | None:
        """None if the job's outputs are those that it made, from what it would be given now."""
        try:
            receipt = Receipt(**read_json(Path(receipt_file)))
        except (OSError, ValueError, TypeError):
            return "no receipt says what the files were made from"
        if receipt.machine_faults:
            return "a fault of the machine left work undone"
        changed = _changed_keys(receipt.params, _plain(params))
        if changed:
            return f"{', '.join(changed)} changed"
        # As lists, since the order of the inputs is that of a table's rows.
        if list(receipt.inputs.items()) != list(self.digests(receipt_file, inputs).items()):
            return "an input changed"
        if receipt.outputs != self.digests(receipt_file, outputs):
            return "an output is gone, or is not the one that was made"
        return None

    def _digest(self, path: str) -> str:
        if path not in self._digests:
            try:
                self._digests[path] = file_digest(path)[:DIGITS]
            except IsADirectoryError:
                self._digests[path] = digest(_folder_state(path))[:DIGITS]
            except (FileNotFoundError, NotADirectoryError):
                self._digests[path] = "absent"
        return self._digests[path]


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


def _plain(params: Mapping[str, Any]) -> dict[str, Any]:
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
