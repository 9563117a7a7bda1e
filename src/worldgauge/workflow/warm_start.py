"""Starts local jobs from servers that already have their libraries loaded."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection

from worldgauge.workflow.job_server import BACKBONES, Ending, JobRequest

# Snakemake sets these to a job's threads. A server keeps them at one, since a pool of threads does not survive a fork.
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]
# Importing these has no effect but to load them, which cannot be said of every package, or of users' code.
KEPT_PACKAGES = {
    *("worldgauge", "numpy", "scipy", "pandas", "matplotlib", "jinja2", "PIL", "cv2", "openpyxl"),
    *("torch", "torchvision", "transformers", "open_clip", "kornia", "openai", "anthropic", "google"),
}


class _Server:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "worldgauge.workflow.job_server", str(theirs.fileno())],
                env=os.environ | dict.fromkeys(THREAD_VARIABLES, "1"),
                pass_fds=[theirs.fileno()],
            )
        self.connection = Connection(ours.detach())
        self.modules: set[str] = set()

    def readiness(self, modules: list[str]) -> tuple[int, int, int]:
        """Backbones count first, since one of them can stand for all of torch. Then the smaller server is better."""
        loaded = self.modules.intersection(modules)
        return sum(name.startswith(BACKBONES) for name in loaded), len(loaded), -len(self.modules)

    def close(self) -> None:
        self.connection.close()
        self.process.kill()
        self.process.wait()


class WarmStarts:
    """One server for each job that runs at the same time."""

    def __init__(self) -> None:
        self._idle: list[_Server] = []
        # What the jobs of each kind have imported. So torch is loaded only once some job has needed it.
        self._modules: dict[str, list[str]] = {}
        self._lock = threading.Lock()

    def run(
        self,
        file: str,
        kind: str,
        threads: int,
        temporary_folder: str | None,
        watching: Callable[[int], AbstractContextManager[object]],
    ) -> Ending:
        """Runs `file`, a script as Snakemake wrote it. `watching` gets the process id."""
        environment = dict.fromkeys(THREAD_VARIABLES, str(threads))
        if temporary_folder:
            environment["TMPDIR"] = temporary_folder
        modules = self._modules.get(kind, [])
        server = self._take(modules)
        try:
            server.connection.send(JobRequest(file, environment, modules))
            with watching(server.connection.recv()):
                ending: Ending = server.connection.recv()
        except (EOFError, OSError):  # it was killed, as for lack of memory
            server.close()
            return Ending(server.process.returncode or 1, [], None)
        server.modules.update(modules, [name for name in ending.modules if name.startswith(BACKBONES)])
        with self._lock:
            kept = [name for name in ending.modules if name.partition(".")[0] in KEPT_PACKAGES]
            self._modules[kind] = list(dict.fromkeys([*modules, *kept]))
            self._idle.append(server)
        return ending

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _take(self, modules: list[str]) -> _Server:
        with self._lock:
            if not self._idle:
                return _Server()
            best = max(self._idle, key=lambda server: server.readiness(modules))
            self._idle.remove(best)
            return best
