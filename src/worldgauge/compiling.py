"""Compiles loops over arrays with Numba, and keeps the machine code for later jobs, as Python keeps its bytecode.

Numba runs whatever it finds in its cache, and jobs that fill one together can mix up its files. So each loop is
compiled into a folder of its own, which gets its name only when it is complete, and is checked before every use.
"""

import inspect
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import binding

from worldgauge.io.hashing import digest, file_digest

log = logging.getLogger(__name__)

Loop = TypeVar("Loop", bound=Callable[..., Any])
# No `fastmath`: sums keep their order and their roundings, whatever the processor.
# NumPy's error model drops the test for a zero divisor, which would keep a loop from being vectorised.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
CHECKSUM_FILE = "checksum"


def compiled(*signatures: str) -> Callable[[Loop], Loop]:
    """A compiled loop checks no index. Its constants and helpers belong in its file: other files' edits go unseen."""

    def compile_loop(loop: Loop) -> Loop:
        if home := _home():
            folder = home / f"{loop.__name__}-{_version(loop)}"
            try:
                return _kept_in(folder, partial(_load_or_compile, loop, signatures))
            except OSError as error:
                log.warning("Compiled code cannot be kept in %s: %s.", home, error.strerror)
        return numba.njit(list(signatures), **OPTIONS)(loop)

    return compile_loop


@cache
def _home() -> Path | None:
    chosen, caches = numba.config.CACHE_DIR, os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for parent in filter(None, [chosen, Path(__file__).with_name("__pycache__"), Path(caches, "worldgauge")]):
        home = Path(parent, "compiled")
        try:
            home.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=home).close()
            return home
        except OSError as error:
            if parent == chosen:
                log.warning("NUMBA_CACHE_DIR (%s) cannot be used: %s.", chosen, error.strerror)
    log.warning("Compiled code cannot be kept, which costs a few seconds. Set NUMBA_CACHE_DIR to a writable folder.")
    return None


def _version(loop: Callable[..., Any]) -> str:
    source = inspect.getfile(loop)
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    return digest([source, file_digest(source), OPTIONS, sys.version, numba.__version__, processor])[:16]


def _kept_in(folder: Path, load_or_compile: Callable[[Path], Loop]) -> Loop:
    if folder.exists():
        if _is_whole(folder):
            return load_or_compile(folder)
        log.warning("The compiled code in %s is damaged, and is made again.", folder)
        shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        fresh = Path(scratch, "code")
        loop = load_or_compile(fresh)
        (fresh / CHECKSUM_FILE).write_bytes(_checksum(fresh))
        with suppress(OSError):  # another job was first
            fresh.rename(folder)
    return loop


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / CHECKSUM_FILE).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _checksum(folder: Path) -> bytes:
    return digest([file_digest(file) for file in sorted(folder.rglob("*.nb[ci]"))]).encode()


def _load_or_compile(loop: Loop, signatures: tuple[str, ...], folder: Path) -> Loop:
    """Numba's setting is put back for the sake of users' own loops."""
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(list(signatures), cache=True, **OPTIONS)(loop)
    finally:
        numba.config.CACHE_DIR = before
