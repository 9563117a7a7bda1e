"""The files that probing and the check leave for the later rules, which never read the user's tables or folders.

Cases are split into shards. A shard, and not a clip, is one job, since loading a model for each clip would cost more
than the work. The check then gathers each generator's clips from all shards, and an evaluation starts from those.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from worldgauge.benchmarks.listing import REFERENCE, CaseType, Listing, Slot
from worldgauge.errors import some_of
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import write_json
from worldgauge.io.records import read_record
from worldgauge.media.clip import COPY, Caveat, ProbedClip
from worldgauge.media.clip_files import clip_signature, natural_key
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.provenance import Provenance
from worldgauge.settings.generators import is_control
from worldgauge.settings.root import Settings

MOST_SHARDS = 128
FIRST_SHARD = "000"

Item = TypeVar("Item")


@dataclass
class GeneratorClips(Generic[CaseType]):
    """One generator's clips, over all shards."""

    generator: str
    clips: dict[str, ProbedClip]  # by clip id
    case_of: dict[str, str]  # clip id to case key
    cases: dict[str, CaseType]  # by case key
    references: dict[str, ProbedClip]  # by case key

    def case(self, clip_id: str) -> CaseType:
        return self.cases[self.case_of[clip_id]]

    def reference(self, clip_id: str) -> ProbedClip | None:
        return self.references.get(self.case_of[clip_id])

    def caveats(self, clip_id: str) -> list[Caveat]:
        """A clip's own, and those of the reference that it is scored against."""
        clip, reference = self.clips[clip_id], self.reference(clip_id)
        if not clip.ok or reference is None:
            return clip.caveats
        of_reference = [Caveat(f"reference_{each.kind}", f"its reference: {each.text}") for each in reference.caveats]
        return clip.caveats + of_reference

    @property
    def usable(self) -> dict[str, ProbedClip]:
        return {name: clip for name, clip in self.clips.items() if clip.ok}

    def write(self, path: Path) -> None:
        write_json(path, asdict(self), indent=None)


@dataclass
class Shard(Generic[CaseType]):
    """Some cases, for all generators."""

    cases: dict[str, CaseType] = field(default_factory=dict)
    clips: dict[str, dict[str, ProbedClip]] = field(default_factory=dict)  # by owner, then by clip id
    case_of: dict[str, str] = field(default_factory=dict)  # clip id to case key

    @property
    def references(self) -> dict[str, ProbedClip]:
        return self.clips.get(REFERENCE, {})

    @property
    def generators(self) -> list[str]:
        return [owner for owner in self.clips if owner != REFERENCE]

    def of_generator(self, generator: str) -> GeneratorClips[CaseType]:
        clips = self.clips.get(generator, {})
        case_of = {name: self.case_of[name] for name in clips}
        own_cases = set(case_of.values())
        cases = {key: case for key, case in self.cases.items() if key in own_cases}
        references = {key: clip for key, clip in self.references.items() if key in own_cases}
        return GeneratorClips(generator, clips, case_of, cases, references)

    def write(self, path: Path) -> None:
        write_json(path, asdict(self), indent=None)


@dataclass(frozen=True)
class CheckReport:
    """What the check of one benchmark's clips found."""

    summary: str
    stops: list[str]  # reasons why the run cannot go on
    incomplete: int  # clips that are missing or broken
    folders: dict[str, str]  # by generator
    tables: dict[str, str]  # each table's digest
    notes: list[str]
    deviations: list[Note]


def slots_by_shard(settings: Settings, listing: Listing[Any]) -> dict[str, list[Slot]]:
    """A case's shard follows from its id, and the count is a power of two, so one more case disturbs one shard."""
    if settings.example:  # its cases are rendered during the run, when the jobs are already planned
        return {FIRST_SHARD: listing.slots}
    count = 1
    while count * settings.clips_per_shard < len(listing.cases) and count < MOST_SHARDS:
        count *= 2
    names = {case: f"{int(digest(case)[:8], 16) % count:03d}" for case in listing.cases}
    shards: dict[str, list[Slot]] = {}
    for slot in listing.slots:
        shards.setdefault(names[slot.case], []).append(slot)
    return dict(sorted(shards.items()))


