"""What the check of the clips found, and how an evaluation starts from it."""

from dataclasses import dataclass
from typing import Any

from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.errors import some_of
from worldgauge.media.clip import COPY
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.provenance import Provenance
from worldgauge.settings.names import is_control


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
