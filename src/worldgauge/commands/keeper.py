"""Runs a command for as long as a job holds this process's standard input open, and then ends all of it.

A job can be killed without warning, with its whole group and its children. So this process leaves both, and the closing
of the pipe tells it. It writes the command's exit status to its standard output. It imports the standard library alone.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

POLL_SECONDS = 0.1
GRACE_SECONDS = 10
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36


def keep(command: list[str]) -> None:
    asked_to_stop = []
    signal.signal(signal.SIGTERM, lambda *_: asked_to_stop.append(True))
    _prctl(PR_SET_CHILD_SUBREAPER, 1)  # workers that the command leaves behind become this process's children
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            process_group=0,
            preexec_fn=lambda: _prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
        )
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return
    while process.poll() is None and not asked_to_stop and not select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
        pass
    _signal(process.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_SECONDS)
    _signal(process.pid, signal.SIGKILL)
    status = process.wait()
    while children := _children():
        for child in children:
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        time.sleep(POLL_SECONDS)
    with suppress(OSError):
        os.write(sys.stdout.fileno(), str(status).encode())


def _signal(group: int, number: int) -> None:
    with suppress(OSError):
        os.killpg(group, number)


def _children() -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(status.read_text().rpartition(")")[2].split()[1]) == os.getpid():
                children.append(int(status.parent.name))
    return children


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, int(value), 0, 0, 0)


if __name__ == "__main__" and os.fork() == 0:
    os.setsid()
    keep(sys.argv[1:])
