"""Whether a model that the user has chosen will fit on the disk and on the device. It needs no torch."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from worldgauge.backbones.gpus import planned_device, visible_gpus

WORKING_SHARE = 0.1  # of the weights: the least that one request needs beside them


def in_gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def disk_problem(size: int, folder: Path) -> str | None:
    """`folder` need not exist yet."""
    existing = next(each for each in [folder, *folder.absolute().parents] if each.exists())
    free = shutil.disk_usage(existing).free
    if size <= free:
        return None
    return (
        f"it is a download of {in_gigabytes(size)}, but {folder} has {in_gigabytes(free)} free. "
        "Make room, or set HF_HOME to a folder on another disk"
    )


def memory_problem(weights_size: int, free: int, device: str) -> str | None:
    needed = weights_size * (1 + WORKING_SHARE)
    if needed <= free:
        return None
    return (
        f"it needs at least {in_gigabytes(needed)} of memory, but {device} has {in_gigabytes(free)} free. "
        "Choose a smaller model, or serve this one on several GPUs (judge.serve)"
    )


def memory_problem_ahead(weights_size: int, device_setting: str) -> str | None:
    """Before a download. Nothing can be said where the jobs' device is not on this machine, as on a login node."""
    device = planned_device(device_setting)
    if device.startswith("cuda"):
        free = _most_free_on_a_gpu()
        return None if free is None else memory_problem(weights_size, free, "this machine's freest GPU")
    problem = memory_problem(weights_size, free_main_memory(), "this machine")
    return problem and f"{problem}. If the jobs run on another machine's GPU, set backbones.device: cuda"


def free_main_memory() -> int:
    """Where the system does not say what is free, all that it has. A container may have less than its host."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with suppress(OSError):
        available = re.findall(r"^MemAvailable: *(\d+) kB", Path("/proc/meminfo").read_text(), re.MULTILINE)
        sizes += [1024 * int(each) for each in available]
    with suppress(OSError, ValueError):  # it holds `max` if there is no limit
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes)


def _most_free_on_a_gpu() -> int | None:
    if not visible_gpus():
        return None
    command = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]
    try:
        listed = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30).stdout
        return 2**20 * max(map(int, listed.split()))
    except (OSError, ValueError, subprocess.SubprocessError):
        return None  # loading the model checks again
