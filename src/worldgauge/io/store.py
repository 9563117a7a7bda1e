"""The content-addressed store that outlives Snakemake's outputs."""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import write_text

FORMAT = 1
Kind = Literal["probes", "features", "answers", "pages"]

log = logging.getLogger(__name__)


class Store:
    """One checksummed JSON file per key. Writers need no lock: each entry appears by rename."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, kind: Kind, key: str) -> Path:
        return self.root / kind / key[:2] / f"{key}.json"

    def preview_path(self, name: str) -> Path:
        """Previews are plain files, named by their key."""
        return self.root / "previews" / name[:2] / name

    @property
    def reply_caps_folder(self) -> Path:
        """It has an empty file for each cap on a reply's length under which answers were stored."""
        return self.root / "reply_caps"

    def register(self, results: Path) -> None:
        """Notes that a results folder uses this store, so that pruning from another one spares its features."""
        folder = str(results.resolve())
        write_text(self.root / "users" / digest(folder)[:16], folder)

    def users(self) -> list[Path]:
        return [Path(path.read_text(encoding="utf-8")) for path in self.root.glob("users/[!.]*")]

    def get(self, kind: Kind, key: str) -> Any | None:
        path = self.path(kind, key)
        try:
            entry = json.loads(path.read_bytes())
            if entry["format"] > FORMAT:
                raise UserError(f"{path}: a newer worldgauge wrote this entry. Upgrade, or set another `cache`.")
            if entry["checksum"] == digest(entry["value"]):
                return entry["value"]
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError):
            pass
        log.warning("%s is corrupt; it is set aside as .corrupt and will be made again", path)
        with suppress(FileNotFoundError):  # another job got there first
            os.replace(path, path.with_suffix(".corrupt"))
        return None

    def put(self, kind: Kind, key: str, value: object) -> None:
        entry = {"format": FORMAT, "checksum": digest(value), "value": value}
        write_text(self.path(kind, key), json.dumps(entry, allow_nan=False), durable=kind == "answers")
