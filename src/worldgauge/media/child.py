"""A decoder in its own process, which is killed if it stalls."""

import errno
import fcntl
import io
import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np

from worldgauge.errors import MachineFault, blaming_machine
from worldgauge.media.messages import machine_trouble

AFFECTS_FEATURES = False

PIPE_BYTES = 2**20
MOST_MESSAGE_BYTES = 2**27


class Child:
    def __init__(self, process: subprocess.Popen[bytes], messages: IO[bytes], timeout: float) -> None:
        assert isinstance(process.stdout, io.FileIO)
        self._process, self._pipe, self._messages, self._timeout = process, process.stdout, messages, timeout
        self._poll = select.poll()
        self._poll.register(self._pipe, select.POLLIN)
        self._checked_bytes = 0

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

    def read_text(self) -> str:
        """All the rest of the output."""
        text = bytearray()
        while self._poll.poll(self._timeout * 1000):
            if not (piece := self._pipe.read(PIPE_BYTES)):
                return text.decode(errors="replace")
            text += piece
        raise self._stalled()

    def messages(self) -> str:
        return os.pread(self._messages.fileno(), self._message_bytes(), 0).decode(errors="replace")

    def require_healthy(self) -> None:
        """Raises if the machine has got in the decoder's way so far."""
        written = self._message_bytes()
        if written > self._checked_bytes:
            self._checked_bytes = written
            self._blame_machine(exit_code=0)

    def succeeded(self) -> bool:
        """Waits for the end. What befalls the machine is raised, so that it is not taken for a fault of the clip."""
        try:
            code = self._process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            raise self._stalled() from None
        self._blame_machine(code)
        return code == 0

    def _message_bytes(self) -> int:
        return min(os.fstat(self._messages.fileno()).st_size, MOST_MESSAGE_BYTES)

    def _blame_machine(self, exit_code: int) -> None:
        messages = self.messages()
        if os.strerror(errno.ENOSPC) in messages:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), tempfile.gettempdir())
        if trouble := machine_trouble(messages, exit_code):
            raise MachineFault(f"the decoder {trouble}")

    def _stalled(self) -> MachineFault:
        return MachineFault(f"the decoder gave no frame for {self._timeout:g} s (media.timeout_seconds)")


@contextmanager
def spawn(command: list[str], timeout: float, given: bytes = b"") -> Iterator[Child]:
    with blaming_machine(), tempfile.TemporaryFile() as messages, tempfile.TemporaryFile() as stdin:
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
