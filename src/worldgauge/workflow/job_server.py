"""A process that has the libraries loaded, and forks a fresh copy of itself for each job that it is sent.

Importing takes most of a small job's time, and many seconds for torch. The server itself only ever imports, so every
job starts from the same clean state. `python -m worldgauge.workflow.job_server <socket>` runs one; see `warm_start`.
"""

import atexit
import gc
import importlib
import logging
import os
import signal
import sys
import tempfile
import threading
import traceback
import types
import weakref
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

ALWAYS_NEEDED = ("snakemake.iocontainers", "snakemake.logging", "worldgauge.workflow.job")
BACKBONES = "worldgauge.backbones."  # the server imports these modules as soon as a job does


@dataclass(frozen=True)
class JobRequest:
    script: str  # as Snakemake wrote it, with its preamble
    environment: dict[str, str]
    modules: list[str]  # to import first, and keep


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float  # with the job's decoders
    peak_megabytes: float  # of its largest process


@dataclass(frozen=True)
class Ending:
    code: int
    modules: list[str]  # that the job loaded
    usage: Usage | None  # unknown if the server was killed


def serve(connection: Connection) -> None:
    """Answers each request with the job's process id, and then with its `Ending`."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the run and its jobs
    while True:
        try:
            request: JobRequest = connection.recv()
        except (EOFError, OSError):
            return
        _import_all([*ALWAYS_NEEDED, *request.modules])
        report, reporting = os.pipe()
        job = os.fork()
        if job == 0:
            connection.close()
            os.close(report)
            signal.signal(signal.SIGINT, on_interrupt)
            _run(request, reporting)
        os.close(reporting)
        with suppress(OSError), open(report) as lines:  # the run may have been killed meanwhile
            connection.send(job)
            modules = []
            for line in lines:
                news, *names = line.split()
                if news == "importing":
                    _import_all(names)
                else:
                    modules = names
            _, status, used = os.wait4(job, 0)
            usage = Usage(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
            connection.send(Ending(os.waitstatus_to_exitcode(status), modules, usage))


def _import_all(modules: list[str]) -> None:
    logging.disable(logging.WARNING)  # the job that first imported these has given their warnings
    for name in modules:
        if name not in sys.modules:
            with suppress(Exception):  # a job that needs it will say what is wrong
                importlib.import_module(name)
    logging.disable(logging.NOTSET)
    gc.freeze()  # or each job's first collection would copy every page


class _BackboneImports:
    """Tells the server when a job imports a network. That keeps one core busy for seconds, so the server does the same
    on another, and is ready for the next job."""

    def __init__(self, reporting: int) -> None:
        self._reporting = reporting

    def find_spec(self, name: str, _path: object, _target: object = None) -> None:
        if name.startswith(BACKBONES):
            with suppress(OSError):
                os.write(self._reporting, f"importing {name}\n".encode())


def _run(request: JobRequest, reporting: int) -> NoReturn:
    """As `python <script>` would, but without taking the libraries apart at the end."""
    known, code = set(sys.modules), 1
    os.environ.update(request.environment)
    tempfile.tempdir = None
    sys.meta_path.insert(0, _BackboneImports(reporting))
    sys.argv = [request.script]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = request.script
    try:
        exec(compile(Path(request.script).read_bytes(), request.script, "exec"), vars(main))
        code = 0
    except SystemExit as ending:
        code = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(BaseException):
            threading._shutdown()  # type: ignore[attr-defined]
            _drop_torch_finalizers()
            atexit._run_exitfuncs()
            with open(reporting, "w") as report:
                print("loaded", *(name for name in list(sys.modules) if name not in known), file=report)
            sys.stdout.flush()
        os._exit(code)


def _drop_torch_finalizers() -> None:
    """They only unregister its operators, one by one, which takes a third of a second."""
    for finalizer in list(weakref.finalize._registry):  # type: ignore[attr-defined]
        if pending := finalizer.peek():
            _, function, _, _ = pending
            if getattr(function, "__module__", "") == "torch.library":
                finalizer.atexit = False


if __name__ == "__main__":
    # By its own name, under which the requests are pickled.
    importlib.import_module("worldgauge.workflow.job_server").serve(Connection(int(sys.argv[1])))
