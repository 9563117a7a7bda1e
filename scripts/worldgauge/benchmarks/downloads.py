"""Where a benchmark's public files live, and where the config wants them."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Placement:
    pattern: str  # of paths in the repository, as for a shell
    destination: Path  # a file, or with `under` a folder
    under: str | None = None  # the start of a path that the destination stands for


@dataclass(frozen=True)
class GitHubFiles:
    repository: str
    commit: str
    placements: list[Placement]


@dataclass(frozen=True)
class HubDataSet:
    name: str
    revision: str | None  # None where its authors name none
    destination: Path
    needed: list[str]  # patterns of files that show it to be unpacked


@dataclass(frozen=True)
class Downloads:
    github: GitHubFiles | None = None
    hub: HubDataSet | None = None
    elsewhere: list[str] = field(default_factory=list)  # what cannot be fetched, and where it lives
    obstacle: str = ""  # why nothing may be fetched yet
