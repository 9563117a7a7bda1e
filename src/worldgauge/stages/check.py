"""The check of a benchmark's clips, once all shards are probed.

It writes each generator's manifest, and one summary of what is missing, broken or unrecognised. A second job then
stops the run if the check calls for it.
"""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.shards import CheckReport, GeneratorClips, Shard, read_shards
from worldgauge.errors import UserError, some_of
from worldgauge.io.hashing import file_digest
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.io.records import read_record, write_record
from worldgauge.judge.protocol import protocol_in_words
from worldgauge.media.clip import COPY, LEFTOVER_FRAMES, ProbedClip
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)

MOST_LISTED = 8
MANIFEST_FIELDS = ("path", "frames", "width", "height", "fps", "status", "reason", "flag")
LENGTH_TOLERANCE = 0.1  # generators round a length, as to 4n + 1 frames


@dataclass(frozen=True)
class ManifestFiles:
    """One generator's clips, from all shards."""

    table: Path  # for people
    clips: Path  # for the later rules


def check_clips(
    settings: Settings,
    benchmark: AnyBenchmark,
    shard_files: Sequence[Path],
    report_file: Path,
    manifests: Mapping[str, ManifestFiles],
) -> None:
    """Writes the report, and the manifest of each generator in `manifests`. It does not fail on bad clips."""
    listing = benchmark.listing(settings)
    shard = read_shards(shard_files, benchmark.case_type)
    gathered = {owner: failing_unfinished(shard.of_generator(owner)) for owner in [*listing.folders, *manifests]}
    for generator, files in manifests.items():
        _write_manifest(gathered[generator], files)
    clips = {generator: gathered[generator].clips for generator in listing.folders}
    lines = [f"{benchmark.metric_set.name}: {len(listing.cases)} case(s) expected"]
    if benchmark.is_judged(settings):
        lines.append(f"  {protocol_in_words(settings, benchmark.target)}")
    lines += [f"  {note}" for note in listing.notes]
    for generator in clips:
        lines += _describe_generator(generator, listing, clips)
    if shard.references:
        lines += describe_clips("(reference clips)", shard.references, [])
    report = CheckReport(
        summary="\n".join(lines),
        stops=_reasons_to_stop(settings, listing, shard),
        incomplete=sum(not clip.ok for own in (shard.clips | clips).values() for clip in own.values()),
        folders=listing.folders,
        tables={str(path): file_digest(path) for path in listing.tables},
        notes=listing.notes,
        deviations=listing.deviations,
    )
    write_record(report_file, report)


def enforce_check(report_file: Path, strict: bool, output: Path) -> None:
    """Stops the run, or prints the summary. It is a job of its own, since Snakemake deletes a failed job's files."""
    report = read_record(report_file, CheckReport)
    stops = list(report.stops)
    if strict and report.incomplete:
        stops.append(f"`strict` is set, and {report.incomplete} clip(s) are missing or broken.")
    if stops:
        raise UserError("\n".join(["The clips did not pass the check.", report.summary, *stops]))
    log.info("%s", report.summary)
    write_text(output, report.summary + "\n")


def write_manifest(benchmark: AnyBenchmark, generator: str, shard_files: Sequence[Path], files: ManifestFiles) -> None:
    """One manifest alone, as for a control, whose videos are made after the check."""
    shard = read_shards(shard_files, benchmark.case_type)
    _write_manifest(failing_unfinished(shard.of_generator(generator)), files)


def failing_unfinished(own: GeneratorClips[Any]) -> GeneratorClips[Any]:
    """Fails each folder with under half the frames that all the longer clips share.

    A video that is still being written does not decode, but a folder of frames does. Only its length gives it away,
    so `own` must be of all shards.
    """
    lengths = {name: clip.frames for name, clip in own.usable.items() if not clip.has_caveat(LEFTOVER_FRAMES)}
    full = max(lengths.values(), default=0)
    longer = [name for name, frames in lengths.items() if frames >= full / 2]
    if len(longer) < max(2, len(lengths) / 2) or any(lengths[name] != full for name in longer):
        return own  # its clips vary in length
    clips = dict(own.clips)
    for name in lengths.keys() - longer:
        if os.path.isdir(clips[name].path) and not _follows_reference(own, name, longer):
            reason = (
                f"unfinished: it has {lengths[name]} frame(s), where the generator's longer clips all have {full}. "
                "If it is whole, save it as a video"
            )
            clips[name] = replace(clips[name], status="failed", reason=reason)
    return replace(own, clips=clips)


def _follows_reference(own: GeneratorClips[Any], name: str, longer: list[str]) -> bool:
    """Whether it is short only because its ground truth is."""
    shares = {}
    for each in (name, *longer):
        reference = own.reference(each)
        if not reference or not reference.ok:
            return False
        shares[each] = own.clips[each].frames / reference.frames
    return all(abs(shares[name] / shares[each] - 1) < LENGTH_TOLERANCE for each in longer)