def shard_signature(listing: Listing[Any], slots: list[Slot]) -> str:
    """Changes when one of the shard's cases or files does."""
    cases = [repr(listing.cases[key]) for key in dict.fromkeys(slot.case for slot in slots)]
    clips = [(slot.owner, slot.id, [clip_signature(path) for path in slot.paths]) for slot in slots]
    return digest([cases, clips])[:16]


def read_shards(paths: Iterable[Path], case_type: type[CaseType]) -> Shard[CaseType]:
    """The union of the files, in an order that does not depend on the sharding."""
    union = Shard[CaseType]()
    for path in paths:
        shard = read_record(path, _holding(Shard, case_type))
        union.cases |= shard.cases
        union.case_of |= shard.case_of
        for owner, clips in shard.clips.items():
            union.clips.setdefault(owner, {}).update(clips)
    union.cases = _in_order(union.cases)
    union.clips = {owner: _in_order(clips) for owner, clips in union.clips.items()}
    return union


def read_generator_clips(path: Path, case_type: type[CaseType]) -> GeneratorClips[CaseType]:
    return read_record(path, _holding(GeneratorClips, case_type))


def begin_evaluation(check: CheckReport, own: GeneratorClips[Any]) -> Evaluation:
    """Coverage so far, suspect clips, and how the case list departs from the paper's."""
    evaluation = Evaluation(
        expected=len(own.clips),
        missing=[name for name, clip in own.clips.items() if clip.status == "missing"],
        failed={name: clip.reason for name, clip in own.clips.items() if clip.status == "failed"},
        deviations=[deviation.text for deviation in check.deviations],
        notes=[Note(text) for text in check.notes],
        provenance=Provenance(
            inputs=check.tables, videos={name: clip.digest[:16] for name, clip in own.usable.items()}
        ),
        folder=check.folders.get(own.generator, ""),
    )
    if is_control(own.generator):
        evaluation.deviations.append("This is a control, not a generator.")
    for flag in ("frozen", "black"):
        flagged = [name for name, clip in own.usable.items() if clip.flag == flag]
        if flagged:
            text = f"{len(flagged)} clip(s) are {flag}, and scored as they are: {some_of(flagged)}."
            evaluation.notes.append(Note(text, "suspect_clips"))
    copies = [name for name, clip in own.usable.items() if clip.has_caveat(COPY)]
    if copies:
        text = f"{len(copies)} clip(s) are copies of their ground truth or reference: {some_of(copies)}."
        evaluation.notes.append(Note(text, "not_generated"))
        evaluation.deviations.append("Some of its clips were not generated.")
    evaluation.notes += _caveat_notes(own)
    return evaluation


def _caveat_notes(own: GeneratorClips[Any]) -> list[Note]:
    """One for each kind, so that many clips of one kind do not crowd out another."""
    by_kind: dict[str, dict[str, list[str]]] = {}
    for name in own.usable:
        for caveat in own.caveats(name):
            if caveat.kind != COPY:
                by_kind.setdefault(caveat.kind, {}).setdefault(name, []).append(caveat.text)
    notes = []
    for by_clip in by_kind.values():
        warned = [f"{name} ({'; '.join(texts)})" for name, texts in by_clip.items()]
        notes.append(Note(f"{len(warned)} clip(s) are scored with a warning: {some_of(warned, 3)}.", "suspect_clips"))
    return notes


def _holding(container: Any, case_type: type) -> Any:
    """Fills in a type parameter at run time, which type checkers allow only on `Any`."""
    return container[case_type]


def _in_order(by_id: dict[str, Item]) -> dict[str, Item]:
    """Named clips first, then numbered ones."""
    names = sorted(by_id, key=lambda name: (name[0].isdigit(), natural_key(name), name))
    return {name: by_id[name] for name in names}
