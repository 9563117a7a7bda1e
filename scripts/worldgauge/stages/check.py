"""Writes the manifests, and one summary of what is missing, broken or unrecognised."""

import logging
from collections.abc import Iterator, Sequence

from worldgauge.benchmarks.contract import REFERENCE, Benchmark, Listing
from worldgauge.benchmarks.manifest import write_manifest
from worldgauge.benchmarks.shards import Shard
from worldgauge.errors import UserError, some_of
from worldgauge.hashing import file_digest
from worldgauge.layout import Layout
from worldgauge.media.clip import Clip
from worldgauge.outputs import read_json, write_json, write_text
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)

MOST_LISTED = 8


def check_clips(settings: Settings, benchmark: Benchmark, shard_files: Sequence[str]) -> None:
    layout, listing = settings.layout(benchmark.scheme.target), benchmark.listing(settings)
    shard = Shard.read(shard_files)
    lines = [f"{benchmark.scheme.name}: {len(listing.cases)} case(s) expected", *(f"  {n}" for n in listing.notes)]
    for generator in listing.folders:
        write_manifest(layout, generator, clips := shard.clips.get(generator, {}))
        lines += _describe(generator, clips, [] if listing.is_cut_short else listing.unrecognised.get(generator, []))
    if references := shard.clips.get(REFERENCE):
        lines += _describe("(reference clips)", references, [])
    report = {
        "summary": "\n".join(lines),
        "stops": list(_reasons_to_stop(listing, shard)),
        "incomplete": sum(not clip.ok for clips in shard.clips.values() for clip in clips.values()),
        "folders": listing.folders,
        "tables": {str(path): file_digest(path) for path in listing.tables},
        "notes": listing.notes,
        "deviations": listing.deviations,
    }
    write_json(layout.check, report)


def admit_clips(layout: Layout, strict: bool) -> None:
    """A rule of its own, because Snakemake would delete the manifests of a check that failed."""
    report = read_json(layout.check)
    stops = report["stops"]
    if strict and report["incomplete"]:
        stops.append(f"`strict` is set, and {report['incomplete']} clip(s) are missing or broken.")
    if stops:
        raise UserError("\n".join(["The clips did not pass the check.", report["summary"], *stops]))
    log.info("%s", report["summary"])
    write_text(layout.admitted, report["summary"] + "\n")


def _describe(owner: str, clips: dict[str, Clip], unrecognised: list[str]) -> list[str]:
    lines = [f"  {owner}: {sum(clip.ok for clip in clips.values())} of {len(clips)} clips are usable"]
    lists = {"missing": [name for name, clip in clips.items() if clip.status == "missing"]}
    lists |= {
        flag: [name for name, clip in clips.items() if clip.ok and clip.flag == flag] for flag in ("frozen", "black")
    }
    lists["unrecognised"] = unrecognised
    lines += [f"    {label}: {some_of(names, MOST_LISTED)}" for label, names in lists.items() if names]
    remarks = [f"broken: {clip.path}: {clip.reason}" for clip in clips.values() if clip.status == "failed"]
    remarks += [f"warning: {clip.path}: {warning}" for clip in clips.values() for warning in clip.warnings]
    if len(remarks) > MOST_LISTED:
        remarks[MOST_LISTED:] = [f"and {len(remarks) - MOST_LISTED} more; see manifest.csv"]
    return lines + [f"    {remark}" for remark in remarks]


def _reasons_to_stop(listing: Listing, shard: Shard) -> Iterator[str]:
    generated = {owner: clips.values() for owner, clips in shard.clips.items() if owner != REFERENCE}
    empty = [owner for owner, clips in generated.items() if all(clip.status == "missing" for clip in clips)]
    for owner in empty:
        yield (
            f"{owner}: nothing in {listing.folders[owner]} has an expected name.\n"
            f"  expected: {some_of(listing.expected_names)}\n"
            f"  found:    {some_of(listing.unrecognised.get(owner, [])) or 'nothing'}"
        )
    if not empty and not any(
        clip.ok for clips in generated.values() or [shard.clips[REFERENCE].values()] for clip in clips
    ):
        yield "No clip is usable, so there is nothing to score."
