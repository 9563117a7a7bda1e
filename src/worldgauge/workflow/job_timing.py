"""Fills Snakemake's `benchmark:` record for a job that starts warm."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from worldgauge.workflow.job_server import Usage

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 30.0


@contextmanager
def sampling(process: int, record: Any) -> Iterator[None]:
    """Snakemake's own sampler, at pauses that double. Each sample walks all of the job's memory, so Snakemake's two
    samples a second would cost a short job with a network several percent of its time."""
    import psutil
    from snakemake.benchmark import BenchmarkTimer

    ended, started = threading.Event(), time.time()

    def sample_until_ended(sampler: Any) -> None:
        pause = FIRST_PAUSE_SECONDS
        while not ended.wait(pause):
            sampler.work()
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    thread = None
    with suppress(psutil.NoSuchProcess):  # the job is over already
        sampler = BenchmarkTimer(process, record)
        sampler.work()
        thread = threading.Thread(target=sample_until_ended, args=[sampler], daemon=True)
        thread.start()
    try:
        yield
    finally:
        record.running_time = time.time() - started
        ended.set()
        if thread:
            thread.join()


def complete(record: Any, usage: Usage) -> None:
    """The kernel's own count covers what happened between the samples and after the last."""
    record.max_rss = max(record.max_rss or 0, usage.peak_megabytes)
    record.cpu_time = usage.cpu_seconds
    record.cpu_usage = 100 * usage.cpu_seconds  # in percent times seconds
    record.data_collected = True
