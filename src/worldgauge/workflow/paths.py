"""How rules spell paths and wildcards.

Snakemake takes {this} for a wildcard and <this> for a path variable, and hands wildcards to cluster jobs on a command
line. So a folder or a generator whose name it would misread goes through a link with a plain name, an alias.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from worldgauge.io.hashing import digest

ALIASES = ".aliases"


def declared_folder(folder: Path) -> Path:
    """How rules spell a folder of the config."""
    if folder == Path():  # Snakemake takes ./x and x for different files
        folder = Path.cwd()
    if set("{}<>").isdisjoint(str(folder)):
        return folder
    alias = Path(".snakemake", ALIASES, digest(os.path.abspath(folder))[:16])
    _link(alias, folder.absolute())
    return alias


def generator_wildcard(benchmark_folder: Path, generator: str) -> str:
    """The value of the {generator} wildcard: its name, or the way to its folder through a link."""
    if plain_name(generator) == generator:
        return generator
    alias = f"{ALIASES}/{plain_name(generator)}"
    _link(benchmark_folder / alias, Path("..", generator))
    return alias


def plain_name(name: str) -> str:
    """The name itself if Snakemake would read it rightly, and else one that stands for it alone."""
    plain = re.sub(r"[^\w.+-]", "_", name)
    return name if plain == name else f"{plain[:40]}-{digest(name)[:8]}"


def real_path(declared: str | Path) -> Path:
    """The path as users know it."""
    path = Path(declared)
    return Path(os.path.realpath(path)) if ALIASES in path.parts else path


def _link(alias: Path, target: Path) -> None:
    alias.parent.mkdir(parents=True, exist_ok=True)
    (alias.parent / target).mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        alias.symlink_to(target)


ANY_GENERATOR = rf"[^/.][^/]*|{re.escape(ALIASES)}/[^/]+"


class Wildcards(Protocol):
    def __getattr__(self, name: str) -> str: ...

    def items(self) -> Iterable[tuple[str, str]]: ...


def any_of(names: Iterable[str]) -> str:
    """Without names, it matches nothing."""
    return "|".join(re.escape(name) for name in names) or "(?!)"
