"""A decoder in its own process, which is killed if it stalls."""

import errno
import fcntl
import io
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np

from worldgauge.errors import ClipError, UserError

AFFECTS_FEATURES = False

PIPE_BYTES = 2**20


class Child:
    def __init__(self, process: subprocess.Popen[bytes], messages: IO[bytes], timeout: float) -> None:
        assert isinstance(process.stdout, io.FileIO)
        self._process, self._pipe, self._messages, self._timeout = process, process.stdout, messages, timeout
        self._poll = select.poll()
        self._poll.register(self._pipe, select.POLLIN)

    def read(self, *shape: int) -> np.ndarray | None:
        """The next array of bytes, or None at the end of the output."""
        array = np.empty(shape, np.uint8)
        free = array.data.cast("B")
        while len(free):
            if not self._poll.poll(self._timeout * 1000):
                raise self._stalled()
            if not (count := self._pipe.readinto(free)):
                return None
            free = free[count:]
        return array

    def messages(self) -> str:
        return os.pread(self._messages.fileno(), 2**22, 0).decode(errors="replace")

    def succeeded(self) -> bool:
        """Waits for the end. What befalls the machine must not be recorded as a fault of the clip."""
        try:
            code = self._process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            raise self._stalled() from None
        if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
            raise UserError("A decoder was killed from outside, perhaps for lack of memory. Run again.")
        if os.strerror(errno.ENOSPC) in self.messages():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), tempfile.gettempdir())
        return code == 0

    def _stalled(self) -> ClipError:
        return ClipError(f"the decoder gave no frame for {self._timeout:g} s (media.timeout_seconds)")


@contextmanager
def spawn(command: list[str], timeout: float, given: bytes = b"") -> Iterator[Child]:
    with tempfile.TemporaryFile() as messages, tempfile.TemporaryFile() as stdin:
        stdin.write(given)
        stdin.seek(0)
        with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=messages, bufsize=0) as process:
            assert process.stdout
            if sys.platform == "linux":
                with suppress(PermissionError):  # a larger pipe only saves system calls
                    fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            try:
                yield Child(process, messages, timeout)
            finally:
                process.kill()
