"""Sends the waiting requests as batches, and stores their answers under the keys that live ones would have.

A batch is recorded before it is made, and forgotten only once its answers are stored. So a run may be killed at
any step.
"""

from __future__ import annotations

import json
import logging
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from worldgauge.errors import ClipError, UserError, some_of
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import read_json, write_text
from worldgauge.io.records import Record, from_json
from worldgauge.io.store import Store
from worldgauge.judge.budget import CapReached, Reservation
from worldgauge.judge.cache import endpoint
from worldgauge.judge.client import Judge
from worldgauge.judge.query import Reply
from worldgauge.judge.responses import Transient, from_error
from worldgauge.judge.sender import Sender
from worldgauge.progress import announcements
from worldgauge.settings.judge import JudgeSettings

if TYPE_CHECKING:
    from openai.types import Batch, BatchError

    from worldgauge.judge.providers.openai_batch import BatchService

ENDED = ("completed", "failed", "expired", "cancelled")


class NotThere(UserError):
    """The service has no such batch or file, or no Batch API."""


# MERGED: Writes waiting requests into files that the Batch API takes, as far as the caps allow.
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


# MERGED: How much to send in one round, learnt from the service's refusals.
# MERGED: The service limits the tokens of all of an account's queued batches together, and does not tell how many are left.
class QueueLimit:
    def __init__(self) -> None:
        self.most_lines = MOST_LINES  # in one batch
        self.most_batches: int | None = None  # in the queue at once

    def note_all_accepted(self) -> None:
        """The queue may only have been full of batches that this key cannot see, so a halving must not last."""
        self.most_lines = min(2 * self.most_lines, MOST_LINES)

    def note_some_refused(self, accepted: int) -> None:
        """A batch that is refused beside others may well fit once they have ended, so its size is kept."""
        self.most_batches = max(1, accepted)

    def note_refused_alone(self, lines: int) -> None:
        self.most_lines, self.most_batches = lines // 2, 1


# MERGED: Batches that are paid for and not yet collected. They lie in the store, so that any later run finds them.
FORMAT = 1


class Line(Record):
    """What its answer is stored with."""

    cap: int
    frame_times: list[list[float]]


class SentBatch(Record):
    format: int
    file_id: str
    uploaded_at: float
    batch_id: str = ""  # empty while it is not known whether the service has made the batch
    lines: dict[str, Line]  # by the answer's key, which is also the line's custom_id


class SentBatches:
    def __init__(self, judge: JudgeSettings, store: Store) -> None:
        self._folder = store.root / "batches" / digest(endpoint(judge))[:16]

    def path(self, batch: SentBatch) -> Path:
        return self._folder / f"{digest(batch.file_id)[:16]}.json"

    def save(self, batch: SentBatch) -> None:
        write_text(self.path(batch), batch.model_dump_json(), durable=True)

    def forget(self, batch: SentBatch) -> None:
        self.path(batch).unlink()

    def all(self) -> list[SentBatch]:
        return [_read(path) for path in sorted(self._folder.glob("[!.]*.json"))]


def _read(path: Path) -> SentBatch:
    try:
        saved = read_json(path)
    except ValueError:
        raise UserError(f"{path}: this record of a batch is damaged. Delete it to buy its requests again.") from None
    if saved.get("format", FORMAT) > FORMAT:
        raise UserError(f"{path}: a newer worldgauge sent this batch. Upgrade to collect it.")
    return from_json(SentBatch, saved, path)


log = logging.getLogger(__name__)

QUEUE_IS_FULL = "token_limit_exceeded"
SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.05, 60
Result = TypeVar("Result")


