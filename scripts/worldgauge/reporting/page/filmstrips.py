"""A few frames of a clip in a row, with their times or phases."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.benchmarks.shards import Shard
from worldgauge.errors import ClipError
from worldgauge.hashing import digest
from worldgauge.media.clip import Clip
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import jpeg
from worldgauge.media.resize import capped
from worldgauge.outputs import replacing
from worldgauge.settings.root import MediaSettings

FRAMES = 8
FRAME_SIDE = 200


@dataclass(frozen=True)
class Strip:
    label: str
    image: str  # relative to the report; empty if it could not be made
    marks: list[tuple[str, str]]  # under each frame: a CSS class and a text


class Filmstrips:
    def __init__(self, folder: Path, limits: MediaSettings) -> None:
        self._folder, self._limits = folder, limits
        self.written: list[Path] = []

    def of(self, target: str, shard: Shard, generator: str, name: str) -> list[Strip]:
        """The generated clip, and under it the ground truth or reference if there is one."""
        clip, case = shard.clips[generator][name], shard.case_of[name]
        truth = shard.clips.get(REFERENCE, {}).get(case)
        if target == "memobench" and truth:
            phases = Case(**shard.cases[case]).phases(truth)
            return [
                self._by_phase(generator, clip, phases.scaled_to(clip.frames)),
                self._by_phase("ground truth", truth, phases),
            ]
        return [self._by_time(generator, clip), *([self._by_time("reference", truth)] if truth else [])]

    def _by_phase(self, label: str, clip: Clip, phases: Phases) -> Strip:
        # Phase time: 0 to 1 is visible, 1 to 2 disappeared, 2 to 3 the reappearance.
        times = [0, 0.45, 0.9, 1.33, 1.67, 2.1, 2.55, 3]
        frames = (
            np.interp(times, range(4), [0, phases.hidden, phases.reappear, phases.last]).round().clip(0, phases.last)
        )
        names = [("visible", "disappeared", "reappear")[min(int(time), 2)] for time in times]
        marks = [(name, f"{name}, frame {frame:.0f}") for name, frame in zip(names, frames, strict=True)]
        return self._strip(label, clip, frames.astype(int).tolist(), marks)

    def _by_time(self, label: str, clip: Clip) -> Strip:
        frames = np.linspace(0, clip.frames - 1, FRAMES).round().astype(int).tolist()
        return self._strip(label, clip, frames, [("", f"{clip.time_of(frame):.1f} s") for frame in frames])

    def _strip(self, label: str, clip: Clip, frames: list[int], marks: list[tuple[str, str]]) -> Strip:
        path = self._folder / "strips" / f"{digest([clip.digest, frames, FRAME_SIDE])[:20]}.jpg"
        if not path.exists():
            try:
                small = {index: capped(frame, FRAME_SIDE) for index, frame in read_frames(clip, self._limits, frames)}
            except ClipError as error:
                return Strip(f"{label}: no frames ({error})", "", [])
            with replacing(path) as scratch:
                scratch.write_bytes(jpeg(np.hstack([small[index] for index in frames]), 80))
        self.written.append(path)
        return Strip(label, f"strips/{path.name}", marks)
