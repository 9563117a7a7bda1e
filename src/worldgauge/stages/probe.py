"""Probes the clips of one shard."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.listing import REFERENCE, Slot
from worldgauge.benchmarks.shards import Shard, slots_by_shard
from worldgauge.errors import ClipError
from worldgauge.media.clip import COPY, Caveat, ProbedClip
from worldgauge.media.images import read_input_image, resized
from worldgauge.media.probe import SKETCHED_FRAMES, probe_and_sketch
from worldgauge.media.thumbnails import ALIKE, HEIGHT, MOST_KEPT, WIDTH, Sketch, is_copy, likeness
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings

# MERGED: A clip should start as the picture that its generator was given, and should not be the answer itself.
IMAGE_SIDE = 256


@dataclass(frozen=True)
class FirstFrame:
    picture: np.ndarray  # like a frame of a sketch
    aspect: float

    @classmethod
    def of_clip(cls, clip: ProbedClip, sketch: Sketch) -> "FirstFrame":
        return cls(sketch[0], clip.width / clip.height)

    @classmethod
    def of_image(cls, path: str) -> "FirstFrame | None":
        try:
            image = read_input_image(path, IMAGE_SIDE)
        except ClipError:  # whatever needs the image says so
            return None
        return cls(resized(image, (WIDTH, HEIGHT)) @ (0.299, 0.587, 0.114), image.shape[1] / image.shape[0])


def other_start(own: FirstFrame, given: FirstFrame) -> Iterator[Caveat]:
    correlation = likeness(own.picture, own.aspect, given.picture, given.aspect)
    if correlation is not None and correlation < ALIKE:
        relation = "looks like a negative of" if correlation < -ALIKE else "is unlike"
        yield Caveat("other_start", f"its first frame {relation} the one that generators are given")


def copying(
    clip: ProbedClip, sketch: Sketch, reference: ProbedClip, reference_sketch: Sketch, label: str
) -> Iterator[Caveat]:
    if clip.digest == reference.digest or is_copy(sketch, reference_sketch):
        yield Caveat(COPY, f"it is a copy of its {label}")


Probed = tuple[ProbedClip, Sketch | None]


def probe_shard(settings: Settings, benchmark: AnyBenchmark, name: str, output: Path, threads: int) -> None:
    listing = benchmark.listing(settings)
    slots = slots_by_shard(settings, listing).get(name, [])
    progress = Progress(f"Checking {benchmark.metric_set.name} shard {name}", len(slots))

    def examine(slot: Slot) -> Probed:
        probed = _probe_slot(settings, slot)
        progress.advance()
        return probed

    with ThreadPoolExecutor(threads) as pool:
        clips = dict(zip(slots, pool.map(examine, slots), strict=True))
    references = {slot.case: probed for slot, probed in clips.items() if slot.owner == REFERENCE}
    review = _Review(benchmark)
    shard = Shard[Any]()
    for slot, (clip, sketch) in clips.items():
        case = listing.cases[slot.case]
        if sketch is not None and slot.owner != REFERENCE:
            clip = review.against_case(case, clip, sketch, references.get(slot.case))
        shard.cases[slot.case] = case
        shard.clips.setdefault(slot.owner, {})[slot.id] = clip
        shard.case_of[slot.id] = slot.case
    shard.write(output)


def _probe_slot(settings: Settings, slot: Slot) -> Probed:
    if not slot.paths:
        return ProbedClip(status="missing", reason="not found"), None
    if len(slot.paths) > 1:
        reason = f"several files claim this id: {', '.join(slot.paths)}. Keep one, or choose it with `names`"
        return ProbedClip(slot.paths[0], "failed", reason), None
    frames = MOST_KEPT if slot.owner == REFERENCE else SKETCHED_FRAMES  # a copy may show any of a reference's
    return probe_and_sketch(slot.paths[0], settings.media, settings.store(), frames)


class _Review:
    def __init__(self, benchmark: AnyBenchmark) -> None:
        self._benchmark = benchmark
        self._first_frame_of_image = cache(FirstFrame.of_image)  # all generators share it

    def against_case(self, case: Any, clip: ProbedClip, sketch: Sketch, probed_reference: Probed | None) -> ProbedClip:
        """A clip that decodes, as failed or with all that its case shows to be suspect."""
        benchmark = self._benchmark
        reference, reference_sketch = probed_reference or (None, None)
        if reason := case.why_unusable(clip, reference):
            return replace(clip, status="failed", reason=reason)
        caveats = list(case.caveats(clip, reference))
        image = case.input_image
        given = self._first_frame_of_image(image) if image else None
        if reference and reference_sketch is not None:
            caveats += copying(clip, sketch, reference, reference_sketch, benchmark.case_type.reference_label)
            if benchmark.case_type.starts_like_reference:
                given = FirstFrame.of_clip(reference, reference_sketch)
        if given and clip.flag != "black":
            caveats += other_start(FirstFrame.of_clip(clip, sketch), given)
        return clip.noting(*caveats)
