"""Runs a decoder in a process of its own, and reads what it prints.

A damaged file can crash or stall a decoder, and so can a machine that is short of memory. The first is a fact about the
clip and the second is not, so this file also tells the two apart.
"""

import errno
import fcntl
import io
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

import numpy as np

from worldgauge.errors import MACHINE_ERRNOS, MachineFault, blaming_machine
from worldgauge.media.clip import HDR_TRANSFERS

PIPE_BYTES = 2**20
MOST_MESSAGE_BYTES = 2**27
REPORT = re.compile(r"^(?:\[[^]]* @ [^]]*\] )*\[(error|fatal|warning)\] +(.*)", re.MULTILINE)
# Repeated timestamps; and a stream cut at an open GOP, which releases a picture from before the cut.
HARMLESS = ("monotonic", "mmco: unref short failure")
MACHINE_TROUBLE = re.compile(
    "|".join([*map(os.strerror, MACHINE_ERRNOS), r"out of memory|MemoryError|bad_alloc|malloc of size \d+ failed"]),
    re.IGNORECASE,
)
SHELL_SIGNAL_BASE = 128  # a wrapper script ends with this plus the signal that killed its child


@dataclass(frozen=True)
class VideoHeader:
    """What a video file states about itself."""

    duration: float  # 0 if it states none
    rate: float  # likewise
    video_streams: int
    last_chapter_end: float
    is_rotated: bool
    is_hdr: bool


class Decoder:
    """A running ffmpeg, or `image_pipe`. A wait of more than `timeout` seconds is a fault of the machine."""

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
def start_decoder(command: list[str], timeout: float, given: bytes = b"") -> Iterator[Decoder]:
    """`given` is its standard input. The process is killed on the way out."""
    with blaming_machine(), tempfile.TemporaryFile() as messages, tempfile.TemporaryFile() as stdin:
        stdin.write(given)
        stdin.seek(0)
        with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=messages, bufsize=0) as process:
            assert process.stdout
            if sys.platform == "linux":
                with suppress(PermissionError):  # a larger pipe only saves system calls
                    fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            try:
                yield Decoder(process, messages, timeout)
            finally:
                process.kill()


def read_header(messages: str, stream: int = 0) -> VideoHeader:
    clock = re.search(r"Duration: (\d+):(\d+):([\d.]+), start: (-?[\d.]+)", messages)
    duration = 0.0
    if clock and "Estimating duration" not in messages:
        # Some containers count the duration from zero, not from a late start.
        duration = int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3]) - max(float(clock[4]), 0)
    about_input = messages.partition("[info] Stream mapping:")[0]
    videos = re.findall(r"^\[info\] +Stream #0:.*?: Video: (?!.*attached pic)(.*)", about_input, re.MULTILINE)
    video = videos[stream] if stream < len(videos) else ""
    rate = re.search(r"([\d.]+) fps", video)
    chapter_ends = re.findall(r"Chapter #0:\d+: start -?[\d.]+, end ([\d.]+)", about_input)
    return VideoHeader(
        duration=duration,
        rate=float(rate[1]) if rate else 0.0,
        video_streams=len(videos),
        last_chapter_end=max(map(float, chapter_ends), default=0.0),
        is_rotated=bool(re.search(r"rotation of -?[\d.]+ degrees", about_input)),
        is_hdr=any(transfer in video for transfer in HDR_TRANSFERS),
    )


def stream_changes(messages: str) -> bool:
    """Whether the frames' size, pixel format or colour properties changed on the way."""
    return "Reconfiguring filter graph" in messages


def damage_report(messages: str) -> str:
    """The decoder's first report of damage, if any."""
    for level, text in REPORT.findall(messages):
        is_harmless = any(words in text for words in HARMLESS)
        if not is_harmless and (level != "warning" or "corrupt" in text.lower()):
            return text.strip().rstrip(".")
    return ""


def machine_trouble(messages: str, exit_code: int) -> ChildProcessError | None:
    """What the machine did to a decoder or an encoder, if anything. Its text follows the name of the process."""
    caught = re.search(r"Exiting normally, received signal (\d+)", messages)
    if caught or exit_code < 0 or SHELL_SIGNAL_BASE < exit_code < SHELL_SIGNAL_BASE + 32:
        number = int(caught[1]) if caught else abs(exit_code) % SHELL_SIGNAL_BASE
        hint = ", perhaps for lack of memory" if number == signal.SIGKILL else ""
        return ChildProcessError(f"was killed by signal {number}{hint}")
    if "File ended prematurely" in messages:  # ffmpeg goes on to call a header that is cut short an I/O error
        return None
    for line in messages.splitlines():
        quotes_the_file = "[info]" in line or "Error opening input file " in line
        if not quotes_the_file and (found := MACHINE_TROUBLE.search(line)):
            return ChildProcessError(f'reported "{found[0]}"')
    return None
