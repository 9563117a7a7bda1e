"""Keeps a folder free of files that an earlier run wrote and this one did not, and touches no others."""

from collections.abc import Iterable
from pathlib import Path

from worldgauge.outputs import read_json, write_json


def replace_owned(folder: Path, written: Iterable[Path]) -> list[str]:
    """Returns the names of the files now owned."""
    listing, names = folder / ".written.json", sorted({str(path.relative_to(folder)) for path in written})
    for name in set(read_json(listing) if listing.exists() else []) - set(names):
        (folder / name).unlink(missing_ok=True)
    write_json(listing, names)
    return names
