"""Counts this machine's GPUs without torch, and gives each job its own."""

import fcntl
import os
import random
import tempfile
from itertools import islice
from pathlib import Path

_held: set[Path] = set()  # the locks of this process, which end with it


def visible_gpus() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in map(str.strip, listed.split(",")) if name and not name.startswith("-")]
    return [str(index) for index, _ in enumerate(Path("/dev").glob("nvidia[0-9]*"))]


def planned_device(setting: str) -> str:
    """`auto` means CUDA where a GPU is to be seen, so that one which torch cannot use is an error, not a slow run."""
    return "cuda" if setting == "auto" and visible_gpus() else setting


def claim_gpus(names: list[str], count: int) -> list[str]:
    """So many different GPUs, if possible ones that no other job holds.

    Snakemake only counts GPUs; it does not say which is whose. A cluster shows a job just its own.
    """
    if len(names) <= count:
        return names
    # Slurm may number the GPUs of each allocation from 0, so a name means the same GPU only within one.
    folder = Path(tempfile.gettempdir(), f"worldgauge-gpus-{os.getuid()}", os.environ.get("SLURM_JOB_ID", ""))
    folder.mkdir(parents=True, exist_ok=True)
    locked = (name for name in names if _take_lock(folder / f"{name.replace('/', '-')}.lock"))
    free = list(islice(locked, count))
    # If more jobs were allowed than there are GPUs, they share, and should not all pick the first.
    shared = random.sample([name for name in names if name not in free], count - len(free))
    return sorted(free + shared, key=names.index)


def _take_lock(path: Path) -> bool:
    if path not in _held:
        lock = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            return False
        _held.add(path)
    return True
