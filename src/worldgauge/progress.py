"""How far a job is: plain lines for its log, and a count for the run's status line on a terminal."""

import logging
import os
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from worldgauge.io.outputs import write_json

AFFECTS_FEATURES = False

log = logging.getLogger(__name__)
# What users should read even while the status line stands in for all other lines.
announcements = logging.getLogger("worldgauge.announcements")

SECONDS_BETWEEN_LINES = 10
SECONDS_BETWEEN_COUNTS = 0.5
COUNT_FILE_VARIABLE = "WORLDGAUGE_COUNT_FILE"  # set in a job whose run shows a status line


@dataclass(frozen=True)
class Count:
    label: str
    done: int
    total: int


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._started = self._logged = self._counted = time.monotonic()
        self._lock = threading.Lock()
        self._write_count()

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            now = time.monotonic()
            if now - self._counted >= SECONDS_BETWEEN_COUNTS:
                self._counted = now
                self._write_count()
            if now - self._logged >= SECONDS_BETWEEN_LINES and self._done < self._total:
                self._logged = now
                left = (now - self._started) / self._done * (self._total - self._done)
                log.info("%s: %d of %d, about %s left", self._label, self._done, self._total, in_words(left))

    def _write_count(self) -> None:
        if COUNT_FILE_VARIABLE in os.environ:
            with suppress(OSError):
                write_json(Path(os.environ[COUNT_FILE_VARIABLE]), asdict(Count(self._label, self._done, self._total)))


def in_words(seconds: float) -> str:
    """Coarse, so that an estimate does not flicker."""
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(5, 5 * round(seconds / 5))} s"
