"""Which of oneDNN and torch's default is faster on this processor, found on a job's own first calls.

A trial on a small stand-in misleads: on a Zen 3, oneDNN wins a product of 256 rows and loses the same one of 1,285.
"""

import logging
import time
from collections.abc import Callable

import torch

log = logging.getLogger(__name__)

ROUNDS = 4
LEAST_GAIN = 1.05  # a narrower win may be noise
TOLERANCE = 1e-4  # relative to the largest output; the two ways differ only in the order of their sums

Way = Callable[[], torch.Tensor]


class Race:
    """Both ways do the first call, and must agree. They take turns on the next few, and the winner does the rest."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._onednn_times: list[float] = []
        self._default_times: list[float] = []
        self._onednn_wins: bool | None = None

    def run(self, onednn: Way, default: Way, size: int) -> torch.Tensor:
        """`size` is the amount of work, in any unit, so that calls of different sizes compare."""
        if self._onednn_wins is not None:
            return onednn() if self._onednn_wins else default()
        if not self._default_times:
            expected = _timed(default, size, self._default_times)
            self._compare(_timed(onednn, size, self._onednn_times), expected)
            return expected
        if len(self._onednn_times) <= len(self._default_times):
            return _timed(onednn, size, self._onednn_times)
        result = _timed(default, size, self._default_times)
        if len(self._default_times) >= ROUNDS:
            self._decide()
        return result

    def _compare(self, result: torch.Tensor, expected: torch.Tensor) -> None:
        if not (result - expected).abs().max() <= TOLERANCE * expected.abs().max():
            self._onednn_wins = False
            log.warning("oneDNN gives other values on %s; torch's default is used", self._subject)

    def _decide(self) -> None:
        share = min(self._onednn_times) / min(self._default_times)
        self._onednn_wins = share * LEAST_GAIN < 1
        winner = "oneDNN" if self._onednn_wins else "torch's default"
        log.debug("Using %s for %s: oneDNN took %.2f of the default's time", winner, self._subject, share)


def _timed(way: Way, size: int, times: list[float]) -> torch.Tensor:
    started = time.perf_counter()
    result = way()
    times.append((time.perf_counter() - started) / size)
    return result
