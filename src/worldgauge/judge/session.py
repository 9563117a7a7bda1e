"""A job's turn at a judge: it runs protocols' tasks, live or in batches, within the run's caps."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from worldgauge.backbones.models import Models
from worldgauge.errors import UserError
from worldgauge.io.store import Store
from worldgauge.judge.account import Account
from worldgauge.judge.batches.records import SentBatches
from worldgauge.judge.dispatch import RESUME, dispatch, sole_user
from worldgauge.judge.failures import Transient
from worldgauge.judge.sender import Sender
from worldgauge.judge.server import JudgeServer
from worldgauge.judge.wrapper import Deferred, Judge
from worldgauge.progress import announcements
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings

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
        from worldgauge.judge.batches.rounds import Rounds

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
