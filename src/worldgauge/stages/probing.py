"""Decodes each clip of a shard once, and holds it against its case.

A clip should start as the picture that its generator was given, and should not be a copy of its reference.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.listing import REFERENCE, BaseCase, Listing, Slot
from worldgauge.benchmarks.shards import Shard, slots_by_shard
from worldgauge.errors import ClipError
from worldgauge.media.clip import COPY, Caveat, ProbedClip
from worldgauge.media.images import read_input_image, resized
from worldgauge.media.probe import SKETCHED_FRAMES, probe_and_sketch
from worldgauge.media.thumbnails import ALIKE, HEIGHT, MOST_KEPT, WIDTH, Sketch, is_copy, likeness
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings

IMAGE_SIDE = 256

_Probed = tuple[ProbedClip, Sketch | None]  # a clip that does not decode has no sketch


@dataclass(frozen=True)
class _FirstFrame:
    picture: np.ndarray  # like a frame of a sketch
    aspect: float


def probe_shard(settings: Settings, benchmark: AnyBenchmark, name: str, output: Path, threads: int) -> None:
    listing = benchmark.listing(settings)
    slots = slots_by_shard(settings, listing).get(name, [])
    progress = Progress(f"Checking {benchmark.metric_set.name} shard {name}", len(slots))
    probe_slots(settings, listing, slots, threads, progress).write(output)


def probe_slots(
    settings: Settings, listing: Listing[Any], slots: list[Slot], threads: int, progress: Progress | None = None
) -> Shard[Any]:
    def examine(slot: Slot) -> _Probed:
        probed = _probe_slot(settings, slot)
        if progress:
            progress.advance()
        return probed

    with ThreadPoolExecutor(threads) as pool:
        clips = dict(zip(slots, pool.map(examine, slots), strict=True))
    references = {slot.case: probed for slot, probed in clips.items() if slot.owner == REFERENCE}
    read_image = cache(_read_first_frame)  # all generators share a case's image
    shard = Shard[Any]()
    for slot, (clip, sketch) in clips.items():
        case = listing.cases[slot.case]
        if sketch is not None and slot.owner != REFERENCE:
            image = read_image(case.input_image) if case.input_image else None
            clip = _held_against_case(case, clip, sketch, references.get(slot.case), image)
        shard.cases[slot.case] = case
        shard.clips.setdefault(slot.owner, {})[slot.id] = clip
        shard.case_of[slot.id] = slot.case
    return shard


def _probe_slot(settings: Settings, slot: Slot) -> _Probed:
    if not slot.paths:
        return ProbedClip(status="missing", reason="not found"), None
    if len(slot.paths) > 1:
        reason = f"several files claim this id: {', '.join(slot.paths)}. Keep one, or choose it with `names`"
        return ProbedClip(slot.paths[0], "failed", reason), None
    frames = MOST_KEPT if slot.owner == REFERENCE else SKETCHED_FRAMES  # a copy may show any of a reference's
    return probe_and_sketch(slot.paths[0], settings.media, settings.store(), frames)


def _held_against_case(
    case: BaseCase, clip: ProbedClip, sketch: Sketch, probed_reference: _Probed | None, given: _FirstFrame | None
) -> ProbedClip:
    """A clip that decodes, as failed or with all that its case shows to be suspect."""
    reference, reference_sketch = probed_reference or (None, None)
    if reason := case.why_unusable(clip, reference):
        return replace(clip, status="failed", reason=reason)
    caveats = list(case.caveats(clip, reference))
    if reference and reference_sketch is not None:
        if clip.digest == reference.digest or is_copy(sketch, reference_sketch):
            caveats.append(Caveat(COPY, f"it is a copy of its {case.reference_label}"))
        if case.starts_like_reference:
            given = _FirstFrame(reference_sketch[0], reference.width / reference.height)
    if given and clip.flag != "black":
        correlation = likeness(sketch[0], clip.width / clip.height, given.picture, given.aspect)
        if correlation is not None and correlation < ALIKE:
            relation = "looks like a negative of" if correlation < -ALIKE else "is unlike"
            caveats.append(Caveat("other_start", f"its first frame {relation} the one that generators are given"))
    return clip.noting(*caveats)


def _read_first_frame(path: str) -> _FirstFrame | None:
    try:
        image = read_input_image(path, IMAGE_SIDE)
    except ClipError:  # whatever needs the image says so
        return None
    grey = resized(image, (WIDTH, HEIGHT)) @ (0.299, 0.587, 0.114)
    return _FirstFrame(grey, image.shape[1] / image.shape[0])
