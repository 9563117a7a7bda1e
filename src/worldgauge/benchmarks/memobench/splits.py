"""Finds each split by its phase table, since the authors' README and the hub name its folder differently."""

import os
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.io.tables import find_table
from worldgauge.media.clip_files import entries

PHASE_TABLES = {"synthetic": "Synthetic_ExitReenter", "real": "Real_ExitReenter"}
README_FOLDERS = {"synthetic": "Synthetic_processed", "real": "Real_Raw"}  # the metadata tables use these too


def splits_in(mode: str) -> list[str]:
    return [split for split in PHASE_TABLES if mode in ("both", split)]


def candidate_tables(data: Path, split: str) -> list[Path]:
    """A folder and a link to it are one candidate."""
    folders: dict[str, Path] = {}
    for entry in entries(data):
        if entry.is_dir() and os.access(entry.path, os.R_OK):
            folders.setdefault(os.path.realpath(entry.path), Path(entry.path))
    return [table for folder in folders.values() if (table := find_table(folder / PHASE_TABLES[split]))]


def phase_table(data: Path, split: str) -> Path | None:
    """The split's clips lie beside it."""
    tables = candidate_tables(data, split)
    if len(tables) > 1:
        raise UserError(
            f"{' and '.join(map(str, tables))} could each be the phase table of the {split} clips. "
            "Keep one, and move or rename the rest."
        )
    return tables[0] if tables else None
