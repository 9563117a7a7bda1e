"""A benchmark's repository at one commit, and the user's copy of its scripts. They are read, and never run."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.io.text import read_bytes

LIMIT_MB = 1
DATA_DEPTH = 2  # no repository keeps a table more than two folders below its root


@dataclass(frozen=True)
class Passage:
    """A piece of the judge's wording. The checksum fixes each script's lines."""

    script: str
    line: int | None = None  # on which its string starts; None for all of a text file


@dataclass(frozen=True)
class Repository:
    name: str  # on GitHub
    commit: str
    scripts: Mapping[str, str]  # the files that hold the judge's wording: the SHA-256 of each, by its path
    passages: Mapping[str, Passage]  # by our name for each
    own_folder: str = ""  # by which a copy is still known when its only script is missing

    def copy_around(self, data: Path) -> Path | None:
        """The root of the copy that a table or a folder of data lies in, or that the `data` target put beside it."""
        for root in [self.place_for_scripts(data), *_roots_above(data)]:
            has_own_folder = self.own_folder and (root / self.own_folder).is_dir()
            if has_own_folder or any((root / script).is_file() for script in self.scripts):
                return root
        return None

    def place_for_scripts(self, data: Path) -> Path:
        """The root under which the `data` target puts them, if there is no copy yet."""
        if not _names_a_table(data):
            return data
        # The table's folder may be one of the user's own, whose `judge/` or `evaluation/` is not ours to write in.
        return data.parent / f"{self.name.partition('/')[2]}-scripts"

    def read(self, root: Path, script: str) -> str:
        """Its text, once it is known to be that of the commit. Git on Windows may have changed the line ends."""
        path = root / script
        remedy = "the target `data` fetches it. To use worldgauge's own wording instead, set `protocol: builtin`."
        if not path.exists():
            raise UserError(f"{path} is missing, and the paper's protocol needs it; {remedy}")
        content = read_bytes(path, LIMIT_MB).replace(b"\r\n", b"\n")
        if hashlib.sha256(content).hexdigest() != self.scripts[script]:
            raise UserError(
                f"{path} fails its checksum: it is not the file of commit {self.commit[:7]} of {self.name}. "
                f"Restore it with git, or move it away and {remedy}"
            )
        return content.decode()


def _names_a_table(data: Path) -> bool:
    """It need not exist yet."""
    return data.is_file() or (not data.exists() and data.suffix.lower() in (".csv", ".json", ".jsonl"))


def _roots_above(data: Path) -> list[Path]:
    """As the path is written, and where its links lead."""
    folder = data.parent if _names_a_table(data) else data
    written = [Path(os.path.normpath(folder.joinpath(*[".."] * depth))) for depth in range(DATA_DEPTH + 1)]
    linked = folder.resolve()
    return [*written, linked, *linked.parents[:DATA_DEPTH]]
