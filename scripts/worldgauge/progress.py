"""Progress lines that read well both in a terminal shared by several jobs and in a log file."""

import logging
import threading
import time

AFFECTS_FEATURES = False

log = logging.getLogger(__name__)
SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._started = self._shown = time.monotonic()
        self._lock = threading.Lock()

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            now = time.monotonic()
            if now - self._shown >= SECONDS_BETWEEN_LINES and self._done < self._total:
                self._shown = now
                left = (now - self._started) / self._done * (self._total - self._done)
                remaining = f"{left / 60:.0f} min" if left > 90 else f"{left:.0f} s"
                log.info("%s: %d of %d, about %s left", self._label, self._done, self._total, remaining)
