"""What a benchmark's tables expect, matched against the generators' folders. No clip has been opened yet."""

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

Item = TypeVar("Item")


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
    def starting_image(self) -> str:
        """The same, also for a case whose videos come with the benchmark."""
        return self.input_image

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

    owner: str  # a generator, or REFERENCE
    id: str
    case: str  # its key in `Listing.cases`
    paths: tuple[str, ...]


@dataclass
class Listing(Generic[CaseType]):
    """A benchmark fills in what its tables say. `GeneratorFolder` then adds what each generator's folder holds."""

    cases: dict[str, CaseType] = field(default_factory=dict)  # those of this run
    prompts: dict[str, list[str]] = field(default_factory=dict)  # by id, of every case, left out or not
    tables: list[Path] = field(default_factory=list)  # all that were read
    is_cut_short: bool = False  # by a limit or a sample, so the check lists nothing as unrecognised
    expected_names: list[str] = field(default_factory=list)  # shown to a generator that has none of them
    notes: list[str] = field(default_factory=list)
    deviations: list[Note] = field(default_factory=list)  # from the paper's cases

    slots: list[Slot] = field(default_factory=list)
    folders: dict[str, str] = field(default_factory=dict)  # by generator
    unrecognised: dict[str, list[str]] = field(default_factory=dict)  # by generator
    absent: dict[str, str] = field(default_factory=dict)  # by generator: why its folder is not there
    unread: dict[str, list[str]] = field(default_factory=dict)  # by generator: clips in formats that are not read
    remarks: dict[str, list[str]] = field(default_factory=dict)  # by generator, for the check
    empty_runs: list[str] = field(default_factory=list)  # seeds and steps that have written no video yet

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


def sampled(
    settings: Settings,
    cases: Mapping[str, Item],
    categories_of: Callable[[Item], Sequence[str]],
    listing: Listing[Any],
    noun: str = "cases",
) -> dict[str, Item]:
    """The seeded subset of the cases that `sample` asks for, in their own order.

    `categories_of` gives the broadest category first, and as many for every case.
    """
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
