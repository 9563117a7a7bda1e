"""Runs a job's tasks side by side, and ends it so that every answer in flight is still stored."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.store import Store
from worldgauge.judge.failures import Transient
from worldgauge.judge.keys import endpoint
from worldgauge.judge.sender import Sender, Stopped
from worldgauge.locks import turn_at
from worldgauge.progress import Progress, announcements
from worldgauge.settings.judge import JudgeSettings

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
