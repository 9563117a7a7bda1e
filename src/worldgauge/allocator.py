"""Keeps freed memory for reuse."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3
SETTINGS_MB = {M_MMAP_THRESHOLD: 32, M_TOP_PAD: 64, M_TRIM_THRESHOLD: 256}


def keep_freed_memory() -> None:
    """By default glibc returns each frame-sized array to the kernel, which must then fault in and zero the next."""
    if platform.libc_ver()[0] == "glibc":
        for setting, megabytes in SETTINGS_MB.items():
            ctypes.CDLL(None).mallopt(setting, megabytes * 2**20)
