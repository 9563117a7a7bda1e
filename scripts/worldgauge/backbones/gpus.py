"""Counts this machine's GPUs without torch, and gives each job one of its own."""

import fcntl
import os
import tempfile
from contextlib import suppress
from pathlib import Path

AFFECTS_FEATURES = False


def visible_gpus() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in map(str.strip, listed.split(",")) if name and not name.startswith("-")]
    return [str(index) for index, _ in enumerate(Path("/dev").glob("nvidia[0-9]*"))]


def planned_device(setting: str) -> str:
    """`auto` means CUDA where a GPU is to be seen, so that one which torch cannot use is an error, not a slow run."""
    return "cuda" if setting == "auto" and visible_gpus() else setting


def claim_gpu(names: list[str]) -> int:
    """The index of a GPU that no other job holds. The claim ends with this process.

    Snakemake only counts GPUs; it does not say which is whose. A cluster shows a job just its own.
    """
    folder = Path(tempfile.gettempdir(), f"worldgauge-gpus-{os.getuid()}")
    folder.mkdir(exist_ok=True)
    for index, name in enumerate(names):
        lock = os.open(folder / name.replace("/", "-"), os.O_CREAT | os.O_RDWR, 0o600)
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return index
        os.close(lock)
    return os.getpid() % len(names)  # more jobs than GPUs were allowed, so they share
