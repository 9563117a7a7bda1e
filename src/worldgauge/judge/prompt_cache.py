"""Makes use of services' prompt caches, for the requests that start alike, such as the questions about one video.

A service has a prefix only once it has answered a request with it. So one such request goes first, and the others are
put back until it is answered. No request is changed in what it asks, or in the key of its answer.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from worldgauge.io.hashing import digest
from worldgauge.judge.cache import part_key
from worldgauge.judge.query import Frames, Request


class Postponed(Exception):
    """The request's task is to be run again, once `until` is done."""

    def __init__(self, until: Future[None]) -> None:
        self.until = until


def prefix_key(request: Request) -> str:
    """Equal for the requests that share their start. Empty if this one shares it with none."""
    if not request.shared_parts:
        return ""
    return digest([request.model, request.system, list(map(part_key, request.parts[: request.shared_parts]))])[:32]


def shared_pieces(request: Request) -> int:
    """How many of its encoded pieces that start is. Each frame is a picture and a caption."""
    return sum(
        2 * len(part.indices) if isinstance(part, Frames) else 1 for part in request.parts[: request.shared_parts]
    )


class Prefixes:
    """Those that a service has been sent in this job. Many threads may use it at once."""

    def __init__(self) -> None:
        self._first_requests: dict[str, Future[None]] = {}
        self._lock = threading.Lock()

    @contextmanager
    def turn_of(self, request: Request) -> Iterator[bool]:
        """Surrounds the sending. Yields whether the service has the prefix, and raises Postponed while it gets it."""
        key, own = prefix_key(request), Future[None]()
        with self._lock:
            first = self._first_requests.setdefault(key, own) if key else own
        if first is not own and not first.done():
            raise Postponed(first)
        try:
            yield first is not own
        except BaseException:
            if first is own:  # so that the next request goes first in its place
                self._first_requests.pop(key, None)
            raise
        finally:
            own.set_result(None)
