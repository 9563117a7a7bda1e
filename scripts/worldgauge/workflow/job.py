"""What surrounds every script: its settings, its log, and errors shown without a traceback."""

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from worldgauge.allocator import keep_freed_memory
from worldgauge.errors import UserError
from worldgauge.run_state import record_error
from worldgauge.settings.root import Settings
from worldgauge.settings.validation import validate

log = logging.getLogger("worldgauge")
EXPLAINED_FAILURE = 65


@contextmanager
def job(config: Mapping[str, Any], log_file: str) -> Iterator[Settings]:
    settings = validate(config)
    keep_freed_memory()
    log.handlers = [logging.StreamHandler(), logging.FileHandler(log_file, encoding="utf-8", errors="replace")]
    log.setLevel(logging.INFO)
    log.propagate = False
    logging.raiseExceptions = False  # a full disk is reported once, below
    try:
        yield settings
        return
    except UserError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or 'A file'}: {error.strerror or error}. Finished work is kept; fix this and rerun."
    except Exception as error:
        log.exception("Unexpected error")
        message = f"Unexpected {type(error).__name__}: {error}\nThe traceback is in {log_file}."
    with suppress(OSError), open(log_file, "a", encoding="utf-8", errors="replace") as file:
        print(message, file=file)
    try:
        # The end of the run gives it in full, once the jobs still running have finished.
        record_error(Path(settings.results), message)
        message = f"Stopping: {message.splitlines()[0]}" + " ..." * ("\n" in message)
    except OSError:
        pass
    print(message, file=sys.stderr)
    sys.exit(EXPLAINED_FAILURE)
