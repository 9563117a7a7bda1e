"""Signatures of the user's own files, for rules' params.

Clips and tables are signed instead of being declared as inputs: there are thousands, some are rightly missing, and a
file's time alone does not show that it was replaced.
"""

from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.listing import REFERENCE, Listing, Slot
from worldgauge.benchmarks.shards import FIRST_SHARD, shard_signature, slots_by_shard
from worldgauge.example.files import FRAME_FOLDER, example_files
from worldgauge.io.hashing import digest, files_under, stat_signature
from worldgauge.settings.root import Settings


class ClipSources:
    """One benchmark's tables and clips.

    The example's appear during the run. Snakemake asks for a job's params again just before it starts the job, so for
    the example nothing is remembered here.
    """

    def __init__(self, settings: Settings, benchmark: AnyBenchmark) -> None:
        self._settings, self._benchmark = settings, benchmark

    @property
    def shards(self) -> list[str]:
        return [FIRST_SHARD] if self._settings.example else list(self._slots)

    @cached_property
    def has_generator_without_clips(self) -> bool:
        """An empty seed or step does not count while another has clips, since the check then lets the run go on."""
        if self._settings.example:
            return False
        are_all_empty = 0 < len(self._listing.empty_runs) == len(self._listing.folders)
        return are_all_empty or bool(self._listing.misnamed_generators())

    @property
    def absent_folders(self) -> str:
        """A message that names them."""
        return "" if self._settings.example else "\n".join(self._listing.absent.values())

    @property
    def has_any_file(self) -> bool:
        """In any generator's folder, whatever its name. With controls alone, the ground truth is what counts."""
        if self._settings.example or not self._listing.folders:
            return True
        has_clips = any(slot.paths for slot in self._listing.slots if slot.owner != REFERENCE)
        return has_clips or any(self._listing.unrecognised.values())

    @property
    def awaits_videos(self) -> bool:
        """Whether some generator's folder is still absent or empty."""
        if self._settings.example:
            return False
        lacking = self._listing.generators_without_clips()
        return bool(self._listing.empty_runs) or any(not self._listing.unrecognised.get(name) for name in lacking)

    def shard_signature(self, shard: str) -> str:
        if not self._settings.example:
            return shard_signature(self._listing, self._slots.get(shard, []))
        listing = self._example_listing()
        return shard_signature(listing, listing.slots)

    def listing_signature(self) -> str:
        """Of what the check reports beyond the clips themselves."""
        listing = self._example_listing() if self._settings.example else self._listing
        deviations = [asdict(note) for note in listing.deviations]
        reported = [list(listing.folders.items()), listing.unrecognised, listing.is_cut_short, listing.notes]
        reported += [listing.empty_runs, listing.unread, listing.remarks]
        return digest([reported, deviations, stat_signature(listing.tables)])[:16]

    def _example_listing(self) -> Listing[Any]:
        folder = Path(self._settings.example or "")
        is_rendered = all(path.exists() for path in [*example_files(folder), folder / FRAME_FOLDER])
        return self._benchmark.listing(self._settings) if is_rendered else Listing()

    @cached_property
    def _listing(self) -> Listing[Any]:
        return self._benchmark.listing(self._settings)

    @cached_property
    def _slots(self) -> dict[str, list[Slot]]:
        return slots_by_shard(self._settings, self._listing)


def weight_sources(sources: Iterable[Source]) -> list[str]:
    """Where each comes from. Local files are signed as well."""
    described = []
    for source in sources:
        version = stat_signature(files_under(source.path))[:16] if source.path else source.revision
        described.append(f"{source.origin} {version}".strip())
    return described
