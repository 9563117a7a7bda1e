"""Locks that no kill can leave behind: one run at a time writes a results folder, and jobs take turns."""

import fcntl
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from worldgauge.errors import UserError

log = logging.getLogger(__name__)


class ResultsBusy(UserError):
    """Another process holds the lock."""


@contextmanager
def locked(results: Path, setting: str = "`results`") -> Iterator[None]:
    """Unlike Snakemake's own lock, this one holds across working folders, and cannot outlive a kill."""
    results.mkdir(parents=True, exist_ok=True)
    with open(results / ".lock", "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ResultsBusy(f"Another run is writing to {results}. Wait for it, or set another {setting}.") from None
        except OSError:
            log.warning("The file system of %s has no locks: start only one run on it at a time.", results)
        yield


@contextmanager
def turn_at(path: Path, holder: str = "") -> Iterator[IO[str]]:
    """Waits for the lock. `holder` says who would have it, if the wait is worth a word."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if holder:
                log.info("Waiting for %s", holder)
            fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError:
            log.warning("The file system of %s has no locks, so work may be done twice", path.parent)
        yield lock
