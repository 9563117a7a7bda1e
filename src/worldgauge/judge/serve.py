"""The user's own server, started on a free loopback port when the first request needs it."""

import http.client
import logging
import os
import select
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from worldgauge.backbones.gpus import claim_gpus, visible_gpus
from worldgauge.errors import UserError
from worldgauge.judge import server_keeper
from worldgauge.settings import serve_command
from worldgauge.settings.judge import JudgeSettings

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
POLL_SECONDS = 0.2
STILL_LOADING = (502, 503, 504)
LOG_LINES, LOG_BYTES = 20, 4000


class ServerFailed(UserError):
    """No item is to blame."""


@contextmanager
def server_for(judge: JudgeSettings, gpus: int, log_file: Path) -> Iterator["JudgeServer | None"]:
    """None unless the judge has `serve`. A server that a request has started ends with the block."""
    with closing(JudgeServer(judge, gpus, log_file)) as server:
        yield server if judge.serve else None


class JudgeServer:
    """It runs under server_keeper.py, which ends it when this job ends, however that comes about."""

    def __init__(self, judge: JudgeSettings, gpus: int, log_file: Path) -> None:
        self._judge, self._gpus, self._log_file = judge, gpus, log_file
        self._lock = threading.Lock()
        self._keeper: subprocess.Popen[bytes] | None = None
        self._port, self._failure = 0, ""

    def url(self, stopped: threading.Event) -> str:
        """Waits until it is ready, or until `stopped` is set."""
        with self._lock:
            if self._keeper is None:
                self._start()
                self._wait_until_ready(stopped)
        self.require_running()
        return f"http://{HOST}:{self._port}/v1"

    def require_running(self, wait_seconds: float = 0) -> None:
        """Raises if it has failed, or ends within `wait_seconds`."""
        with self._lock:
            self._note_if_ended(wait_seconds)
        if self._failure:
            raise ServerFailed(f"{self._failure} The end of {self._log_file}:\n{self._end_of_log()}")

    def close(self) -> None:
        """Returns once it and its workers are gone, so that their GPUs are free."""
        if self._keeper:
            self._keeper.communicate()

    def _start(self) -> None:
        environment = os.environ | self._own_gpus()
        with socket.create_server((HOST, 0)) as free:
            self._port = free.getsockname()[1]
        log.info("Starting the judge's server; its log is %s", self._log_file)
        command = serve_command.arguments(self._judge.serve or "", self._port)
        self._log_file.parent.mkdir(parents=True, exist_ok=True)
        with open(self._log_file, "wb") as file:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", server_keeper.__file__, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=file,
                env=environment,
                start_new_session=True,
            )

    def _own_gpus(self) -> dict[str, str]:
        names, judge = visible_gpus(), self._judge
        if not self._gpus or not names:
            return {}
        needed = judge.serve_gpus if judge.serve_gpus is not None else serve_command.gpus_in(judge.serve or "") or 0
        if self._gpus < needed <= len(names):  # Snakemake lowers a job's request to the run's limit without a word
            raise ServerFailed(
                f"The judge's server needs {needed} GPUs, but this run may use only {self._gpus}. "
                f"Pass `--resources gpu={needed}`, or change judge.serve_gpus."
            )
        return {"CUDA_VISIBLE_DEVICES": ",".join(claim_gpus(names, self._gpus))}

    def _wait_until_ready(self, stopped: threading.Event) -> None:
        seconds = self._judge.serve_timeout_seconds
        deadline = time.monotonic() + seconds
        while not (self._failure or stopped.is_set() or self._is_ready()):
            self._note_if_ended(POLL_SECONDS)
            if time.monotonic() > deadline and not self._failure:
                self._failure = f"The judge's server was not ready after {seconds:g} s (judge.serve_timeout_seconds)."

    def _is_ready(self) -> bool:
        """A server without this page answers 404, and that shows as well that it listens."""
        try:
            with closing(http.client.HTTPConnection(HOST, self._port, timeout=5)) as connection:
                connection.request("GET", "/health")
                return connection.getresponse().status not in STILL_LOADING
        except (OSError, http.client.HTTPException):
            return False

    def _note_if_ended(self, wait_seconds: float) -> None:
        said = self._keeper.stdout if self._keeper else None
        if said and not self._failure and select.select([said], [], [], wait_seconds)[0]:
            status = said.read().decode()
            outcome = f"ended with status {status}" if status else "could not be run"
            self._failure = f"The judge's server (judge.serve) {outcome}."

    def _end_of_log(self) -> str:
        with open(self._log_file, "rb") as file:
            file.seek(max(0, self._log_file.stat().st_size - LOG_BYTES))
            return "\n".join(file.read().decode(errors="replace").splitlines()[-LOG_LINES:]) or "(it is empty)"
