"""What surrounds every script: its settings, its log, its receipt, its tie to the run, and errors as messages."""

import gc
import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from worldgauge.allocator import keep_freed_memory
from worldgauge.errors import UserError, not_installed
from worldgauge.ownership.own_files import making
from worldgauge.progress import SECONDS_BETWEEN_LINES, in_words
from worldgauge.run_state import PlannedJob, RunState, due_jobs
from worldgauge.workflow.lifeline import Watch, exit_as_orphan
from worldgauge.workflow.paths import real_path
from worldgauge.workflow.receipts import Job, Receipts, without_order_marks

if TYPE_CHECKING:
    from worldgauge.settings.root import Settings

log = logging.getLogger("worldgauge")

RUN_KEY = "_run"  # in the config that scripts get
EXPLAINED_FAILURE = 65
# Importing a large library makes so many objects that looking for garbage at the usual rate takes a fifth of the time.
OBJECTS_BETWEEN_COLLECTIONS = 20_000


@dataclass(frozen=True)
class RunFacts:
    """What every job needs to know, so that one without settings need not import the benchmarks to read them."""

    results: str
    store: str
    is_example: bool

    @classmethod
    def of(cls, snakemake: Any) -> "RunFacts":
        return cls(**snakemake.config[RUN_KEY])

    @property
    def state(self) -> RunState:
        return RunState.of(Path(self.results), Path(self.store))


@contextmanager
def job(snakemake: Any) -> Iterator["Settings"]:
    """A script does all of its work inside this."""
    from worldgauge.benchmarks.config import validate

    with job_without_settings(snakemake):
        settings = validate({key: value for key, value in snakemake.config.items() if key != RUN_KEY})
        if snakemake.resources.get("gpu") and settings.backbones.device == "auto":
            settings = settings.on_device("cuda")  # one was booked, so running on the CPU would be a silent fallback
        yield settings


@contextmanager
def job_without_settings(snakemake: Any) -> Iterator[None]:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # Snakemake puts scripts/ on the import path, where our data.py would stand in for a plugin's own `data`.
    sys.path[:] = [folder for folder in sys.path if folder != snakemake.scriptdir]
    run, started = RunFacts.of(snakemake), time.time()
    params = dict(snakemake.params.items())
    own = Job(list(snakemake.log), without_order_marks(snakemake.input), without_order_marks(snakemake.output), params)
    watch = Watch(run.state)
    watch.start()
    keep_freed_memory()
    with errors_as_messages(run.state, own.logs[0]):
        try:
            with making(Path(run.results), own.name, paths(own.outputs), paths(own.records)):
                start_log(own.logs[0])
                plan = run.state.plan
                planned = _as_planned(own, plan, snakemake.rule)
                params.update(planned.implied_params)
                receipts = Receipts()
                input_digests = receipts.digests(own, own.inputs)
                try:
                    yield
                finally:
                    if watch.condition() == "gone":
                        exit_as_orphan()
                if own.outputs:
                    receipts.write(own, snakemake.rule, input_digests)
        except KeyboardInterrupt:
            if watch.condition() == "gone":
                exit_as_orphan()
            raise
        run.state.record_finished(own.name, started)
        if planned.stage:
            _log_time_left(planned.stage, plan, run.state)
    gc.freeze()  # the process is about to end, and need not scan its libraries for garbage first


def path(declared: str) -> Path:
    return real_path(declared)


def paths(declared: Iterable[str]) -> list[Path]:
    return [real_path(each) for each in declared]


def optional_path(declared: Iterable[str]) -> Path | None:
    """For an input or output that a rule lists only under some configs."""
    listed = paths(declared)
    return listed[0] if listed else None


def start_log(log_file: str) -> None:
    shown = logging.StreamHandler()
    shown.setLevel(logging.INFO)  # details are for the file alone
    log.handlers = [shown, logging.FileHandler(log_file, encoding="utf-8", errors="replace")]
    log.setLevel(logging.DEBUG)
    log.propagate = False
    logging.raiseExceptions = False  # a full disk is reported once, as the job's error


class WarningsAtTheEnd(logging.Handler):
    """For a job whose warnings the user must act on. Where they arise, Snakemake's own lines bury them."""

    def __init__(self, state: RunState) -> None:
        super().__init__(logging.WARNING)
        self._state = state

    def emit(self, record: logging.LogRecord) -> None:
        self._state.record_message("warning", record.getMessage())


@contextmanager
def errors_as_messages(state: RunState, log_file: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        _stop(state, log_file, "The run was interrupted. Finished work is kept, and the next run goes on from there.")
    except UserError as error:
        _stop(state, log_file, str(error))
    except OSError as error:
        cause = f"{error.filename or 'A file'}: {error.strerror or error}"
        _stop(state, log_file, f"{cause}. Finished work is kept; fix this and rerun.")
    except MemoryError:
        _stop(state, log_file, f"The machine ran out of memory in the job of {log_file}. Finished work is kept; rerun.")
    except ModuleNotFoundError as error:
        log.exception("A failed import")
        _stop(state, log_file, not_installed(error))
    except Exception as error:
        log.exception("Unexpected error")
        _stop(state, log_file, f"Unexpected {type(error).__name__}: {error}\nThe traceback is in {log_file}.")


def _stop(state: RunState, log_file: str, message: str) -> NoReturn:
    with suppress(OSError), open(log_file, "a", encoding="utf-8", errors="replace") as file:
        print(message, file=file)
    with suppress(OSError):
        # The end of the run gives it in full, once the jobs still running have finished.
        state.record_message("error", message)
        first_line, *more = message.splitlines()
        message = f"Stopping: {first_line} ..." if more else f"Stopping: {first_line}"
    print(message, file=sys.stderr)
    sys.exit(EXPLAINED_FAILURE)


def _as_planned(own: Job, plan: list[PlannedJob], rule: str) -> PlannedJob:
    for planned in plan:
        if planned.name == own.name:
            return planned
    raise UserError(f'The first input of the rule {rule} must be if_outdated("{rule}").')


def _log_time_left(stage: str, plan: list[PlannedJob], state: RunState) -> None:
    """After one shard of several, for all of them."""
    shards = [planned for planned in due_jobs(plan) if planned.stage == stage]
    if (seconds := state.seconds_left(shards)) >= SECONDS_BETWEEN_LINES:
        done = sum(state.has_finished(planned.name) for planned in shards)
        log.info("%s: %d of %d shards, about %s left", stage, done, len(shards), in_words(seconds))
