"""Probes the clips of one shard."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.listing import REFERENCE, Slot
from worldgauge.benchmarks.resemblance import FirstFrame, copying, other_start
from worldgauge.benchmarks.shards import Shard
from worldgauge.media.clip import ProbedClip
from worldgauge.media.probe import SKETCHED_FRAMES, probe_and_sketch
from worldgauge.media.thumbnails import MOST_KEPT, Sketch
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings
from worldgauge.stages.sharding import slots_by_shard

Probed = tuple[ProbedClip, Sketch | None]


def probe_shard(settings: Settings, benchmark: AnyBenchmark, name: str, output: Path, threads: int) -> None:
    listing = benchmark.listing(settings)
    slots = slots_by_shard(settings, listing).get(name, [])
    progress = Progress(f"Checking {benchmark.scheme.name} shard {name}", len(slots))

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
        if reason := benchmark.why_unusable(case, clip, reference):
            return replace(clip, status="failed", reason=reason)
        caveats = list(benchmark.caveats(case, clip, reference))
        image = benchmark.input_image(case)
        given = self._first_frame_of_image(image) if image else None
        if reference and reference_sketch is not None:
            caveats += copying(clip, sketch, reference, reference_sketch, benchmark.reference_label)
            if benchmark.starts_like_reference:
                given = FirstFrame.of_clip(reference, reference_sketch)
        if given and clip.flag != "black":
            caveats += other_start(FirstFrame.of_clip(clip, sketch), given)
        return clip.noting(*caveats)
