"""Probes the clips of one shard."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.listing import REFERENCE, Slot
from worldgauge.benchmarks.shards import Shard
from worldgauge.media.clip import Clip
from worldgauge.media.probe import probe
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings
from worldgauge.stages.sharding import slots_by_shard


def probe_shard(settings: Settings, benchmark: AnyBenchmark, name: str, output: Path, threads: int) -> None:
    listing = benchmark.listing(settings)
    slots = slots_by_shard(settings, listing).get(name, [])
    progress = Progress(f"Checking {benchmark.scheme.name} shard {name}", len(slots))

    def examine(slot: Slot) -> Clip:
        if len(slot.paths) == 1:
            clip = probe(slot.paths[0], settings.media, settings.store())
        elif slot.paths:
            clip = Clip(slot.paths[0], "failed", f"several files claim this id: {', '.join(slot.paths)}")
        else:
            clip = Clip(status="missing", reason="not found")
        progress.advance()
        return clip

    with ThreadPoolExecutor(threads) as pool:
        clips = dict(zip(slots, pool.map(examine, slots), strict=True))
    references = {slot.case: clip for slot, clip in clips.items() if slot.owner == REFERENCE}
    shard = Shard[Any]()
    for slot, clip in clips.items():
        case = listing.cases[slot.case]
        if clip.ok and slot.owner != REFERENCE:
            reason = benchmark.why_unusable(case, clip, references.get(slot.case))
            if reason:
                clip = replace(clip, status="failed", reason=reason)
            else:
                clip = clip.noting(*benchmark.caveats(case, clip, references.get(slot.case)))
        shard.cases[slot.case] = case
        shard.clips.setdefault(slot.owner, {})[slot.id] = clip
        shard.case_of[slot.id] = slot.case
    shard.write(output)
