"""What happens in Snakemake's own process at the start and the end of a run."""

import fcntl
import logging
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from worldgauge.layout import Layout
from worldgauge.run_state import begin_run, closing_words, recorded_errors, run_folder

log = logging.getLogger(__name__)


def on_start(results: Path) -> None:
    """Locks the results until this process ends. Unlike Snakemake's own lock, this one cannot outlive a kill."""
    try:
        results.mkdir(parents=True, exist_ok=True)
        lock = os.open(results / ".lock", os.O_CREAT | os.O_RDWR, 0o666)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(f"Another run is writing to {results}. Wait for it, or set another `results`.")
        except OSError:
            log.warning("The file system of %s has no locks: start only one run on it at a time.", results)
        begin_run(results)
    except OSError as error:
        sys.exit(f"results: {error.filename}: {error.strerror}.")


def hush_scheduler() -> None:
    """Drops two lines that Snakemake prints around every job, even with --quiet."""
    chatter = re.compile(r"Select jobs to execute|Execute \d+ jobs")
    logging.getLogger("snakemake.logging").addFilter(lambda record: not chatter.match(str(record.msg)))


def on_success(results: Path, layouts: Iterable[Layout]) -> None:
    """Prints what this run made: scores where there are any, else the check."""
    began = run_folder(results).joinpath("started_at").stat().st_mtime
    for layout in layouts:
        fresh = [path for path in (layout.summary, layout.admitted) if path.exists() and path.stat().st_mtime >= began]
        if fresh:
            print(f"\n{fresh[0].read_text(encoding='utf-8')}", file=sys.stderr)
    if text := closing_words(results):
        print(f"\n{text}\n")


def on_error(results: Path) -> None:
    """Repeats the causes, which Snakemake's own account of the failure has pushed up the screen."""
    for message in recorded_errors(results):
        print(f"\nworldgauge: {message}\n", file=sys.stderr)
