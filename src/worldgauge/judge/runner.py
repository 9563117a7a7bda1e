"""Runs a job's judging tasks side by side, live or in rounds of batches.

However the job ends, short of a kill, every answer that is in flight is still waited for and stored.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import PriorityQueue
from typing import Any

from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models, read_weights
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.judge.batch import BatchRounds
from worldgauge.judge.cache import endpoint
from worldgauge.judge.client import Deferred, Judge, NoReadableReply
from worldgauge.judge.embedded_rounds import answer_deferred
from worldgauge.judge.model_identity import judge_weights, model_key
from worldgauge.judge.prompt_cache import Postponed
from worldgauge.judge.responses import Transient
from worldgauge.judge.sender import Sender, Stopped
from worldgauge.judge.serve import JudgeServer
from worldgauge.locks import turn_at
from worldgauge.progress import Progress
from worldgauge.settings.judge import Role
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)

RESUME = "Every answer so far is stored; the next run asks only for the rest, which `plan` counts."
FEWEST_FAILURES_TO_GIVE_UP = 4
Task = Callable[[], Any]  # asks the judge, perhaps several times, and returns what it has learnt


@dataclass(frozen=True)
class JudgeResources:
    """What a job has to judge with."""

    threads: int = 1
    role: Role = "judge"  # each of the two judges has caps of its own
    weight_files: Sequence[Path] = ()  # for the embedded judge; weights that no file names are looked up
    server: JudgeServer | None = None  # for `judge.serve`, if this job has booked the GPUs for it
    models: Models | None = None  # in place of `weight_files`, for a process that keeps the embedded judge loaded
    account: str = ""  # in place of the role, for a further judge with caps of its own


@contextmanager
def open_judge(settings: Settings, target: str, resources: JudgeResources) -> Iterator[Judge]:
    """A benchmark's judge, once it is this job's turn.

    A run's jobs take turns at its account. Runs that share a store take turns at an endpoint, so that neither pays for
    what the other is asking.
    """
    config, store, run = settings.judge_of(target), settings.store(), settings.run_state()
    models = resources.models or _models_of(settings, target, resources)
    ledger = run.spending_file(resources.account or resources.role)
    with (
        turn_at(ledger.with_suffix(".lock"), "another judge job of this run"),
        turn_at(store.root / "locks" / digest(endpoint(config))[:16], "another run with the same judge and store"),
    ):
        sender = Sender(config, ledger, settings.media, models, resources.server)
        yield Judge(config, model_key(settings, target, models.weights), store, sender)


def _models_of(settings: Settings, target: str, resources: JudgeResources) -> Models:
    weights = read_weights(resources.weight_files)
    for name, source in judge_weights(settings, target).items():
        # The second judge's file is named after its role.
        weights[name] = weights.get(name) or weights.get(resources.role) or fetch(source, settings.backbones.device)
    return Models(settings.backbones, weights, resources.threads, settings.run_state().encoded_frames)


def run_tasks(judge: Judge, tasks: Sequence[Task], label: str) -> list[Any]:
    """Returns the tasks' results in their order. A task may be run several times, and then finds its answers stored."""
    account = judge.sender.account
    earlier = account.balance.requests
    judge.defers = judge.settings.uses_batches or judge.settings.is_embedded_chat
    try:
        results = _run_in_rounds(judge, tasks, label)
        while judge.token_check.recheck():  # a blind reply can come before any that shows it up
            results = _run_in_rounds(judge, tasks, label)
        return results
    finally:
        judge.defers = judge.settings.uses_batches
        with suppress(OSError):  # which must not hide why the job ends
            judge.token_check.save()
        balance = account.balance
        log.info("%s: %d request(s) made", label, balance.requests - earlier)
        if balance.requests > earlier and (balance.spent.cost or balance.unknown.cost):
            log.info("This run has spent %s", balance.cost_in_words)


def _run_in_rounds(judge: Judge, tasks: Sequence[Task], label: str) -> list[Any]:
    """Live requests take one round. A batch's answers can lead to more requests, such as gradings, and so to more."""
    rounds, has_bought = BatchRounds(judge), False
    with _resumable():
        rounds.collect_earlier()  # also with `batch` switched off, since those answers are paid for
    while True:
        results = _run_side_by_side(judge.sender, tasks, label)
        if not judge.deferred:
            return results
        with _resumable():
            if has_bought:
                judge.require_a_readable_batch()
            if judge.settings.is_embedded:
                answer_deferred(judge, label)
            else:
                rounds.buy_deferred()
        has_bought = True


def _run_side_by_side(sender: Sender, tasks: Sequence[Task], label: str) -> list[Any]:
    """There are more threads than slots, so that no slot stands idle while media are encoded or a reply is parsed."""
    slots = 1 if sender.settings.is_embedded else sender.settings.concurrency
    progress, lock = Progress(label, len(tasks)), threading.Lock()
    fatal: list[Exception] = []
    failed: list[Transient] = []
    failed_in_a_row = 0

    def run(task: Task) -> Any:
        nonlocal failed_in_a_row
        if sender.stopped.is_set():
            return None
        result = None
        try:
            with suppress(Deferred):
                result = task()
            failed_in_a_row = 0
            progress.advance()
        except Postponed:
            raise
        except Stopped:
            pass
        except Transient as error:
            with lock:
                failed.append(error)
                failed_in_a_row += 1
            if failed_in_a_row >= max(slots, FEWEST_FAILURES_TO_GIVE_UP):  # the service is down, not just one item
                sender.stopped.set()
        except Exception as error:
            fatal.append(error)
            sender.stopped.set()
        return result

    threads = slots + slots // 2
    with closing(sender), ThreadPoolExecutor(threads) as pool:
        try:
            results = _earliest_first(pool, threads, [partial(run, task) for task in tasks])
        except KeyboardInterrupt:
            sender.stopped.set()
            if in_flight := sender.account.balance.reserved.requests:
                log.info("Waiting for %d paid request(s) in flight. Interrupt again to give them up.", in_flight)
            raise
    if fatal:
        with _resumable():
            raise fatal[0]
    if failed:
        count = f"{len(failed)} request(s) still failed after {sender.settings.retries} retries"
        raise UserError(f"{count}. The last: {failed[-1]}\n{RESUME}")
    return results


def _earliest_first(pool: ThreadPoolExecutor, threads: int, tasks: Sequence[Task]) -> list[Any]:
    """A postponed task gives up its thread, and then goes before all later ones, while its prefix is still cached."""
    results: list[Any] = [None] * len(tasks)
    waiting, end = PriorityQueue[int](), len(tasks)

    def put_back(index: int, _: object) -> None:
        waiting.put(index)
        waiting.task_done()

    def work() -> None:
        while (index := waiting.get()) != end:
            try:
                results[index] = tasks[index]()
            except Postponed as postponed:
                postponed.until.add_done_callback(partial(put_back, index))
            else:
                waiting.task_done()

    try:
        for index in range(len(tasks)):
            waiting.put(index)
        for _ in range(threads):
            pool.submit(work)
        waiting.join()
    finally:
        for _ in range(threads):
            waiting.put(end)
    return results


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except Transient as error:
        raise UserError(f"The Batch API still failed after every retry: {error}\n{RESUME}") from None
    except NoReadableReply as error:
        raise NoReadableReply(f"{error}\n{RESUME}") from None
    except UserError as error:
        raise UserError(f"{error}\n{RESUME}") from None
