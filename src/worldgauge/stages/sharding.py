"""Shards, not clips, are jobs: loading a model per clip would cost more than the work."""

from typing import Any

from worldgauge.benchmarks.listing import Listing, Slot
from worldgauge.hashing import digest
from worldgauge.media.clip_files import clip_signature
from worldgauge.settings.root import Settings

MOST_SHARDS = 128
FIRST_SHARD = "000"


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
