"""Keeps a folder free of what an earlier config wrote there and this one does not, and touches nothing else."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from worldgauge.outputs import read_json, write_json


def replace_owned(folder: Path, current: Iterable[Path]) -> None:
    listing = folder / ".written.json"
    earlier = read_json(listing) if listing.exists() else []
    names = sorted(str(path.relative_to(folder)) for path in current)
    if names == earlier:
        return
    for name in set(earlier) - set(names):
        if (folder / name).is_dir():
            shutil.rmtree(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)
    write_json(listing, names)
