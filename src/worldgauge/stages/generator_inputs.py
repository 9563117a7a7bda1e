"""Writes the table of the videos to generate for a benchmark. No generator's folder is looked at."""

import os
from dataclasses import asdict, fields
from pathlib import Path
from urllib.parse import quote

from worldgauge.benchmarks.abilities import VideosToMake, VideoToMake
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.errors import ClipError
from worldgauge.io.hashing import digest, stat_signature
from worldgauge.io.outputs import replacing, write_csv, write_text
from worldgauge.media.clip_files import LESSER_SUFFIXES, VIDEO_SUFFIXES
from worldgauge.settings.root import Settings

ANY_GENERATOR = "any-generator"
PATH_COLUMNS = ("first_frame", "poses", "intrinsics")


def before_any_video(settings: Settings, target: str) -> Settings:
    """With one generator in place of the config's, whose folder does not exist."""
    config = settings.model_dump(exclude_unset=True)
    return validate(config | {"generators": {ANY_GENERATOR: {target: os.path.join(os.devnull, "none")}}, "imports": []})


def inputs_signature(settings: Settings, benchmark: AnyBenchmark) -> str:
    """Changes when the table or one of its first frames would."""
    to_make = _videos_to_make(settings, benchmark)
    return digest([asdict(to_make), os.getcwd(), stat_signature(video.first_frame for video in to_make.videos)])[:16]


def write_inputs(settings: Settings, benchmark: AnyBenchmark, table: Path, summary: Path, frame_folder: Path) -> None:
    to_make = _videos_to_make(settings, benchmark)
    frame_folder.mkdir(parents=True, exist_ok=True)
    rows, notes = [], list(to_make.notes)
    for video in to_make.videos:
        row = asdict(video)
        # A generator must not be handed the ground truth.
        if video.first_frame.lower().endswith(VIDEO_SUFFIXES + LESSER_SUFFIXES):
            try:
                row["first_frame"] = _saved_first_frame(settings, video, frame_folder)
            except ClipError as error:
                row["first_frame"] = ""
                notes.append(f"{video.id} has no first frame: {video.first_frame}: {error}.")
        # Generators' scripts run from their own folders.
        rows.append(row | {name: os.path.abspath(row[name]) for name in PATH_COLUMNS if row[name]})
    write_csv(table, rows, [field.name for field in fields(VideoToMake)])
    lines = [f"{benchmark.metric_set.name}: {len(rows)} video(s) for each generator, seed and step: {table}"]
    write_text(summary, "\n  ".join([*lines, *notes]) + "\n")


def _videos_to_make(settings: Settings, benchmark: AnyBenchmark) -> VideosToMake:
    settings = before_any_video(settings, benchmark.target)
    return required(benchmark.generator_inputs).videos_to_make(settings, benchmark.listing(settings))


def _saved_first_frame(settings: Settings, video: VideoToMake, folder: Path) -> str:
    from PIL import Image

    from worldgauge.media.decode import read_frames
    from worldgauge.media.probe import probe

    [(_, frame)] = read_frames(probe(video.first_frame, settings.media, settings.store()), settings.media, [0])
    path = folder / f"{quote(video.id, safe='')}.png"
    with replacing(path) as scratch:
        Image.fromarray(frame).save(scratch)
    return str(path)
