"""Ties every job to its run, so that none spends or writes once the run is stopped or dead.

Snakemake passes no signal on to local jobs, and a killed run cannot. So the run keeps a file locked and touches it
every few seconds, and each job watches that file: by its lock on the same machine, and by its time from other nodes.
"""

import fcntl
import logging
import os
import select
import signal
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NoReturn

from worldgauge.run_state import RunState

BEAT_SECONDS = 5
SILENCE_SECONDS = 120  # twice as long as a network file system may hide a change
POLL_SECONDS = 0.2
GRACE_SECONDS = 1.5  # for an orphan to store the replies that are just arriving
SAME_INTERRUPTION_SECONDS = 1  # a signal to a group of processes can reach the run twice
ORPHANED = 66

Condition = Literal["running", "stopping", "gone"]


@contextmanager
def lifeline(state: RunState) -> Iterator[None]:
    """The run's end. A first INT or TERM asks the jobs to stop, and a second one abandons them."""
    os.environ[state.id_variable] = uuid.uuid4().hex
    path = state.lifeline_file
    signals, wakeup = socket.socketpair()
    with open(path, "w") as file, signals:
        with suppress(OSError):  # without locks, jobs go by the file's time
            fcntl.flock(file, fcntl.LOCK_EX)
            print(socket.gethostname(), file=file, flush=True)
        thread = threading.Thread(target=_keep_up, args=(path, signals), daemon=True)
        thread.start()
        try:
            with wakeup, _copying_signals_to(wakeup):
                yield
        finally:
            thread.join()
            path.unlink(missing_ok=True)
            del os.environ[state.id_variable]


class Watch:
    """A job's end. A job that was started without a run's id has no run to watch."""

    def __init__(self, state: RunState) -> None:
        self._path = state.lifeline_file if state.run_id else None
        self._last_beat, self._heard_at = 0, time.monotonic()
        self._is_interrupted = False

    def condition(self) -> Condition:
        if self._path is None:
            return "running"
        try:
            if self._is_dead(self._path):
                return "gone"
            return "stopping" if _stop_file(self._path).exists() else "running"
        except FileNotFoundError:
            return "gone"
        except OSError:
            return "running"  # a passing fault of the file system says nothing about the run

    def start(self) -> None:
        """From here on, the end of the run raises KeyboardInterrupt in the main thread, once."""
        if self.condition() == "gone":
            exit_as_orphan()
        signal.signal(signal.SIGTERM, self._interrupt)
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, self._interrupt)
        threading.Thread(target=self._watch, daemon=True).start()

    def _interrupt(self, *_: object) -> None:
        if not self._is_interrupted:
            self._is_interrupted = True
            raise KeyboardInterrupt

    def _watch(self) -> None:
        while self.condition() == "running":
            time.sleep(POLL_SECONDS)
        if self.condition() == "gone":
            logging.disable()  # the terminal is the user's again
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        while self.condition() != "gone":
            time.sleep(POLL_SECONDS)
        time.sleep(GRACE_SECONDS)
        exit_as_orphan()

    def _is_dead(self, path: Path) -> bool:
        with open(path) as file:
            if file.read().strip() == socket.gethostname():
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return False
                return True
            beat = os.fstat(file.fileno()).st_mtime_ns
        # By this node's clock alone, since nodes' clocks differ.
        if beat != self._last_beat:
            self._last_beat, self._heard_at = beat, time.monotonic()
        return time.monotonic() - self._heard_at > SILENCE_SECONDS


def exit_as_orphan() -> NoReturn:
    """At once and without a word: by now the outputs and the log may be another run's."""
    for listing in Path("/proc/self/task").glob("*/children"):  # decoders, of which a stalled one would stay
        with suppress(OSError):
            for child in listing.read_text().split():
                os.kill(int(child), signal.SIGKILL)
    os._exit(ORPHANED)


@contextmanager
def _copying_signals_to(wakeup: socket.socket) -> Iterator[None]:
    """This leaves Snakemake's own handlers in place. Only the main thread gets signals."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    wakeup.setblocking(False)
    earlier = signal.set_wakeup_fd(wakeup.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(earlier)


def _keep_up(path: Path, signals: socket.socket) -> None:
    first_signal_at = None
    while True:
        if not select.select([signals], [], [], BEAT_SECONDS)[0]:
            with suppress(OSError):
                os.utime(path)
            continue
        number = signals.recv(1)
        if not number:
            return
        if number[0] not in (signal.SIGINT, signal.SIGTERM):
            continue
        first_signal_at = first_signal_at or time.monotonic()
        try:
            _stop_file(path).touch()
            if time.monotonic() - first_signal_at > SAME_INTERRUPTION_SECONDS:
                path.unlink(missing_ok=True)
        except OSError:  # as on a full disk, where removing a file still works
            path.unlink(missing_ok=True)


def _stop_file(lifeline_file: Path) -> Path:
    return lifeline_file.with_suffix(".stop")
