"""Gathers one generator's clips from all shards: as manifest.csv for people, and as a file for the later rules."""

from collections.abc import Sequence
from pathlib import Path

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.shards import read_shards
from worldgauge.benchmarks.unfinished import failing_unfinished
from worldgauge.outputs import write_csv

FIELDS = ("path", "frames", "width", "height", "fps", "status", "reason", "flag")


def write_manifest(
    benchmark: AnyBenchmark, generator: str, shard_files: Sequence[Path], manifest: Path, clips_file: Path
) -> None:
    own = failing_unfinished(read_shards(shard_files, benchmark.case_type).of_generator(generator))
    rows = []
    for name, clip in own.clips.items():
        known = {field: getattr(clip, field) or None for field in FIELDS}
        warnings = "; ".join(caveat.text for caveat in own.caveats(name))
        rows.append({"id": name, **known, "warnings": warnings, "sha256": clip.digest})
    write_csv(manifest, rows, ["id", *FIELDS])
    own.write(clips_file)
