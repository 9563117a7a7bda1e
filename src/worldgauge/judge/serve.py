"""The user's own server, started on a free loopback port when the first request needs it."""

import http.client
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from worldgauge.commands.running import RunningCommand, own_gpus
from worldgauge.errors import UserError
from worldgauge.settings import serve_command
from worldgauge.settings.commands import arguments
from worldgauge.settings.judge import JudgeSettings

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
POLL_SECONDS = 0.2
STILL_LOADING = (502, 503, 504)


class ServerFailed(UserError):
    """No item is to blame."""


@contextmanager
def server_for(judge: JudgeSettings, gpus: int, log_file: Path) -> Iterator["JudgeServer | None"]:
    """None unless the judge has `serve`. A server that a request has started ends with the block."""
    with closing(JudgeServer(judge, gpus, log_file)) as server:
        yield server if judge.serve else None


class JudgeServer:
    """It ends when this job ends, however that comes about."""

    def __init__(self, judge: JudgeSettings, gpus: int, log_file: Path) -> None:
        self._judge, self._gpus, self._log_file = judge, gpus, log_file
        self._lock = threading.Lock()
        self._command: RunningCommand | None = None
        self._port, self._failure = 0, ""

    def url(self, stopped: threading.Event) -> str:
        """Waits until it is ready, or until `stopped` is set."""
        with self._lock:
            if self._command is None:
                self._start()
                self._wait_until_ready(stopped)
        self.require_running()
        return f"http://{HOST}:{self._port}/v1"

    def require_running(self, wait_seconds: float = 0) -> None:
        """Raises if it has failed, or ends within `wait_seconds`."""
        with self._lock:
            self._note_if_ended(wait_seconds)
        if self._command and self._failure:
            raise ServerFailed(f"{self._failure} {self._command.end_of_log()}")

    def close(self) -> None:
        """Returns once it and its workers are gone, so that their GPUs are free."""
        if self._command:
            self._command.close()

    def _start(self) -> None:
        environment = os.environ | self._own_gpus()
        with socket.create_server((HOST, 0)) as free:
            self._port = free.getsockname()[1]
        log.info("Starting the judge's server; its log is %s", self._log_file)
        words = arguments(self._judge.serve or "", {"port": self._port})
        self._command = RunningCommand(words, environment, self._log_file)

    def _own_gpus(self) -> dict[str, str]:
        judge = self._judge
        needed = judge.serve_gpus if judge.serve_gpus is not None else serve_command.gpus_in(judge.serve or "")
        try:
            return own_gpus("The judge's server", self._gpus, needed, "judge.serve_gpus")
        except UserError as error:
            raise ServerFailed(str(error)) from None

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
        if self._command and not self._failure and (outcome := self._command.outcome(wait_seconds)):
            self._failure = f"The judge's server (judge.serve) {outcome}."
