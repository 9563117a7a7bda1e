"""Where a benchmark's public files live, and where the config wants them. `downloading/` does the fetching."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.settings.repository import Repository

WORK_FOLDER = ".download"


@dataclass(frozen=True)
class GitHubFiles:
    """What the config needs of the authors' repository: tables, and the scripts that hold their prompts."""

    repository: Repository
    checksums: Mapping[str, str]  # of its tables, by path
    tables: Mapping[Path, str]  # which of them belongs in each place
    # Asked once the tables are there, since a name alone does not tell a table from a folder.
    place_for_scripts: Callable[[], Path | None]
    with_scripts: Sequence[str] = ()  # tables that belong under the scripts' root too


class HubDataSet(ABC):
    """What the config needs of a Hugging Face data set. The benchmark's tables are fetched before it is asked.

    A *pack* is an archive or a Parquet file. A file in one is named as if the pack were a folder without a suffix.
    """

    name: str
    revision: str | None = None  # None where the user names none
    lacking_is_exact = False  # whether `lacking` names every file that is needed, so that no listing has to

    @abstractmethod
    def work_folder(self) -> Path:
        """For unfinished downloads, on the disk that the files go to."""

    @abstractmethod
    def places(self, names: Sequence[str]) -> dict[Path, str]:
        """Which of the data set's files belongs in each place. The others are not fetched."""

    @abstractmethod
    def may_need(self, pack: str, names: Sequence[str]) -> bool:
        """False only if its name shows that it holds nothing of use."""

    @abstractmethod
    def lacking(self) -> list[str]:
        """What a run would not find."""

    def remarks(self) -> list[str]:
        """What else to tell the user once the files are fetched."""
        return []


@dataclass(frozen=True)
class Downloads:
    """All that the target `data` fetches for one benchmark."""

    github: GitHubFiles | None = None
    hub: Sequence[HubDataSet] = ()
    elsewhere: list[str] = field(default_factory=list)  # what cannot be fetched, and where it lives
    refusal: str = ""  # why nothing may be fetched yet


def read_checksums(path: Path) -> dict[str, str]:
    """Each line has the SHA-256 of a file with LF line ends, and its path in the repository."""
    lines = [line.split(maxsplit=1) for line in path.read_text(encoding="utf-8").splitlines()]
    return {name: checksum for checksum, name in lines}


def best_fitting(fits: Mapping[str, int], place: Path) -> str:
    """The name that fits a place best. A tie is refused, since a wrong file would be scored unnoticed."""
    first, *others = [name for name, fit in fits.items() if fit == max(fits.values())]
    if others:
        raise UserError(f"{first} and {others[0]} could both be {place}. Put the right one there by hand.")
    return first
