"""A shard file: some cases with their probed clips. Later rules read these, never the user's tables."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from worldgauge.errors import some_of
from worldgauge.layout import Layout
from worldgauge.media.clip import Clip
from worldgauge.media.sources import natural_key
from worldgauge.outputs import read_json, write_json
from worldgauge.scoring.evaluation import Evaluation


@dataclass
class Shard:
    cases: dict[str, dict[str, Any]] = field(default_factory=dict)
    clips: dict[str, dict[str, Clip]] = field(default_factory=dict)  # by owner, then by id
    case_of: dict[str, str] = field(default_factory=dict)  # clip id to case id
    names: list[str] = field(default_factory=list)  # of the files that were read

    def write(self, path: Path) -> None:
        write_json(path, asdict(self), indent=None)

    @classmethod
    def read(cls, paths: Iterable[str | Path]) -> "Shard":
        """The union of the files, in an order that does not depend on the sharding."""
        union = cls()
        for path in paths:
            saved = read_json(Path(path))
            union.names.append(Path(path).stem)
            union.cases |= saved["cases"]
            union.case_of |= saved["case_of"]
            for owner, clips in saved["clips"].items():
                union.clips.setdefault(owner, {}).update({name: Clip(**clip) for name, clip in clips.items()})
        union.cases = _in_order(union.cases)
        union.clips = {owner: _in_order(clips) for owner, clips in union.clips.items()}
        return union


def begin_evaluation(layout: Layout, shard: Shard, generator: str) -> Evaluation:
    """Starts from what the check found: coverage so far, flags, and how the case list departs from the paper's."""
    check, clips = read_json(layout.check), shard.clips.get(generator, {})
    evaluation = Evaluation(
        expected=len(clips),
        missing=[name for name, clip in clips.items() if clip.status == "missing"],
        failed={name: clip.reason for name, clip in clips.items() if clip.status == "failed"},
        deviations=check["deviations"],
        notes=check["notes"],
        provenance={"inputs": check["tables"]},
        folder=check["folders"].get(generator, ""),
    )
    for flag in ("frozen", "black"):
        if flagged := [name for name, clip in clips.items() if clip.ok and clip.flag == flag]:
            evaluation.notes.append(f"{len(flagged)} clip(s) are {flag}, and scored as they are: {some_of(flagged)}.")
    if warned := [f"{name} ({'; '.join(clip.warnings)})" for name, clip in clips.items() if clip.ok and clip.warnings]:
        evaluation.notes.append(f"{len(warned)} frame folder(s) are scored despite a warning: {some_of(warned, 3)}.")
    return evaluation


def _in_order(by_id: dict[str, Any]) -> dict[str, Any]:
    return {name: by_id[name] for name in sorted(by_id, key=lambda name: (name[0].isdigit(), natural_key(name), name))}
