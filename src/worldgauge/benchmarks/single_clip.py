"""One video to score, outside any benchmark's tables."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class SingleClip:
    video: Path
    truth: Path | None = None
    exit: int | None = None
    reenter: int | None = None
    subject: str = ""
    prompt: str = ""
    expected: str = ""
    metrics: list[str] = field(default_factory=list)

    @property
    def suffix(self) -> str:
        return "" if self.video.is_dir() else self.video.suffix


@dataclass(frozen=True)
class SingleCase:
    """A benchmark's layout with that video as its only case."""

    section: dict[str, Any]  # of the config
    folder: Path  # the generator's
    notes: list[str] = field(default_factory=list)


def link(path: Path, original: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(original.absolute())
