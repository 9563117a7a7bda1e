"""Digests of values and files."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


def digest(value: object) -> str:
    """Stored judge answers are named by this encoding, so it must never change."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def frame_digest(frame: "np.ndarray") -> str:
    return hashlib.sha256(str(frame.shape).encode() + frame.tobytes()).hexdigest()


def stat_signature(paths: Iterable[str | Path]) -> str:
    """Changes whenever one of the files does, without reading them."""
    seen: list[object] = []
    for path in paths:
        try:
            stat = os.stat(path)
            # ctime exposes a same-sized copy that preserved its mtime.
            seen.append((os.fspath(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
        except OSError:
            seen.append((os.fspath(path), None))
    return digest(seen)


def files_under(path: str | Path) -> list[Path]:
    """The file itself, or every visible file in the folder, in a fixed order."""
    if not os.path.isdir(path):
        return [Path(path)]
    found: list[Path] = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        found += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
    return found
