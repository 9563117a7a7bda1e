"""Sends the waiting requests as batches, and stores their answers under the keys that live ones would have.

A batch is recorded before it is made, and forgotten only once its answers are stored. So a run may be killed at
any step.
"""

import json
import logging
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from openai.types import Batch

from worldgauge.errors import UserError
from worldgauge.judge.account import Reservation
from worldgauge.judge.batches import packing
from worldgauge.judge.batches.records import FORMAT, Line, SentBatch, SentBatches
from worldgauge.judge.batches.service import BatchService, NotThere
from worldgauge.judge.failures import Transient, from_error
from worldgauge.judge.providers.service import read_body
from worldgauge.judge.query import Reply
from worldgauge.judge.sender import Sender
from worldgauge.judge.wrapper import Judge
from worldgauge.progress import announcements
from worldgauge.store import Store

log = logging.getLogger(__name__)

ENDED = ("completed", "failed", "expired", "cancelled")
QUEUE_IS_FULL = "token_limit_exceeded"
SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.05, 60
Result = TypeVar("Result")


class Rounds:
    def __init__(self, judge: Judge, sender: Sender, store: Store) -> None:
        self._judge, self._sender, self._store = judge, sender, store
        self._sent = SentBatches(judge.settings, store)
        self._failures: Counter[str] = Counter()
        self._most_lines, self._only_one = packing.MOST_LINES, False

    @cached_property
    def _service(self) -> BatchService:
        """Made on first use, since a run whose answers are all stored needs no key."""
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
        sent = []
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "requests.jsonl")
            for packed in packing.packed_files(self._judge, self._sender, path, self._most_lines, self._only_one):
                sent.append((self._send(path, packed), packed.reservations))
        problems = [problem for batch, reservations in sent for problem in self._collect_own(batch, reservations)]
        self._judge.waiting.clear()
        if problems:
            raise UserError(self._sender.scrubbed(problems[0]))

    def _send(self, path: Path, packed: packing.Packed) -> SentBatch:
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
            found = self._service.find(batch) if tries > 1 else None  # only the reply may have been lost
            return found or self._service.create(batch)

        batch.batch_id = self._sender.with_retries(create_once)
        self._sent.save(batch)
        announcements.info(
            "Sent %s with %d request(s). It can take a day; if this run is stopped, the next one collects it.",
            batch.batch_id,
            len(lines),
        )
        return batch

    def _collect_earlier(self, batch: SentBatch) -> None:
        batch.batch_id = batch.batch_id or self._call(self._service.find, batch) or ""
        ended = None
        if batch.batch_id:
            announcements.info("Collecting %s of an earlier run. To stop waiting, cancel it there.", batch.batch_id)
            ended = self._wait_for(batch)
            self._keep_answers(batch, ended)
        self._clear_away(batch, ended)

    def _collect_own(self, batch: SentBatch, reservations: dict[str, Reservation]) -> list[str]:
        """Returns the reasons to stop, which must wait until every batch is collected."""
        ended = self._wait_for(batch)
        outcomes = self._keep_answers(batch, ended)
        self._clear_away(batch, ended)
        account = self._sender.account
        for key, reservation in reservations.items():
            outcome = outcomes.get(key)
            if isinstance(outcome, Reply):
                account.settle(reservation, outcome)
            elif isinstance(outcome, Transient) and outcome.may_be_billed:
                account.settle_lost(reservation)
            else:
                account.settle_free(reservation)
        if ended.status == "cancelled":
            return [f"{batch.batch_id} was cancelled."]
        if ended.status == "failed":
            return self._after_refusal(batch, ended)
        missing = Transient(f"the batch was {ended.status} without it")
        return [problem for key in batch.lines if (problem := self._problem(key, outcomes.get(key, missing)))]

    def _after_refusal(self, batch: SentBatch, ended: Batch) -> list[str]:
        errors = (ended.errors.data if ended.errors else None) or []
        if any(error.code == QUEUE_IS_FULL for error in errors) and (len(batch.lines) > 1 or not self._only_one):
            self._most_lines, self._only_one = max(1, len(batch.lines) // 2), True
            log.info("The account's queue is full; going on with one batch of %d at a time", self._most_lines)
            return []
        return [
            f"{batch.batch_id} failed: {'; '.join(str(error.message) for error in errors[:3]) or 'no reason given'}"
        ]

    def _problem(self, key: str, outcome: Reply | Exception) -> str:
        """Empty if it is answered, or may go into the next batch."""
        if isinstance(outcome, Reply):
            return ""
        self._failures[key] += 1
        if isinstance(outcome, Transient) and self._failures[key] <= self._judge.settings.retries:
            return ""
        item = self._judge.waiting[key].item
        return f"{str(outcome)[:800]}\nThis was for {item}, in a batch. If no other item fails, list it in judge.skip."

    def _wait_for(self, batch: SentBatch) -> Batch:
        pause, said = max(self._judge.settings.backoff_seconds, SHORTEST_POLL_SECONDS), ""
        while (now := self._call(self._service.status, batch)).status not in ENDED:
            done = now.request_counts.completed if now.request_counts else 0
            state = f"{batch.batch_id} is {now.status}: {done} of {len(batch.lines)} answered"
            if state != said:
                log.info("%s", state)
            time.sleep(pause)
            pause, said = min(1.5 * pause, LONGEST_POLL_SECONDS), state
        return now

    def _keep_answers(self, batch: SentBatch, ended: Batch) -> dict[str, Reply | Exception]:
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
                if self._store.get("answers", key) is None:
                    self._judge.answers.keep(key, batch.lines[key].cap, batch.lines[key].frame_times, reply)
        return outcomes

    def _reply_in(self, result: dict[str, Any]) -> Reply:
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

    def _call(self, method: Callable[[Any], Result], argument: object) -> Result:
        return self._sender.with_retries(partial(method, argument))
