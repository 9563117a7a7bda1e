"""Cases with their probed clips. Rules after the probing read these files, never the user's tables."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from worldgauge.benchmarks.listing import REFERENCE, CaseType
from worldgauge.media.clip import Caveat, ProbedClip
from worldgauge.media.clip_files import natural_key
from worldgauge.outputs import write_json
from worldgauge.records import read_record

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


def _holding(container: Any, case_type: type) -> Any:
    """Fills in a type parameter at run time, which type checkers allow only on `Any`."""
    return container[case_type]


def _in_order(by_id: dict[str, Item]) -> dict[str, Item]:
    """Named clips first, then numbered ones."""
    names = sorted(by_id, key=lambda name: (name[0].isdigit(), natural_key(name), name))
    return {name: by_id[name] for name in names}
