"""What a benchmark's tables expect, matched against the generators' folders. No clip has been opened yet."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from worldgauge.io.hashing import digest
from worldgauge.media.clip import Caveat, ProbedClip
from worldgauge.notes import Note
from worldgauge.settings.root import Settings

# Owns the ground-truth and reference clips. No generator can be called this.
REFERENCE = "/reference"


@dataclass(frozen=True)
class BaseCase:
    """One thing that every generator is asked to make. Each benchmark adds what its protocol needs."""

    id: str
    prompt: str = field(default="", kw_only=True)

    reference_label: ClassVar[str] = "reference"  # what messages call the clip that a generated one is compared with
    starts_like_reference: ClassVar[bool] = False  # whether generators are given that clip's first frame

    @property
    def is_generated(self) -> bool:
        """Whether generators, and so controls, make a video for it."""
        return True

    @property
    def generator_prompt(self) -> str:
        """What generators were told, as people are shown it."""
        return self.prompt

    @property
    def input_image(self) -> str:
        """The path of the picture that generators are given, if there is one."""
        return ""

    @property
    def expected_result(self) -> str:
        return ""

    def why_unusable(self, clip: ProbedClip, reference: ProbedClip | None) -> str | None:
        """Why the protocol cannot use a clip that decodes well."""
        return None

    def caveats(self, clip: ProbedClip, reference: ProbedClip | None) -> list[Caveat]:
        """What may distort a usable clip's scores under the protocol."""
        return []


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
    prompts: dict[str, list[str]] = field(default_factory=dict)  # by id, of every case, left out or not
    absent: dict[str, str] = field(default_factory=dict)  # by generator: why its folder is not there
    empty_runs: list[str] = field(default_factory=list)  # seeds and steps that have written no video yet
    unread: dict[str, list[str]] = field(default_factory=dict)  # by generator: clips in formats that are not read
    remarks: dict[str, list[str]] = field(default_factory=dict)  # by generator, for the check
    is_cut_short: bool = False  # by a limit or a sample, so the videos of other cases are not strays
    tables: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    deviations: list[Note] = field(default_factory=list)

    def has_folder(self, generator: str, setting: str, folder: str) -> bool:
        """One that is absent stops any scoring, but not `plan`."""
        if os.path.isdir(folder):
            return True
        if "{seed}" in folder or "{step}" in folder:
            self.absent[generator] = f"{setting}: no folder matches {folder}. A seed or a step is a whole number."
        elif "*" in folder:
            self.absent[generator] = f"{setting}: no folder matches {folder}."
        else:
            self.absent[generator] = f"{setting}: {folder} is not a folder."
        return False

    def compare_with_published(self, what: str, texts: Iterable[object], checksum: str) -> None:
        """For a run with as many cases as the paper: the right number does not make them the right ones."""
        if checksum_of(texts) != checksum:
            self.deviations.append(Note(f"The {what} are not those that the authors published.", "case_count"))

    def generators_without_clips(self) -> list[str]:
        with_clips = {slot.owner for slot in self.slots if slot.paths}
        return [generator for generator in self.folders if generator not in with_clips]

    def misnamed_generators(self) -> list[str]:
        """Those that stop the run, since their folder or their names must be wrong."""
        return [generator for generator in self.generators_without_clips() if generator not in self.empty_runs]


def checksum_of(texts: Iterable[object]) -> str:
    """Of what was read, and not of a file, so that neither the order of rows nor the way it was saved counts."""
    return digest(sorted(map(digest, texts)))[:16]


# MERGED: A seeded subset of a benchmark's cases.
Item = TypeVar("Item")


def sampled(
    settings: Settings,
    cases: Mapping[str, Item],
    categories_of: Callable[[Item], Sequence[str]],
    listing: Listing[Any],
    noun: str = "cases",
) -> dict[str, Item]:
    """In their own order. `categories_of` gives the broadest category first, and as many for every case."""
    if settings.sample is None or settings.sample >= len(cases):
        return dict(cases)
    order = sampling_order({key: categories_of(case) for key, case in cases.items()}, settings.sample_seed)
    chosen = set(order[: settings.sample])
    listing.is_cut_short = True
    text = f"Only a sample of {len(chosen)} of the {len(cases)} {noun} is scored (sample_seed {settings.sample_seed})."
    listing.deviations.append(Note(text))
    return {key: case for key, case in cases.items() if key in chosen}


def sampling_order(categories: Mapping[str, Sequence[str]], seed: int) -> list[str]:
    """Every start of this order is a sample: one case of each category first, then in proportion to their sizes."""
    if not any(categories.values()):
        return sorted(categories, key=lambda key: digest([seed, key]))
    members: dict[str, dict[str, Sequence[str]]] = {}
    for key, (broadest, *finer) in categories.items():
        members.setdefault(broadest, {})[key] = finer
    turns = {}
    for category, own in members.items():
        for position, key in enumerate(sampling_order(own, seed)):
            turns[key] = (Fraction(position, len(own)), digest([seed, category]))
    return sorted(turns, key=turns.__getitem__)