class Rounds:
    def __init__(self, judge: Judge, sender: Sender, store: Store) -> None:
        self._judge, self._sender = judge, sender
        self._sent = SentBatches(judge.settings, store)
        self._failures: Counter[str] = Counter()
        self._limit = QueueLimit()
        self._fruitless_waits = 0  # for other batches, since one of ours was last accepted

    @cached_property
    def _service(self) -> BatchService:
        """Made on first use, since a run whose answers are all stored needs no key."""
        from worldgauge.judge.providers.openai_batch import BatchService

        return BatchService(self._judge.settings, self._sender.provider().batch_path)

    def collect_earlier(self) -> None:
        """What failed in these is simply asked again, and what they cost counted against the run that sent them."""
        for batch in self._sent.all():
            try:
                self._collect_earlier(batch)
            except NotThere as error:
                raise UserError(
                    f"A batch of an earlier run cannot be collected: {error} Use the key that sent it, or delete "
                    f"{self._sent.path(batch)} to buy its requests again."
                ) from None

    def buy_waiting(self) -> None:
        sent, limit = [], self._limit
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "requests.jsonl")
            for packed in packed_files(self._judge, self._sender, path, limit.most_lines, limit.most_batches):
                sent.append((self._send(path, packed), packed.reservations))
        problems, refused = [], []
        for batch, reservations in sent:
            ended = self._wait_for(batch.batch_id)
            problems += self._collect_own(batch, ended, reservations)
            if _met_a_full_queue(ended):
                refused.append((batch, ended))
        self._judge.waiting.clear()
        if problems:
            raise UserError(self._sender.scrubbed(problems[0]))
        if len(refused) < len(sent):
            self._fruitless_waits = 0
        if not refused:
            limit.note_all_accepted()
        elif len(sent) > 1:
            limit.note_some_refused(accepted=len(sent) - len(refused))
            announcements.info("The account's queue was full; going on with %d batch(es) at a time", limit.most_batches)
        else:
            self._make_room_for(*refused[0])

    def _make_room_for(self, batch: SentBatch, refused: Batch) -> None:
        """For the only batch of a round: either other batches fill the queue, or this one is too large for it."""
        others = self._call(self._service.queued_beside, refused)
        if others and self._fruitless_waits <= self._judge.settings.retries:
            self._fruitless_waits += 1
            announcements.info("The account's queue is full; waiting for %s, sent by others", some_of(others))
            for other in others:
                self._wait_for(other)
        elif not others and len(batch.lines) > 1:
            self._limit.note_refused_alone(len(batch.lines))
            announcements.info("That is too much for the account's queue; trying %d request(s)", self._limit.most_lines)
        else:
            cause = "Other batches keep filling the queue" if others else "The queue has no room for even one request"
            remedy = "Rerun later, have the account's batch queue limit raised, or set judge.batch: false."
            raise UserError(self._sender.scrubbed(f"{cause}. {remedy}\n{_why_failed(refused)}"))

    def _send(self, path: Path, packed: Packed) -> SentBatch:
        requests = {key: self._judge.waiting[key].request for key in packed.reservations}
        lines = {
            key: Line(cap=each.sampling.max_tokens, frame_times=each.frame_times) for key, each in requests.items()
        }
        try:
            file_id = self._call(self._service.upload, path)
        except NotThere as error:
            raise UserError(f"This server has no Batch API, so set judge.batch: false. {error}") from None
        batch = SentBatch(format=FORMAT, file_id=file_id, uploaded_at=time.time(), lines=lines)
        self._sent.save(batch)
        tries = 0

        def create_once() -> str:
            nonlocal tries
            tries += 1
            found = (
                self._service.find(file_id, batch.uploaded_at) if tries > 1 else None
            )  # only the reply may have been lost
            return found or self._service.create(file_id)

        batch.batch_id = self._sender.with_retries(create_once)
        self._sent.save(batch)
        announcements.info(
            "Sent %s with %d request(s). It can take a day; if this run is stopped, the next one collects it.",
            batch.batch_id,
            len(lines),
        )
        return batch

    def _collect_earlier(self, batch: SentBatch) -> None:
        batch.batch_id = batch.batch_id or self._call(self._service.find, batch.file_id, batch.uploaded_at) or ""
        ended = None
        if batch.batch_id:
            announcements.info("Collecting %s of an earlier run. To stop waiting, cancel it there.", batch.batch_id)
            ended = self._wait_for(batch.batch_id)
            self._keep_answers(batch, ended)
        self._clear_away(batch, ended)

    def _collect_own(self, batch: SentBatch, ended: Batch, reservations: dict[str, Reservation]) -> list[str]:
        """Returns the reasons to stop, which must wait until every batch is collected."""
        outcomes = self._keep_answers(batch, ended)
        self._clear_away(batch, ended)
        account = self._sender.account
        # Even a request that was never run has a line. So one without may have been answered, in a line that broke.
        missing = Transient(f"the batch was {ended.status} without a readable line for it", may_be_billed=True)
        for key, reservation in reservations.items():
            outcome = outcomes.get(key, missing)
            if ended.status == "failed" and outcome is missing:  # refused whole, so it counts against no cap
                account.cancel(reservation)
            elif isinstance(outcome, Reply):
                account.settle(reservation, outcome)
            elif isinstance(outcome, Transient) and outcome.may_be_billed:
                account.settle_lost(reservation, outcome.tokens)
            else:
                account.settle_free(reservation)
        if ended.status == "cancelled":
            return [f"{batch.batch_id} was cancelled."]
        if ended.status == "failed":
            return [] if _met_a_full_queue(ended) else [_why_failed(ended)]
        return [problem for key in batch.lines if (problem := self._problem(key, outcomes.get(key, missing)))]

    def _problem(self, key: str, outcome: Reply | Exception) -> str:
        """Empty if it is answered, or may go into the next batch."""
        if isinstance(outcome, Reply):
            return ""
        self._failures[key] += 1
        if isinstance(outcome, Transient) and self._failures[key] <= self._judge.settings.retries:
            return ""
        item = self._judge.waiting[key].item
        return f"{str(outcome)[:800]}\nThis was for {item}, in a batch. If no other item fails, list it in judge.skip."

    def _wait_for(self, batch_id: str) -> Batch:
        pause, said = max(self._judge.settings.backoff_seconds, SHORTEST_POLL_SECONDS), ""
        while (now := self._call(self._service.status, batch_id)).status not in ENDED:
            counts = now.request_counts
            state = f"{batch_id} is {now.status}" + (
                f": {counts.completed} of {counts.total} answered" if counts else ""
            )
            if state != said:
                log.info("%s", state)
            time.sleep(pause)
            pause, said = min(1.5 * pause, LONGEST_POLL_SECONDS), state
        return now

    def _keep_answers(self, batch: SentBatch, ended: Batch) -> dict[str, Reply | Exception]:
        outcomes = self._download_answers(batch, ended)
        if len(outcomes) < len(batch.lines):  # only the download may have been cut, and a second one is free
            outcomes |= self._download_answers(batch, ended)
        return outcomes

    def _download_answers(self, batch: SentBatch, ended: Batch) -> dict[str, Reply | Exception]:
        outcomes: dict[str, Reply | Exception] = {}
        for file_id in filter(None, [ended.output_file_id, ended.error_file_id]):
            for result in self._call(self._service.results, file_id):
                key = result["custom_id"]
                if key not in batch.lines or isinstance(outcomes.get(key), Reply):
                    continue
                try:
                    reply = outcomes[key] = self._sender.without_key(self._reply_in(result))
                except (Transient, UserError) as error:
                    outcomes[key] = error
                    continue
                if not self._judge.answers.has(key):
                    self._judge.answers.keep(key, batch.lines[key].cap, batch.lines[key].frame_times, reply)
        return outcomes

    def _reply_in(self, result: dict[str, Any]) -> Reply:
        from worldgauge.judge.providers.connection import read_body

        response = result.get("response")
        if not isinstance(response, dict):
            raise Transient(f"it was not run: {json.dumps(result.get('error'))}")
        if response.get("status_code") != 200:
            return from_error(response.get("status_code"), response.get("body"), {})
        return read_body(json.dumps(response.get("body")), {}, self._sender.provider().read)

    def _clear_away(self, batch: SentBatch, ended: Batch | None) -> None:
        self._sent.forget(batch)
        for file_id in filter(None, [batch.file_id, *([ended.output_file_id, ended.error_file_id] if ended else [])]):
            self._service.delete(file_id)

    def _call(self, method: Callable[..., Result], *arguments: object) -> Result:
        return self._sender.with_retries(partial(method, *arguments))


def _met_a_full_queue(ended: Batch) -> bool:
    return ended.status == "failed" and any(error.code == QUEUE_IS_FULL for error in _errors_of(ended))


def _why_failed(ended: Batch) -> str:
    reasons = "; ".join(str(error.message) for error in _errors_of(ended)[:3])
    return f"{ended.id} failed: {reasons or 'no reason given'}"


def _errors_of(ended: Batch) -> list[BatchError]:
    return (ended.errors.data if ended.errors else None) or []