def _write_manifest(own: GeneratorClips[Any], files: ManifestFiles) -> None:
    rows = []
    for name, clip in own.clips.items():
        known = {field: getattr(clip, field) or None for field in MANIFEST_FIELDS}
        warnings = "; ".join(caveat.text for caveat in own.caveats(name))
        rows.append({"id": name, **known, "warnings": warnings, "sha256": clip.digest})
    write_csv(files.table, rows, ["id", *MANIFEST_FIELDS])
    own.write(files.clips)


def _describe_generator(generator: str, listing: Listing[Any], clips: dict[str, dict[str, ProbedClip]]) -> list[str]:
    if generator in listing.empty_runs:
        return [f"  {generator}: {listing.folders[generator]} holds no video yet, so nothing is scored"]
    unrecognised = [] if listing.is_cut_short else listing.unrecognised.get(generator, [])
    remarks = list(listing.remarks.get(generator, []))
    if generator in listing.unread:
        remarks.append(_unread_formats(listing.unread[generator]))
    if copied := _copied_from_another(generator, clips):
        remarks.append(copied)
    return describe_clips(generator, clips[generator], unrecognised) + [f"    {remark}" for remark in remarks]


def describe_clips(owner: str, clips: dict[str, ProbedClip], unrecognised: list[str]) -> list[str]:
    usable = {name: clip for name, clip in clips.items() if clip.ok}
    lists = {
        "missing": [name for name, clip in clips.items() if clip.status == "missing"],
        "frozen": [name for name, clip in usable.items() if clip.flag == "frozen"],
        "black": [name for name, clip in usable.items() if clip.flag == "black"],
        "copies of the ground truth or reference": [name for name, clip in usable.items() if clip.has_caveat(COPY)],
        "unrecognised": unrecognised,
    }
    remarks = [f"broken: {clip.path}: {clip.reason}" for clip in clips.values() if clip.status == "failed"]
    for clip in clips.values():
        remarks += [f"warning: {clip.path}: {caveat.text}" for caveat in clip.caveats if caveat.kind != COPY]
    if len(remarks) > MOST_LISTED:
        remarks[MOST_LISTED:] = [f"and {len(remarks) - MOST_LISTED} more; see manifest.csv"]
    lines = [f"  {owner}: {len(usable)} of {len(clips)} clips are usable"]
    lines += [f"    {label}: {some_of(names, MOST_LISTED)}" for label, names in lists.items() if names]
    return lines + [f"    {remark}" for remark in remarks]


def _copied_from_another(generator: str, clips: dict[str, dict[str, ProbedClip]]) -> str | None:
    """Names the first earlier generator that has some of the same files, as a seed that was copied would."""
    digests = {name: clip.digest for name, clip in clips[generator].items() if clip.ok}
    for other in takewhile(lambda owner: owner != generator, clips):
        same = [name for name, clip in clips[other].items() if clip.ok and clip.digest == digests.get(name)]
        # One folder may rightly be scored twice, as for the levels of a prompt.
        if copied := [name for name in same if clips[other][name].path != clips[generator][name].path]:
            return f"the same bytes as in {other}: {some_of(copied, MOST_LISTED)}"
    return None


def _reasons_to_stop(settings: Settings, listing: Listing[Any], shard: Shard[Any]) -> list[str]:
    reasons = [_why_no_clips(generator, listing) for generator in listing.misnamed_generators()]
    # With controls alone, the reference clips are all that there is.
    owners = shard.generators or list(shard.clips)
    if not reasons and not any(clip.ok for owner in owners for clip in shard.clips[owner].values()):
        reasons.append("No clip is usable, so there is nothing to score.")
        if any(own.generate for own in settings.generators.values()):
            reasons.append("The target `generate`, like any that scores, asks your command for the missing videos.")
    return reasons


def _why_no_clips(generator: str, listing: Listing[Any]) -> str:
    if generator in listing.absent:
        return listing.absent[generator]
    if generator in listing.unread:
        return f"{generator}: {_unread_formats(listing.unread[generator])}"
    return (
        f"{generator}: nothing in {listing.folders[generator]} has an expected name.\n"
        f"  expected: {some_of(listing.expected_names)}\n"
        f"  found:    {some_of(listing.unrecognised.get(generator, [])) or 'nothing'}\n"
        "  If the path is one folder too deep or too high, correct it. For other names, give the generator `names`."
    )


def _unread_formats(files: list[str]) -> str:
    formats = ", ".join(sorted({Path(file).suffix.lower() for file in files}))
    return f"the format {formats} is not read: {some_of(files, 3)}. Save each clip as an mp4 or a folder of PNG frames."
