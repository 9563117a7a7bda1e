"""Paths as rules declare them."""

import os
from contextlib import suppress
from pathlib import Path

from worldgauge.hashing import digest

ALIASES = Path(".snakemake", "aliases")


def declared_folder(folder: Path) -> Path:
    """Snakemake takes {this} for a wildcard and <this> for a path variable, so such folders go through a link."""
    if set("{}<>").isdisjoint(str(folder)):
        return folder
    alias = ALIASES / digest(os.path.abspath(folder))[:16]
    folder.mkdir(parents=True, exist_ok=True)
    ALIASES.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        alias.symlink_to(folder.absolute())
    return alias
