"""Makes trivial videos from the ground truth. Scored like generators, they show each metric's floor and ceiling."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np

from worldgauge.benchmarks.memobench.benchmark import MemoBench
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.settings import own_settings
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.errors import ClipError
from worldgauge.media.clip import Clip
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import write_video
from worldgauge.media.probe import probe
from worldgauge.media.resize import capped, capped_size
from worldgauge.settings.names import CONTROL_PREFIX
from worldgauge.settings.root import Settings

QUALITY = 10  # near lossless, and still an H.264 file that any judge can read


def make_controls(settings: Settings, shard_file: Path, output: Path, video_folder: Path) -> None:
    source = read_shards([shard_file], Case)
    controls = Shard[Case]()
    video_folder.mkdir(parents=True, exist_ok=True)
    for kind in dict.fromkeys(own_settings(settings).controls):
        clips = controls.clips[CONTROL_PREFIX + kind] = {}
        for name, truth in source.references.items():
            clip = truth
            if truth.ok and kind != "ground_truth":
                clip = _control(settings, kind, truth, video_folder / kind / f"{name}.mp4")
            reason = MemoBench().why_unusable(source.cases[name], clip, truth)
            clips[name] = replace(clip, status="failed", reason=reason) if reason else clip
    controls.write(output)


def _control(settings: Settings, kind: str, truth: Clip, path: Path) -> Clip:
    try:
        write_video(path, _frames(settings, kind, truth), truth.rate, QUALITY, settings.media.timeout_seconds)
    except ClipError as error:
        return Clip(str(path), "failed", str(error))
    return probe(str(path), settings.media, settings.store())


def _frames(settings: Settings, kind: str, truth: Clip) -> Iterator[np.ndarray]:
    side = own_settings(settings).max_side
    width, height = capped_size(truth.width, truth.height, side)
    shape = (height, width, 3)
    if kind == "black":
        yield from repeat(np.zeros(shape, np.uint8), truth.frames)
    elif kind == "frozen":
        [(_, first)] = read_frames(truth, settings.media, [0])
        yield from repeat(capped(first, side), truth.frames)
    else:
        with tempfile.TemporaryFile() as spool:  # on disk, so that memory stays flat
            for _, frame in read_frames(truth, settings.media):
                spool.write(capped(frame, side).tobytes())
            size = height * width * 3
            for index in np.random.default_rng(int(truth.digest[:8], 16)).permutation(truth.frames):
                spool.seek(int(index) * size)
                yield np.frombuffer(spool.read(size), np.uint8).reshape(shape)
