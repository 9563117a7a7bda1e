"""Sends deferred requests through OpenAI's Batch API, and stores their answers under the keys of live ones.

A batch is recorded in the store before it is made, and forgotten only once its answers are stored. So a run may be
killed at any step. The calls themselves are in providers/openai_batch.py.
"""

from __future__ import annotations

import logging
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from worldgauge.errors import ClipError, UserError, some_of
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import read_json, write_text
from worldgauge.io.records import Record, from_json
from worldgauge.io.store import Store
from worldgauge.judge.budget import CapReached, Reservation
from worldgauge.judge.cache import endpoint
from worldgauge.judge.client import Judge
from worldgauge.judge.query import Reply, Request
from worldgauge.judge.responses import Transient
from worldgauge.settings.judge import JudgeSettings

if TYPE_CHECKING:
    from openai.types import Batch, BatchError

    from worldgauge.judge.providers.openai_batch import BatchApi

log = logging.getLogger(__name__)

FORMAT = 1
MOST_LINES, MOST_BYTES = 50_000, 200_000_000  # in one file
ENDED = ("completed", "failed", "expired", "cancelled")
QUEUE_IS_FULL = "token_limit_exceeded"
SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.05, 60
Result = TypeVar("Result")


class BatchNotFound(UserError):
    """The service has no such batch or file, or no Batch API."""


class BatchLine(Record):
    """What a line's answer is stored with."""

    cap: int
    frame_times: list[list[float]]


class SentBatch(Record):
    format: int
    file_id: str
    uploaded_at: float
    batch_id: str = ""  # empty while it is not known whether the service has made the batch
    lines: dict[str, BatchLine]  # by the answer's key, which is also the line's custom_id


class SentBatches:
    """Batches that are paid for and not yet collected. They lie in the store, so that any later run finds them."""

    def __init__(self, judge: JudgeSettings, store: Store) -> None:
        self._folder = store.root / "batches" / digest(endpoint(judge))[:16]

    def path(self, batch: SentBatch) -> Path:
        return self._folder / f"{digest(batch.file_id)[:16]}.json"

    def save(self, batch: SentBatch) -> None:
        write_text(self.path(batch), batch.model_dump_json(), durable=True)

    def forget(self, batch: SentBatch) -> None:
        self.path(batch).unlink()

    def all(self) -> list[SentBatch]:
        return [_read_record(path) for path in sorted(self._folder.glob("[!.]*.json"))]


@dataclass
class _PackedFile:
    """A file of one model's requests."""

    model: str
    reservations: dict[str, Reservation] = field(default_factory=dict)  # by key
    size: int = 0


