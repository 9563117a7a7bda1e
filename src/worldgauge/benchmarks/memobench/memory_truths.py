"""Gives a Scorer the ground truths from which a run would make the memory score's controls.

A Scorer sees one case at a time. Trying the judge on that case's truth alone would cost a whole trial for each case,
and could pass a judge that a run fails.
"""

from dataclasses import dataclass
from pathlib import Path

from worldgauge.benchmarks.abilities import ClipJob
from worldgauge.benchmarks.features import read_features
from worldgauge.benchmarks.listing import REFERENCE
from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.extraction import extract_with
from worldgauge.benchmarks.memobench.groups.judged_memory import NAME, SUBJECT
from worldgauge.benchmarks.memobench.listing import list_clips
from worldgauge.benchmarks.memobench.memory_trial import ROUNDS, by_lot
from worldgauge.benchmarks.memobench.settings import own_settings
from worldgauge.benchmarks.shards import Shard, read_generator_clips
from worldgauge.io.outputs import write_text
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.generators import TRUTH_CONTROL
from worldgauge.settings.root import Settings

KEY = "the truths of the memory controls"


@dataclass(frozen=True)
class _Measured:
    case: MemoCase
    truth: ProbedClip
    features: str  # the text of its file


def add_trial_truths(settings: Settings, job: ClipJob) -> list[Path]:
    """Adds them to the job's file of clips, and returns the files of their features."""
    drawn = job.recent.get(KEY) or _drawn(settings, job)
    job.recent.put(KEY, drawn, sum(len(each.features) for each in drawn))
    own, files = read_generator_clips(job.clips, MemoCase), []
    for number, each in enumerate(drawn):
        own.cases.setdefault(each.case.id, each.case)
        own.references.setdefault(each.case.id, each.truth)
        files.append(job.folder / f"truth-{number}.json")
        write_text(files[-1], each.features)
    own.write(job.clips)
    return files


def _drawn(settings: Settings, job: ClipJob) -> list[_Measured]:
    from worldgauge.media.probe import probe  # the jobs that only evaluate have no ffmpeg

    listing = list_clips(settings)
    paths = {slot.case: slot.paths for slot in listing.slots if slot.owner == REFERENCE and len(slot.paths) == 1}
    narrowed = settings.model_copy(update={"memobench": own_settings(settings).model_copy(update={"metrics": [NAME]})})
    shard, features = job.folder / "truth-shard.json", job.folder / "truth.json"
    drawn: list[_Measured] = []
    for name in by_lot(paths):
        case, truth = listing.cases[name], probe(paths[name][0], settings.media, settings.store())
        if case.why_unusable(truth, truth):
            continue
        Shard({name: case}, {REFERENCE: {name: truth}, TRUTH_CONTROL: {name: truth}}, {name: name}).write(shard)
        extract_with(narrowed, SUBJECT.backbone, [shard], job.models, job.recent, features)
        if read_features([features])[SUBJECT.feature][TRUTH_CONTROL][name].values:
            drawn.append(_Measured(case, truth, features.read_text(encoding="utf-8")))
        if len(drawn) == ROUNDS:
            break
    return drawn
