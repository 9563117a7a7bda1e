"""What the check of the clips found, and how an evaluation starts from it."""

from dataclasses import dataclass
from typing import Any

from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.errors import some_of
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.provenance import Provenance


@dataclass(frozen=True)
class CheckReport:
    summary: str
    stops: list[str]  # reasons why the run cannot go on
    incomplete: int  # clips that are missing or broken
    folders: dict[str, str]  # by generator
    tables: dict[str, str]  # each table's digest
    notes: list[str]
    deviations: list[Note]


def begin_evaluation(check: CheckReport, own: GeneratorClips[Any]) -> Evaluation:
    """Coverage so far, suspect clips, and how the case list departs from the paper's."""
    evaluation = Evaluation(
        expected=len(own.clips),
        missing=[name for name, clip in own.clips.items() if clip.status == "missing"],
        failed={name: clip.reason for name, clip in own.clips.items() if clip.status == "failed"},
        deviations=[deviation.text for deviation in check.deviations],
        notes=[Note(text) for text in check.notes],
        provenance=Provenance(inputs=check.tables),
        folder=check.folders.get(own.generator, ""),
    )
    for flag in ("frozen", "black"):
        flagged = [name for name, clip in own.usable.items() if clip.flag == flag]
        if flagged:
            text = f"{len(flagged)} clip(s) are {flag}, and scored as they are: {some_of(flagged)}."
            evaluation.notes.append(Note(text, "suspect_clips"))
    warned = [f"{name} ({'; '.join(clip.warnings)})" for name, clip in own.usable.items() if clip.warnings]
    if warned:
        text = f"{len(warned)} frame folder(s) are scored despite a warning: {some_of(warned, 3)}."
        evaluation.notes.append(Note(text, "suspect_clips"))
    return evaluation
