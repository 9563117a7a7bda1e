"""Says why torch cannot use a GPU, and how to install a build that can."""

import ctypes
import re
import shutil
import subprocess
from contextlib import suppress

from worldgauge.versions.packages import package_versions

AFFECTS_FEATURES = False

# A build runs on every driver of its major version, so one for each is enough.
BUILDS = {12: "cu126", 13: "cu130"}
OR_THE_CPU = "To run on the CPU instead, set backbones.device: cpu."


def why_no_cuda(torch_cuda: str | None) -> str:
    """`torch_cuda` is the version that torch was built for, or None for a build without CUDA."""
    driver = driver_version()
    if driver is None:
        return f"No NVIDIA driver answers on this machine. {OR_THE_CPU}"
    major = int(driver.partition(".")[0])
    if torch_cuda and int(torch_cuda.partition(".")[0]) <= major:
        return f"The driver suits torch, so check CUDA_VISIBLE_DEVICES and `nvidia-smi`. {OR_THE_CPU}"
    built = f"for CUDA {torch_cuda}" if torch_cuda else "without CUDA"
    mismatch = f"The driver supports CUDA {driver}, but torch is built {built}."
    if major < min(BUILDS):
        return f"{mismatch} Update the driver to one for CUDA {min(BUILDS)} or newer. {OR_THE_CPU}"
    versions = package_versions(["torch", "torchvision"])
    pins = " ".join(f"{package}=={version.partition('+')[0]}" for package, version in versions.items())
    build = BUILDS[min(major, max(BUILDS))]
    return (
        f"{mismatch} In the env that runs this job, install the build for this driver:\n"
        f"  pip install uv && uv pip install --reinstall --torch-backend {build} {pins}\n{OR_THE_CPU}"
    )


def driver_version() -> str | None:
    """The newest CUDA version that the driver supports, such as 12.4."""
    with suppress(OSError, AttributeError):
        number = ctypes.c_int()
        if ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(number)) == 0 and number.value:
            return f"{number.value // 1000}.{number.value % 1000 // 10}"
    if shutil.which("nvidia-smi"):
        with suppress(OSError, subprocess.TimeoutExpired):
            shown = subprocess.run(["nvidia-smi"], capture_output=True, text=True, timeout=30).stdout
            stated = re.search(r"CUDA Version: *(\d+\.\d+)", shown)
            return stated[1] if stated else None
    return None
