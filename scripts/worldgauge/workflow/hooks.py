"""What happens in Snakemake's own process at the start and the end of a run."""

import fcntl
import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from worldgauge.errors import some_of
from worldgauge.layout import RESERVED_NAMES, Layout
from worldgauge.media.sources import entries
from worldgauge.run_state import begin_run, closing_words, recorded_errors
from worldgauge.store import Store

log = logging.getLogger(__name__)

# Printed around every job even with --quiet; and a script's exit, which the script has already explained.
CHATTER = re.compile(
    r"Select jobs to execute|Touching output file .*/checked-|Execute \d+ jobs|"
    r"RuleException:\s+CalledProcessError.*exit status 65",
    re.S,
)


def watch_snakemake(when_idle: Callable[[], None]) -> None:
    """Snakemake calls no handler when there is nothing to do, so its log is the only cue for showing results."""

    def keep(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith("Nothing to be done"):
            when_idle()
        return not CHATTER.match(str(record.msg))

    logging.getLogger("snakemake.logging").addFilter(keep)


def on_start(results: Path, store: Store, is_example: bool) -> None:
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
        begin_run(results, is_example)
        store.register(results)
    except OSError as error:
        sys.exit(f"worldgauge: {error.filename}: {error.strerror}.")


def show(files: Iterable[Path]) -> None:
    for path in files:
        if path.exists():
            print(f"\n{path.read_text(encoding='utf-8')}", file=sys.stderr)


def on_success(results: Path, scored: Iterable[Layout], outputs: Iterable[str], unused: Iterable[Path]) -> None:
    """`unused` are folders that this run has not brought up to date."""
    declared = set(map(os.path.realpath, outputs))
    leftovers = [f"{folder}/" for folder in unused if folder.is_dir()]
    if leftovers := leftovers + [path for layout in scored for path in _leftovers(layout, declared)]:
        print(f"Left from earlier runs, and not part of these results: {some_of(leftovers, 8)}\n", file=sys.stderr)
    if text := closing_words(results):
        print(f"\n{text}\n")


def on_error(results: Path) -> None:
    """Gives the causes in full, below Snakemake's own account of the failure."""
    for message in recorded_errors(results):
        print(f"\nworldgauge: {message}\n", file=sys.stderr)
    if any(results.glob("*/*/scorecard.json")):
        print(f"The run did not finish, so scores in {results} may be those of an earlier run.\n", file=sys.stderr)


def _leftovers(layout: Layout, declared: set[str]) -> Iterator[str]:
    for folder in entries(layout.root):
        if folder.is_dir() and folder.name not in RESERVED_NAMES:
            files = [entry for entry in [*entries(folder.path), *entries(f"{folder.path}/metrics")] if entry.is_file()]
            stale = [entry.path for entry in files if os.path.realpath(entry.path) not in declared]
            yield from [f"{folder.path}/"] if stale and len(stale) == len(files) else stale
