"""Scores frames that are held in memory, as in a training loop.

The work is done in a worker process that keeps the models loaded. The libraries behind the metrics draw random numbers
and set flags for a whole process, and the caller's own flags would change the scores. Saving and restoring all that
would miss some, and would not protect the caller's other threads in the meantime.
"""

import logging
import math
import numbers
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Mapping
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, Self

from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.io.config_files import plain_config, read_config
from worldgauge.media.clip import ProbedClip
from worldgauge.media.encode import write_uncompressed
from worldgauge.scorer.frames import as_rgb_frames
from worldgauge.scorer.messages import Request, Scores, Setup

log = logging.getLogger(__name__)

STOP_SECONDS = 20  # a judge's server gets 10 to end
SLOWEST_RATE, FASTEST_RATE = 0.1, 1000


class Scorer:
    """Gives the workflow's scores for one video at a time, and loads each model once.

    `config` is a file or its content, and needs no generator. Calls from several threads take turns.
    """

    def __init__(self, config: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        if isinstance(config, Mapping):
            given, source = plain_config(config), "The config"
        else:
            given, source = read_config(Path(config)), str(config)
        self._settings = validate(given, source)
        self._worker = _Worker(given)
        self._turn = threading.Lock()
        self._finish = weakref.finalize(self, self._worker.finish)  # which also runs at exit

    def score(self, benchmark: str, id: str | int, frames: Any, fps: float | None = None) -> Scores:
        """Raw scores by metric id. Raises UserError if there is none, or under `strict` if any failed.

        `frames` are RGB, as uint8 or floats from 0 to 1: an array or a tensor (THWC, TCHW or CTHW), or a list of frames
        or PIL images. `fps` gives a judge their times; without it they count as a folder of frames does.
        """
        if not isinstance(benchmark, str) or benchmark not in BENCHMARKS:
            raise UserError(f"There is no benchmark {benchmark!r}. Choose from: {', '.join(BENCHMARKS)}.")
        if not isinstance(id, str | numbers.Integral):
            raise UserError(f"The id must be the text or the number of one case, not a {type(id).__name__}.")
        if os.getpid() != self._worker.setup.caller:
            raise UserError("A Scorer works only in the process that made it. Make one in each process.")
        pixels = as_rgb_frames(frames)
        rate = ProbedClip(frames=len(pixels)).rate if fps is None else _checked_rate(fps)
        with self._turn:
            if not self._finish.alive:
                raise UserError("This Scorer is closed.")
            with self._worker.scratch() as folder:
                video = Path(folder, "frames.avi")
                write_uncompressed(video, pixels, rate, self._settings.media.timeout_seconds)
                scores = self._worker.ask(Request(benchmark, str(id), video, has_rate=fps is not None))
        for warning in scores.warnings:
            log.warning("%s %s: %s", benchmark, id, warning)
        return scores

    def close(self) -> None:
        """Frees the models' memory, and stops a served judge."""
        with self._turn:
            self._finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _checked_rate(fps: object) -> float:
    rate = float(fps) if isinstance(fps, numbers.Real) else math.nan
    if not SLOWEST_RATE <= rate <= FASTEST_RATE:
        raise UserError(f"fps must be a number from {SLOWEST_RATE} to {FASTEST_RATE}, not {fps!r}.")
    return rate


class _Worker:
    """Starts with the first request, and again after it was interrupted or killed."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.setup = Setup(config, Path(tempfile.mkdtemp(prefix="worldgauge-scorer-")).absolute(), os.getpid())
        self._working_folder = Path.cwd()  # where the config's paths start, wherever the caller goes later
        self._process: subprocess.Popen[bytes] | None = None
        self._connection: Connection

    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        self.setup.folder.mkdir(mode=0o700, exist_ok=True)  # some machines clear out old temporary files
        return tempfile.TemporaryDirectory(dir=self.setup.folder)

    def ask(self, request: Request) -> Scores:
        try:
            if self._process is None or self._process.poll() is not None:
                self._start()
            self._connection.send(request)
            reply = self._connection.recv()
        except (EOFError, ConnectionError):
            status = self._stop()
            hint = ", perhaps for lack of memory" if status == -9 else ""
            raise UserError(
                f"The Scorer's worker ended with status {status}{hint}. The next call starts it again."
            ) from None
        except BaseException:  # its reply would otherwise be taken for that of the next request
            self._stop()
            raise
        if isinstance(reply, Exception):
            raise reply
        return reply

    def finish(self) -> None:
        if os.getpid() == self.setup.caller:  # and not a fork of it, such as a data loader
            self._stop()
            shutil.rmtree(self.setup.folder, ignore_errors=True)

    def _start(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "worldgauge.scorer.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                cwd=self._working_folder,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # what Ctrl-C means is for the caller to decide
            )
        self._connection.send(self.setup)

    def _stop(self) -> int | None:
        """Returns its exit status."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.terminate()
        try:
            return process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            return process.wait()
        finally:
            self._connection.close()  # last, since the worker takes this for the caller's end and removes the folder
