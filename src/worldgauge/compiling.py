"""Compiles loops over arrays with Numba, whose own cache keeps the machine code for later jobs."""

import fcntl
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

log = logging.getLogger(__name__)

Loop = TypeVar("Loop", bound=Callable[..., Any])
# No `fastmath`: sums keep their order and their roundings, whatever the processor.
# NumPy's error model drops the test for a zero divisor, which would keep a loop from being vectorised.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def compiled(*signatures: str) -> Callable[[Loop], Loop]:
    """A compiled loop checks no index. Its constants and helpers belong in its file: other files' edits go unseen."""

    def compile_loop(loop: Loop) -> Loop:
        try:
            return _through_cache(loop, signatures)
        except numba.NumbaError:
            raise
        except Exception as error:  # no writable folder, a full disk or a damaged file, which share no base class
            remedy = "Set NUMBA_CACHE_DIR to an empty, writable folder."
            log.warning("Numba's cache cannot be used, which costs a few seconds: %s. %s", error, remedy)
            return numba.njit(list(signatures), **OPTIONS)(loop)

    return compile_loop


def _through_cache(loop: Loop, signatures: tuple[str, ...]) -> Loop:
    """Numba writes its index before the code that it names, so a job must not look while another one is writing."""
    dispatcher = numba.njit(cache=True, **OPTIONS)(loop)
    with open(Path(dispatcher.stats.cache_path, "numba.lock"), "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for signature in signatures:
            dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher
