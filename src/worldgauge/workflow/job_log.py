"""A job's lines go to its log file, and to the run's output unless the status line stands in for them."""

import logging
import os
from pathlib import Path

from worldgauge.progress import COUNT_FILE_VARIABLE, announcements
from worldgauge.workflow import status_line

log = logging.getLogger("worldgauge")


def start_log(log_file: str, count_file: Path) -> None:
    shown = logging.StreamHandler()
    shown.setLevel(logging.INFO)  # details are for the file alone
    if status_line.SHOWN_VARIABLE in os.environ:
        os.environ[COUNT_FILE_VARIABLE] = str(count_file)
        if status_line.is_terminal():  # a job on a cluster writes to a file
            shown.setFormatter(logging.Formatter(f"{status_line.CLEAR_LINE}%(message)s"))
            shown.addFilter(lambda record: record.levelno >= logging.WARNING or record.name == announcements.name)
    log.handlers = [shown, logging.FileHandler(log_file, encoding="utf-8", errors="replace")]
    log.setLevel(logging.DEBUG)
    log.propagate = False
    logging.raiseExceptions = False  # a full disk is reported once, as the job's error
