"""A job's turn at a judge: it runs protocols' tasks, live or in batches, within the run's caps."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from worldgauge.backbones.models import Models
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.store import Store
from worldgauge.judge.batch import SentBatches
from worldgauge.judge.budget import Account
from worldgauge.judge.cache import endpoint
from worldgauge.judge.client import Deferred, Judge
from worldgauge.judge.responses import Transient
from worldgauge.judge.sender import Sender, Stopped
from worldgauge.judge.serve import JudgeServer
from worldgauge.locks import turn_at
from worldgauge.progress import Progress, announcements
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings

# MERGED: Runs a job's tasks side by side, and ends it so that every answer in flight is still stored.
RESUME = "Every answer so far is stored; the next run asks only for the rest, which `plan` counts."
FEWEST_FAILURES_TO_GIVE_UP = 4


def dispatch(sender: Sender, tasks: Sequence[Callable[[], Any]], label: str) -> list[Any]:
    """One thread has one request in flight, so the pool's size is the concurrency."""
    workers = 1 if sender.judge.provider == "embedded" else sender.judge.concurrency
    progress, lock = Progress(label, len(tasks)), threading.Lock()
    fatal: list[Exception] = []
    failed: list[Transient] = []
    streak = 0

    def attempt(task: Callable[[], Any]) -> Any:
        nonlocal streak
        try:
            if sender.stopped.is_set():
                return None
            result, streak = task(), 0
            progress.advance()
            return result
        except Stopped:
            pass
        except Transient as error:
            with lock:
                failed.append(error)
                streak += 1
            if streak >= max(workers, FEWEST_FAILURES_TO_GIVE_UP):  # the service is down, not just one item
                sender.stopped.set()
        except Exception as error:
            fatal.append(error)
            sender.stopped.set()
        return None

    with closing(sender), ThreadPoolExecutor(workers) as pool:
        try:
            results = list(pool.map(attempt, tasks))
        except KeyboardInterrupt:
            sender.stopped.set()
            in_flight = sender.account.balance.reserved.requests
            if in_flight:
                announcements.info(
                    "Waiting for %d paid request(s) in flight. Interrupt again to give them up.", in_flight
                )
            raise
    if fatal:
        raise UserError(f"{fatal[0]}\n{RESUME}") if isinstance(fatal[0], UserError) else fatal[0]
    if failed:
        count = f"{len(failed)} request(s) still failed after {sender.judge.retries} retries"
        raise UserError(f"{count}. The last: {failed[-1]}\n{RESUME}")
    return results


@contextmanager
def sole_user(judge: JudgeSettings, store: Store, ledger: Path) -> Iterator[None]:
    """A run's jobs take turns at its account. Runs that share a store take turns at an endpoint, so that neither pays
    for what the other is asking."""
    with (
        turn_at(ledger.with_suffix(".lock"), "another judge job of this run"),
        turn_at(store.root / "locks" / digest(endpoint(judge))[:16], "another run with the same judge and store"),
    ):
        yield


log = logging.getLogger(__name__)

Task = Callable[[], Any]


class Session:
    def __init__(self, model: str, store: Store, sender: Sender) -> None:
        self.judge = Judge(sender.judge, model, store, sender)
        self._store, self._sender = store, sender

    def run(self, tasks: Sequence[Task], label: str) -> list[Any]:
        account = self._sender.account
        earlier = account.balance.requests
        try:
            results = self._once(tasks, label)
            while self.judge.sight.withdraw_trust():  # a blind reply can come before any that shows it up
                results = self._once(tasks, label)
            return results
        finally:
            with suppress(OSError):  # which must not hide why the job ends
                self.judge.sight.remember()
            balance = account.balance
            log.info("%s: %d request(s) made", label, balance.requests - earlier)
            if balance.requests > earlier and (balance.spent.cost or balance.unknown.cost):
                announcements.info("This run has spent %s", balance.cost_in_words)

    def _once(self, tasks: Sequence[Task], label: str) -> list[Any]:
        # Also with `batch` switched off, what an earlier run sent must not be bought again.
        if self._sender.judge.uses_batches or SentBatches(self._sender.judge, self._store).all():
            return self._in_rounds(tasks, label)
        return dispatch(self._sender, tasks, label)

    def _in_rounds(self, tasks: Sequence[Task], label: str) -> list[Any]:
        """An answer can lead to another request, such as its grading, so all tasks run again after each round."""
        from worldgauge.judge.batch import Rounds

        rounds, has_bought = Rounds(self.judge, self._sender, self._store), False
        with _resumable():
            rounds.collect_earlier()
        while True:
            results = dispatch(self._sender, [partial(_unless_deferred, task) for task in tasks], label)
            if not self.judge.waiting:
                return results
            with _resumable():
                if has_bought:
                    self.judge.require_a_readable_batch()
                rounds.buy_waiting()
            has_bought = True


@contextmanager
def session(
    config: JudgeSettings,
    model: str,
    store: Store,
    ledger: Path,
    limits: MediaSettings,
    models: Models,
    server: JudgeServer | None,
) -> Iterator[Session]:
    with sole_user(config, store, ledger):
        yield Session(model, store, Sender(config, limits, Account(config, ledger), models, server))


def _unless_deferred(task: Task) -> Any:
    try:
        return task()
    except Deferred:
        return None


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except Transient as error:
        raise UserError(f"The Batch API still failed after every retry: {error}\n{RESUME}") from None
    except UserError as error:
        raise UserError(f"{error}\n{RESUME}") from None
