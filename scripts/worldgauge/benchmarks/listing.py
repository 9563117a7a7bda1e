"""What a benchmark's tables expect, matched against the generators' folders. No clip has been opened yet."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from worldgauge.notes import Note

# Owns the ground-truth and reference clips. No generator can be called this.
REFERENCE = "/reference"


@dataclass(frozen=True)
class BaseCase:
    """One thing that every generator is asked to make. Each benchmark adds what its protocol needs."""

    id: str
    prompt: str = field(default="", kw_only=True)


CaseType = TypeVar("CaseType", bound=BaseCase)


@dataclass(frozen=True)
class Slot:
    """A clip that should exist. `paths` holds the best matches: none means missing, several mean ambiguous."""

    owner: str
    id: str
    case: str
    paths: tuple[str, ...]


@dataclass
class Listing(Generic[CaseType]):
    cases: dict[str, CaseType] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)
    folders: dict[str, str] = field(default_factory=dict)  # by generator
    unrecognised: dict[str, list[str]] = field(default_factory=dict)  # by generator
    expected_names: list[str] = field(default_factory=list)
    is_cut_short: bool = False  # by a limit, so the videos of the cases beyond it are not strays
    tables: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    deviations: list[Note] = field(default_factory=list)

    def generators_without_clips(self) -> list[str]:
        with_clips = {slot.owner for slot in self.slots if slot.paths}
        return [generator for generator in self.folders if generator not in with_clips]
