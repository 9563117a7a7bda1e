"""Makes trivial videos from the ground truth. Scored like generators, they show each metric's floor and ceiling."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np

from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.memobench.benchmark import MEMOBENCH
from worldgauge.benchmarks.shards import Shard
from worldgauge.code_version import rule_version
from worldgauge.hashing import digest
from worldgauge.media.clip import Clip
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import write_video
from worldgauge.media.probe import probe
from worldgauge.media.resize import capped, capped_size
from worldgauge.settings.names import CONTROL_PREFIX
from worldgauge.settings.root import Settings

QUALITY = 10  # near lossless, and still an H.264 file that any judge can read


def make_controls(settings: Settings, shard_file: str, output: Path) -> None:
    source, made = Shard.read([shard_file]), Shard()
    for kind in settings.memobench.controls:
        for name, truth in source.clips[REFERENCE].items():
            clip = _control(settings, kind, name, truth) if truth.ok else replace(truth, status="ok")
            made.clips.setdefault(CONTROL_PREFIX + kind, {})[name] = MEMOBENCH.vet(source.cases[name], clip, truth)
    made.write(output)


def _control(settings: Settings, kind: str, name: str, truth: Clip) -> Clip:
    if kind == "ground_truth":
        return truth
    version = digest([truth.digest, settings.memobench.max_side, rule_version(Path(__file__))])[:8]
    path = settings.layout("memobench").root / "controls" / kind / f"{name}-{version}.mp4"
    if not path.exists():
        for outdated in path.parent.glob("*.mp4"):
            if outdated.stem.rpartition("-")[0] == name:
                outdated.unlink()
        write_video(path, _frames(settings, kind, truth), truth.rate, QUALITY)
    return probe(str(path), settings.media, settings.store())


def _frames(settings: Settings, kind: str, truth: Clip) -> Iterator[np.ndarray]:
    side = settings.memobench.max_side
    shape = (*capped_size(truth.width, truth.height, side)[::-1], 3)
    if kind == "black":
        yield from repeat(np.zeros(shape, np.uint8), truth.frames)
    elif kind == "frozen":
        [(_, first)] = read_frames(truth, settings.media, [0])
        yield from repeat(capped(first, side), truth.frames)
    else:
        with tempfile.TemporaryFile() as spool:  # on disk, so that memory stays flat
            for _, frame in read_frames(truth, settings.media):
                spool.write(capped(frame, side).tobytes())
            size = int(np.prod(shape))
            for index in np.random.default_rng(int(truth.digest[:8], 16)).permutation(truth.frames):
                spool.seek(int(index) * size)
                yield np.frombuffer(spool.read(size), np.uint8).reshape(shape)