class BatchRounds:
    """One job's dealings with the Batch API."""

    def __init__(self, judge: Judge) -> None:
        self._judge, self._sender = judge, judge.sender
        self._sent = SentBatches(judge.settings, judge.store)
        self._failures: Counter[str] = Counter()  # by key
        # The service limits the tokens of all of an account's queued batches together, and does not tell how many are
        # left. So how much to send in one round is learnt from its refusals.
        self._most_lines = MOST_LINES
        self._most_batches: int | None = None
        self._fruitless_waits = 0  # for other batches, since one of ours was last accepted

    @cached_property
    def _api(self) -> BatchApi:
        """Made on first use, since a job whose answers are all stored needs no SDK and no key."""
        from worldgauge.judge.providers.openai_batch import BatchApi

        return BatchApi(self._judge.settings, self._sender.provider)

    def collect_earlier(self) -> None:
        """What failed in these is simply asked again, and what they cost counted against the run that sent them."""
        for batch in self._sent.all():
            try:
                self._collect_earlier(batch)
            except BatchNotFound as error:
                raise UserError(
                    f"A batch of an earlier run cannot be collected: {error} Use the key that sent it, or delete "
                    f"{self._sent.path(batch)} to buy its requests again."
                ) from None

    def buy_deferred(self) -> None:
        """One round: sends as many of the judge's deferred requests as the caps allow, and waits for their answers."""
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "requests.jsonl")
            sent = [(self._send(path, packed), packed.reservations) for packed in self._packed_files(path)]
        problems, refused = [], []
        for batch, reservations in sent:
            ended = self._wait_for(batch.batch_id)
            problems += self._collect_own(batch, ended, reservations)
            if _met_a_full_queue(ended):
                refused.append((batch, ended))
        self._judge.deferred.clear()
        if problems:
            raise UserError(self._sender.redactor.text(problems[0]))
        if len(refused) < len(sent):
            self._fruitless_waits = 0
        if not refused:
            # The queue may only have been full of batches that this key cannot see, so a halving must not last.
            self._most_lines = min(2 * self._most_lines, MOST_LINES)
        elif len(sent) > 1:
            # A batch that is refused beside others may well fit once they have ended, so its size is kept.
            self._most_batches = max(1, len(sent) - len(refused))
            log.info("The account's queue was full; going on with %d batch(es) at a time", self._most_batches)
        else:
            self._make_room_for(*refused[0])

    def _packed_files(self, path: Path) -> Iterator[_PackedFile]:
        """Each lies at `path` until the next is asked for. Raises CapReached only if not one request fits."""
        account, current, files = self._sender.account, _PackedFile(""), 0
        for key, deferred in sorted(self._judge.deferred.items(), key=lambda entry: entry[1].request.model):
            request = deferred.request
            try:
                reservation = account.reserve_now(request)
            except CapReached:
                if not files:
                    raise
                break
            if reservation is None:  # it may fit in a later round
                continue
            try:
                line = self._line(key, request)
            except ClipError as error:
                self._judge.unsendable[key] = str(error)
                account.cancel(reservation)
                continue
            is_full = len(current.reservations) == self._most_lines or current.size + len(line) > MOST_BYTES
            if is_full or current.model != request.model:
                if files == self._most_batches:
                    account.cancel(reservation)
                    break
                if current.reservations:
                    yield current
                current, files = _PackedFile(request.model), files + 1
                path.write_bytes(b"")
            with open(path, "ab") as file:
                current.size += file.write(line)
            current.reservations[key] = reservation
        if current.reservations:
            yield current

    def _line(self, key: str, request: Request) -> bytes:
        line = self._api.line(key, request, self._sender.attachments.encode(request.parts))
        if len(line) > MOST_BYTES:
            raise ClipError(f"its request is larger than a batch's {MOST_BYTES // 10**6} MB")
        return line

    def _make_room_for(self, batch: SentBatch, refused: Batch) -> None:
        """For the only batch of a round: either other batches fill the queue, or this one is too large for it."""
        others = self._call(self._api.queued_beside, refused)
        if others and self._fruitless_waits <= self._judge.settings.retries:
            self._fruitless_waits += 1
            log.info("The account's queue is full; waiting for %s, sent by others", some_of(others))
            for other in others:
                self._wait_for(other)
        elif not others and len(batch.lines) > 1:
            self._most_lines, self._most_batches = len(batch.lines) // 2, 1
            log.info("That is too much for the account's queue; trying %d request(s)", self._most_lines)
        else:
            cause = "Other batches keep filling the queue" if others else "The queue has no room for even one request"
            remedy = "Rerun later, have the account's batch queue limit raised, or set judge.batch: false."
            raise UserError(self._sender.redactor.text(f"{cause}. {remedy}\n{_why_failed(refused)}"))

    def _send(self, path: Path, packed: _PackedFile) -> SentBatch:
        requests = {key: self._judge.deferred[key].request for key in packed.reservations}
        lines = {
            key: BatchLine(cap=each.sampling.max_tokens, frame_times=each.frame_times) for key, each in requests.items()
        }
        try:
            file_id = self._call(self._api.upload, path)
        except BatchNotFound as error:
            raise UserError(f"This server has no Batch API, so set judge.batch: false. {error}") from None
        batch = SentBatch(format=FORMAT, file_id=file_id, uploaded_at=time.time(), lines=lines)
        self._sent.save(batch)
        tries = 0

        def create_once() -> str:
            nonlocal tries
            tries += 1
            # On an earlier try the batch may have been made, and only the reply lost.
            found = self._api.find(file_id, batch.uploaded_at) if tries > 1 else None
            return found or self._api.create(file_id)

        batch.batch_id = self._sender.with_retries(create_once)
        self._sent.save(batch)
        log.info(
            "Sent %s with %d request(s). It can take a day; if this run is stopped, the next one collects it.",
            batch.batch_id,
            len(lines),
        )
        return batch

    def _collect_earlier(self, batch: SentBatch) -> None:
        batch.batch_id = batch.batch_id or self._call(self._api.find, batch.file_id, batch.uploaded_at) or ""
        ended = None
        if batch.batch_id:
            log.info("Collecting %s of an earlier run. To stop waiting, cancel it there.", batch.batch_id)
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
            else:
                account.settle_failure(reservation, outcome)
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
        item = self._judge.deferred[key].item
        return f"{str(outcome)[:800]}\nThis was for {item}, in a batch. If no other item fails, list it in judge.skip."

    def _wait_for(self, batch_id: str) -> Batch:
        pause, said = max(self._judge.settings.backoff_seconds, SHORTEST_POLL_SECONDS), ""
        while (now := self._call(self._api.status, batch_id)).status not in ENDED:
            state = f"{batch_id} is {now.status}"
            if counts := now.request_counts:
                state += f": {counts.completed} of {counts.total} answered"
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
            for result in self._call(self._api.results, file_id):
                key = result["custom_id"]
                if key not in batch.lines or isinstance(outcomes.get(key), Reply):
                    continue
                try:
                    reply = outcomes[key] = self._sender.redactor.reply(self._api.reply_in(result))
                except (Transient, UserError) as error:
                    outcomes[key] = error
                    continue
                if not self._judge.cache.get(key):
                    self._judge.cache.put(key, batch.lines[key].cap, batch.lines[key].frame_times, reply)
        return outcomes

    def _clear_away(self, batch: SentBatch, ended: Batch | None) -> None:
        self._sent.forget(batch)
        for file_id in filter(None, [batch.file_id, *([ended.output_file_id, ended.error_file_id] if ended else [])]):
            self._api.delete(file_id)

    def _call(self, method: Callable[..., Result], *arguments: object) -> Result:
        return self._sender.with_retries(partial(method, *arguments))


def _read_record(path: Path) -> SentBatch:
    try:
        saved = read_json(path)
    except ValueError:
        raise UserError(f"{path}: this record of a batch is damaged. Delete it to buy its requests again.") from None
    if saved.get("format", FORMAT) > FORMAT:
        raise UserError(f"{path}: a newer worldgauge sent this batch. Upgrade to collect it.")
    return from_json(SentBatch, saved, path)


def _met_a_full_queue(ended: Batch) -> bool:
    return ended.status == "failed" and any(error.code == QUEUE_IS_FULL for error in _errors_of(ended))


def _why_failed(ended: Batch) -> str:
    reasons = "; ".join(str(error.message) for error in _errors_of(ended)[:3])
    return f"{ended.id} failed: {reasons or 'no reason given'}"


def _errors_of(ended: Batch) -> list[BatchError]:
    return (ended.errors.data if ended.errors else None) or []
