"""A user's command, on GPUs of its own and with a log. It cannot outlive the job that started it."""

import select
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from worldgauge.backbones.gpus import claim_gpus, visible_gpus
from worldgauge.commands import keeper
from worldgauge.errors import UserError

LOG_LINES, LOG_BYTES = 20, 4000
SUCCESS = "ended with status 0"


class RunningCommand:
    """It runs under keeper.py. The `locks` stay held until all its processes are gone, even if this job is killed."""

    def __init__(
        self, words: Sequence[str], environment: Mapping[str, str], log_file: Path, locks: Sequence[IO[str]] = ()
    ) -> None:
        self._log_file, self._outcome = log_file, ""
        log_file.parent.mkdir(parents=True, exist_ok=True)
        with open(log_file, "wb") as file:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", keeper.__file__, *words],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=file,
                env=environment,
                start_new_session=True,
                pass_fds=[lock.fileno() for lock in locks],
            )

    def outcome(self, wait_seconds: float = 0) -> str:
        """How it ended, in words. Empty if it is still running after the wait."""
        said = self._keeper.stdout
        if said and not self._outcome and select.select([said], [], [], wait_seconds)[0]:
            status = said.read().decode()
            self._outcome = f"ended with status {status}" if status else "could not be run"
        return self._outcome

    def close(self) -> None:
        """Returns once it and its workers are gone, so that their GPUs are free."""
        self._keeper.communicate()

    def end_of_log(self) -> str:
        with open(self._log_file, "rb") as file:
            file.seek(max(0, self._log_file.stat().st_size - LOG_BYTES))
            lines = file.read().decode(errors="replace").splitlines()[-LOG_LINES:]
        return f"The end of {self._log_file}:\n" + ("\n".join(lines) or "(it is empty)")


def own_gpus(who: str, booked: int, needed: int | None, setting: str) -> dict[str, str]:
    """The variable that shows a command the GPUs which its job has booked. `setting` is the key that needs them."""
    names = visible_gpus()
    if not booked or not names:
        return {}
    if needed and booked < needed <= len(names):  # Snakemake lowers a job's request to the run's limit without a word
        raise UserError(
            f"{who} needs {needed} GPUs, but this run may use only {booked}. "
            f"Pass `--resources gpu={needed}`, or change {setting}."
        )
    return {"CUDA_VISIBLE_DEVICES": ",".join(claim_gpus(names, booked))}
