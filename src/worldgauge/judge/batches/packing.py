"""Writes waiting requests into files that the Batch API takes, as far as the caps allow."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from worldgauge.errors import ClipError
from worldgauge.judge.account import CapReached, Reservation
from worldgauge.judge.sender import Sender
from worldgauge.judge.wrapper import Judge

MOST_LINES = 50_000
MOST_BYTES = 200_000_000


@dataclass
class Packed:
    """One model's requests."""

    model: str
    reservations: dict[str, Reservation] = field(default_factory=dict)  # by key
    size: int = 0


def packed_files(judge: Judge, sender: Sender, path: Path, most_lines: int, most_files: int | None) -> Iterator[Packed]:
    """Each lies at `path` until the next is asked for. Raises CapReached only if not one request fits."""
    current, files = Packed(""), 0
    for key, waiting in sorted(judge.waiting.items(), key=lambda entry: entry[1].request.model):
        try:
            reservation = sender.account.reserve_now(waiting.request)
        except CapReached:
            if not files:
                raise
            break
        line = _line(judge, sender, key) if reservation else b""
        if reservation and not line:
            sender.account.cancel(reservation)
        if not (reservation and line):
            continue
        is_full = len(current.reservations) == most_lines or current.size + len(line) > MOST_BYTES
        if is_full or current.model != waiting.request.model:
            if files == most_files:
                sender.account.cancel(reservation)
                break
            if current.reservations:
                yield current
            current, files = Packed(waiting.request.model), files + 1
            path.write_bytes(b"")
        with open(path, "ab") as file:
            current.size += file.write(line)
        current.reservations[key] = reservation
    if current.reservations:
        yield current


def _line(judge: Judge, sender: Sender, key: str) -> bytes:
    """Empty if the request cannot be sent, which the judge is then told."""
    request, provider = judge.waiting[key].request, sender.provider()
    try:
        body = {"model": request.model} | provider.body(request, sender.attachments.flatten(request.parts))
    except ClipError as error:
        judge.unsendable[key] = str(error)
        return b""
    line = json.dumps({"custom_id": key, "method": "POST", "url": provider.batch_path, "body": body}).encode() + b"\n"
    if len(line) > MOST_BYTES:
        judge.unsendable[key] = f"its request is larger than a batch's {MOST_BYTES // 10**6} MB"
        return b""
    return line
