"""What surrounds every script: its settings, its log, its receipt, its tie to the run, and errors as messages."""

import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from worldgauge.allocator import keep_freed_memory
from worldgauge.benchmarks.config import Config, validate
from worldgauge.errors import UserError, not_installed
from worldgauge.ownership.records import making
from worldgauge.settings.root import Settings
from worldgauge.workflow import status_line
from worldgauge.workflow.aliases import real_path
from worldgauge.workflow.job_log import log, start_log
from worldgauge.workflow.lifeline import Watch, exit_as_orphan
from worldgauge.workflow.receipts import Receipts

EXPLAINED_FAILURE = 65

# Every job validates the config. Built here, the validator is built once for all the jobs that start warm.
Config.model_rebuild()


@contextmanager
def job(snakemake: Any) -> Iterator[Settings]:
    settings = validate(snakemake.config)
    if snakemake.resources.get("gpu") and settings.backbones.device == "auto":
        settings = settings.on_device("cuda")  # one was booked, so running on the CPU would be a silent fallback
    log_file, receipt = snakemake.log[0], snakemake.output.get("receipt")
    watch = Watch(settings.run_state())
    watch.start()
    keep_freed_memory()
    try:
        with _recording(settings, snakemake):
            start_log(log_file, settings.run_state().count_file(log_file))
            receipts = Receipts()
            inputs = receipts.digests(receipt, snakemake.input) if receipt else {}
            try:
                yield settings
            finally:
                if watch.condition() == "gone":
                    exit_as_orphan()
            if receipt:
                receipts.write(receipt, dict(snakemake.params.items()), inputs, snakemake.output)
        gc.freeze()  # the process is about to end, and need not scan its libraries for garbage first
    except KeyboardInterrupt:
        if watch.condition() == "gone":
            exit_as_orphan()
        _stop(
            settings, log_file, "The run was interrupted. Finished work is kept, and the next run goes on from there."
        )
    except UserError as error:
        _stop(settings, log_file, str(error))
    except OSError as error:
        cause = f"{error.filename or 'A file'}: {error.strerror or error}"
        _stop(settings, log_file, f"{cause}. Finished work is kept; fix this and rerun.")
    except MemoryError:
        _stop(settings, log_file, f"The machine ran out of memory in {snakemake.rule}. Finished work is kept; rerun.")
    except ModuleNotFoundError as error:
        log.exception("A failed import")
        _stop(settings, log_file, not_installed(error))
    except Exception as error:
        log.exception("Unexpected error")
        _stop(settings, log_file, f"Unexpected {type(error).__name__}: {error}\nThe traceback is in {log_file}.")


def path(declared: str) -> Path:
    return real_path(declared)


def paths(declared: Iterable[str]) -> list[Path]:
    return [real_path(each) for each in declared]


def optional_path(declared: Iterable[str]) -> Path | None:
    """For an input or output that a rule lists only under some configs."""
    listed = paths(declared)
    return listed[0] if listed else None


def _recording(settings: Settings, snakemake: Any) -> AbstractContextManager[None]:
    """A job goes by its log's name. Snakemake writes the record of its time and memory, under a name like that."""
    results, logs = Path(settings.results), paths(snakemake.log)
    folder, _, name = snakemake.log[0].rpartition("/logs/")
    timing = path(f"{folder}/logs/benchmarks/{name.removesuffix('.log')}.tsv")
    return making(results, name, paths(snakemake.output), [*logs, timing])


def _stop(settings: Settings, log_file: str, message: str) -> NoReturn:
    with suppress(OSError), open(log_file, "a", encoding="utf-8", errors="replace") as file:
        print(message, file=file)
    with suppress(OSError):
        # The end of the run gives it in full, once the jobs still running have finished.
        settings.run_state().record_error(message)
        first_line, *more = message.splitlines()
        message = f"Stopping: {first_line} ..." if more else f"Stopping: {first_line}"
    status_line.clear()
    print(message, file=sys.stderr)
    sys.exit(EXPLAINED_FAILURE)
