"""Lists the videos that a benchmark wants. No generator's folder is looked at."""

import os
from dataclasses import asdict, fields
from pathlib import Path

from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.generation import VideoToMake
from worldgauge.hashing import digest
from worldgauge.outputs import write_csv, write_text
from worldgauge.settings.root import Settings

ANY_GENERATOR = "any-generator"


def before_any_video(settings: Settings, target: str) -> Settings:
    """With one generator in place of the config's, whose folder does not exist."""
    config = settings.model_dump(exclude_unset=True)
    return validate(config | {"generators": {ANY_GENERATOR: {target: os.path.join(os.devnull, "none")}}, "imports": []})


def inputs_signature(settings: Settings, benchmark: AnyBenchmark) -> str:
    return digest(_inputs(settings, benchmark))[:16]


def write_inputs(settings: Settings, benchmark: AnyBenchmark, table: Path, summary: Path) -> None:
    rows, notes = _inputs(settings, benchmark)
    write_csv(table, rows, [field.name for field in fields(VideoToMake)])
    lines = [f"{benchmark.scheme.name}: {len(rows)} video(s) for each generator, seed and step: {table}"]
    write_text(summary, "\n  ".join([*lines, *notes]) + "\n")


def _inputs(settings: Settings, benchmark: AnyBenchmark) -> tuple[list[dict[str, str]], list[str]]:
    settings = before_any_video(settings, benchmark.target)
    to_make = benchmark.videos_to_make(settings, benchmark.listing(settings))
    rows = [asdict(video) for video in to_make.videos]
    for row in rows:
        # Generators' scripts run from their own folders.
        row |= {name: os.path.abspath(row[name]) for name in ("first_frame", "poses", "intrinsics") if row[name]}
    return rows, to_make.notes
