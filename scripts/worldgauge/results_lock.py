"""Only one run at a time writes a results folder."""

import fcntl
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from worldgauge.errors import UserError

log = logging.getLogger(__name__)


class ResultsBusy(UserError):
    """Another process holds the lock."""


@contextmanager
def locked(results: Path) -> Iterator[None]:
    """Unlike Snakemake's own lock, this one holds across working folders, and cannot outlive a kill."""
    results.mkdir(parents=True, exist_ok=True)
    with open(results / ".lock", "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ResultsBusy(f"Another run is writing to {results}. Wait for it, or set another `results`.") from None
        except OSError:
            log.warning("The file system of %s has no locks: start only one run on it at a time.", results)
        yield
