"""Errors that are shown to users as a message, without a traceback."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

MACHINE_ERRNOS = (errno.EIO, errno.ENOMEM, errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ESTALE, errno.ETIMEDOUT)


class UserError(Exception):
    """Stops the run. The message names the file or setting, the cause and the remedy."""


class ClipError(Exception):
    """Leaves one clip unscored; the run goes on. The message is the reason in the results."""


class MachineFault(ClipError):
    """Leaves one clip unscored in this run alone: a stall, a lack of memory, a signal or an I/O error.

    Each one is counted as it is made, so that no handler, a plugin's included, can pass the work off as finished.
    """

    causes: list[str] = []  # of all in this process, which is one job

    def __init__(self, cause: str) -> None:
        super().__init__(f"a fault of the machine, not of the clip, so the next run tries again: {cause}")
        self.causes.append(cause)


@contextmanager
def blaming_machine() -> Iterator[None]:
    """Turns the errors that are the machine's into a MachineFault, and lets all others through."""
    try:
        yield
    except MemoryError:
        raise MachineFault("it ran out of memory") from None
    except OSError as error:
        if error.errno in MACHINE_ERRNOS:
            raise MachineFault(os.strerror(error.errno)) from None
        raise


@contextmanager
def exiting_on_mistakes() -> Iterator[None]:
    """With the message alone, where Snakemake would wrap it in a traceback."""
    try:
        yield
    except UserError as error:
        sys.exit(f"worldgauge: {error}")
    except OSError as error:
        sys.exit(f"worldgauge: {error.filename}: {error.strerror}.")


def some_of(names: list[str], most: int = 5) -> str:
    """A list short enough for a message."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def not_installed(error: ModuleNotFoundError) -> str:
    remedy = "After an update, install worldgauge again: `make setup` in a clone, or else with pip."
    return f"The Python module {error.name} is not installed. {remedy}"
