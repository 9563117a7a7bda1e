"""How far a job is, and its time left, as plain lines. A bar would be torn by the lines of Snakemake and other jobs."""

import logging
import threading
import time

log = logging.getLogger(__name__)

SECONDS_TO_FIRST_LINE = 3
SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._started = time.monotonic()
        self._next_line_at = self._started + SECONDS_TO_FIRST_LINE
        self._lock = threading.Lock()

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            now = time.monotonic()
            if now >= self._next_line_at and self._done < self._total:
                self._next_line_at = now + SECONDS_BETWEEN_LINES
                left = (now - self._started) / self._done * (self._total - self._done)
                log.info("%s: %d of %d, about %s left", self._label, self._done, self._total, in_words(left))


def in_words(seconds: float) -> str:
    """Coarse, since it is an estimate."""
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(5, 5 * round(seconds / 5))} s"
