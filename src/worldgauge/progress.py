"""How far a job is, and its time left: a bar on a terminal, and plain lines anywhere else."""

import logging
import sys
import threading
import time

log = logging.getLogger(__name__)
announcements = logging.getLogger("worldgauge.announcements")

SECONDS_BETWEEN_LINES = 10
BAR_FORMAT = "{desc}: {n} of {total}, about {remaining} left |{bar}|"


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._started = self._logged = time.monotonic()
        self._lock = threading.Lock()
        self._bar = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc=label, total=total, bar_format=BAR_FORMAT, delay=1, leave=False)

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            if self._bar is not None:
                self._bar.update()
                if self._done == self._total:
                    self._bar.close()
            now = time.monotonic()
            if now - self._logged >= SECONDS_BETWEEN_LINES and self._done < self._total:
                self._logged = now
                left = in_words((now - self._started) / self._done * (self._total - self._done))
                level = logging.INFO if self._bar is None else logging.DEBUG  # which goes to the job's log alone
                log.log(level, "%s: %d of %d, about %s left", self._label, self._done, self._total, left)


def in_words(seconds: float) -> str:
    """Coarse, so that an estimate does not flicker."""
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(5, 5 * round(seconds / 5))} s"
