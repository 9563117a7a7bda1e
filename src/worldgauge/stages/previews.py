"""Small videos that any browser plays, made once for each clip and kept in the store."""

import logging
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.shards import read_shards
from worldgauge.benchmarks.views import Preview, ShardPreviews
from worldgauge.errors import ClipError
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.outputs import replacing
from worldgauge.io.records import write_record
from worldgauge.media.clip import ProbedClip
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import write_video
from worldgauge.media.images import capped
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings
from worldgauge.versions.computation import made_with

log = logging.getLogger(__name__)

QUALITY = 26
# Frequent key frames and no B-frames, so that a browser steps and scrubs without delay.
FOR_SEEKING = ("-g", "12", "-bf", "0", "-movflags", "+faststart")


def make_previews(
    settings: Settings, benchmark: AnyBenchmark, shard_files: Sequence[Path], folder: Path, index: Path, threads: int
) -> None:
    shard = read_shards(shard_files, benchmark.case_type)
    shown = [own for owner, own in shard.clips.items() if not benchmark.is_unranked(owner)]
    clips = {clip.digest: clip for own in shown for clip in own.values() if clip.ok}
    images = sorted({case.input_image for case in shard.cases.values()} - {""})
    label = f"Previews for {benchmark.metric_set.name}, shard {index.stem}"
    maker = _Maker(settings, folder, Progress(label, len(clips) + len(images)))
    with ThreadPoolExecutor(threads) as pool:
        videos = dict(zip(clips, pool.map(maker.of_clip, clips.values()), strict=True))
    write_record(index, ShardPreviews(videos, {path: maker.of_image(path) for path in images}))
    log.info("%s: %d made, %d reused", label, len(maker.made), len(clips) + len(images) - len(maker.made))


def preview_of(settings: Settings, clip: ProbedClip) -> tuple[str, int]:
    """Its name in the store, and its number of frames."""
    count = min(clip.frames, settings.report.preview_frames)
    return f"{digest([_version(settings), clip.digest, count])[:24]}.mp4", count


def _version(settings: Settings) -> list[object]:
    return [asdict(made_with(_write_video, _write_image)), settings.report.preview_side]


class _Maker:
    def __init__(self, settings: Settings, folder: Path, progress: Progress) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._settings, self._folder, self._progress = settings, folder, progress
        self._version = _version(settings)
        self.made: list[str] = []

    def of_clip(self, clip: ProbedClip) -> Preview:
        name, count = preview_of(self._settings, clip)
        rate = round(clip.rate * count / clip.frames, 4)
        try:
            return Preview(self._stored(name, partial(_write_video, self._settings, clip, count, rate)), count, rate)
        except ClipError as error:
            return Preview(error=str(error))

    def of_image(self, path: str) -> Preview:
        try:
            name = f"{digest([self._version, file_digest(path)])[:24]}.jpg"
            return Preview(self._stored(name, partial(_write_image, path, self._settings.report.preview_side)))
        except (ClipError, FileNotFoundError, PermissionError) as error:
            return Preview(error=f"the input image cannot be read: {error}")

    def _stored(self, name: str, write: Callable[[Path], None]) -> str:
        """Returns its path from the report's folder."""
        stored = self._settings.store().preview_path(name)
        self._progress.advance()
        if not stored.exists() or not stored.stat().st_size:
            write(stored)
            self.made.append(name)
        shutil.copy2(stored, self._folder / name)
        return f"{self._folder.parent.name}/{self._folder.name}/{name}"


def _write_video(settings: Settings, clip: ProbedClip, count: int, rate: float, path: Path) -> None:
    indices = np.linspace(0, clip.frames - 1, count).round().astype(int).tolist()
    frames = (capped(frame, settings.report.preview_side) for _, frame in read_frames(clip, settings.media, indices))
    clip.require_unchanged()
    write_video(path, frames, rate, QUALITY, settings.media.timeout_seconds, FOR_SEEKING)


def _write_image(source: str, side: int, path: Path) -> None:
    try:
        with Image.open(source) as image:
            small = ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise ClipError(str(error)) from None
    small.thumbnail((side, side))
    with replacing(path) as scratch:
        small.save(scratch, "JPEG", quality=80)
