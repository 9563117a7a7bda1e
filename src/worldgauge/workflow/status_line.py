"""The one line that shows a run's progress on a terminal: the stage, its count, its time left, and the jobs done."""

import os
import shutil
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from worldgauge.io.outputs import read_json
from worldgauge.progress import Count, in_words

SHOWN_VARIABLE = "WORLDGAUGE_STATUS_LINE"
CLEAR_LINE = "\r\x1b[K"
REDRAW_SECONDS = 0.5
SECONDS_BEFORE_ESTIMATE = 3


@dataclass(frozen=True)
class JobStatus:
    rule: str
    stage: Hashable  # equal for jobs that differ only in their shard or generator
    state: Literal["waiting", "running", "done"]
    count_file: Path


def is_terminal() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def clear() -> None:
    """Before anything else is written to the terminal."""
    if SHOWN_VARIABLE in os.environ and is_terminal():
        sys.stderr.write(CLEAR_LINE)
        sys.stderr.flush()


@contextmanager
def showing(jobs: Callable[[], Sequence[JobStatus]]) -> Iterator[None]:
    status, ended = Status(), threading.Event()

    def redraw() -> None:
        last = time.monotonic()
        while not ended.wait(REDRAW_SECONDS):
            elapsed, last = time.monotonic() - last, time.monotonic()
            line = status.line(jobs(), elapsed)
            with suppress(OSError):  # the terminal has closed
                sys.stderr.write(f"{CLEAR_LINE}{_fitted(line)}\r")
                sys.stderr.flush()

    os.environ[SHOWN_VARIABLE] = "1"
    thread = threading.Thread(target=redraw, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        clear()
        del os.environ[SHOWN_VARIABLE]


class Status:
    def __init__(self) -> None:
        # Stages take turns, so each is timed only while it has a job running.
        self._busy_seconds: defaultdict[Hashable, float] = defaultdict(float)

    def line(self, jobs: Sequence[JobStatus], elapsed: float) -> str:
        """`elapsed` is the time since the last line. Of the running stages, that with the most time so far is shown."""
        overall = f"[{sum(job.state == 'done' for job in jobs)}/{len(jobs)} jobs]"
        running = [job for job in jobs if job.state == "running"]
        if not running:
            return overall
        for stage in {job.stage for job in running}:
            self._busy_seconds[stage] += elapsed
        shown = max(running, key=lambda job: self._busy_seconds[job.stage])
        stage_jobs = [job for job in jobs if job.stage == shown.stage]
        counts = [count for job in stage_jobs if job.state == "running" and (count := _count_of(job))]
        done = sum(job.state == "done" for job in stage_jobs)
        if counts:
            text = f"{counts[0].label}: {counts[0].done} of {counts[0].total}"
        else:
            text = f"{shown.rule.replace('_', ' ')}: {done} of {len(stage_jobs)}"
        share = (done + sum(count.done / max(1, count.total) for count in counts)) / len(stage_jobs)
        busy = self._busy_seconds[shown.stage]
        if share and busy >= SECONDS_BEFORE_ESTIMATE:
            text += f", about {in_words(busy * (1 - share) / share)} left in this stage"
        return f"{overall} {text}"


def _count_of(job: JobStatus) -> Count | None:
    try:
        return Count(**read_json(job.count_file))
    except (OSError, ValueError):
        return None


def _fitted(line: str) -> str:
    """A line that wrapped could not be drawn over. The figures stay, and the label before them is cut."""
    width = shutil.get_terminal_size().columns - 1
    line = "".join(letter if letter.isascii() and letter.isprintable() else "?" for letter in line)
    if len(line) > width:
        line = line.removesuffix(" in this stage")
    if len(line) <= width:
        return line
    label, _, figures = line.rpartition(": ")
    return f"{label[: max(0, width - len(figures) - 5)]}...: {figures}"[:width]
