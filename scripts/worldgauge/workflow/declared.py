"""Paths as rules declare them."""

import os
from contextlib import suppress
from pathlib import Path

from worldgauge.hashing import digest

ALIASES = Path(".snakemake", "aliases")


def declared_folder(folder: Path) -> Path:
    """Snakemake takes braces for wildcards and has no escape, so such a folder is declared through a link."""
    if not {"{", "}"} & set(str(folder)):
        return folder
    alias = ALIASES / digest(os.path.abspath(folder))[:16]
    folder.mkdir(parents=True, exist_ok=True)
    ALIASES.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        alias.symlink_to(folder.absolute())
    return alias
