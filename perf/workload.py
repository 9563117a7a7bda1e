"""The MemoBench clips that the vision benchmarks run on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from worldgauge.allocator import keep_freed_memory
from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.memobench.benchmark import MEMOBENCH
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.extraction import extract_shard
from worldgauge.benchmarks.memobench.group_table import write_group
from worldgauge.benchmarks.memobench.groups import extractors
from worldgauge.benchmarks.memobench.task import Task
from worldgauge.benchmarks.shards import Shard
from worldgauge.media.clip import Clip
from worldgauge.media.sources import frame_files
from worldgauge.outputs import read_csv
from worldgauge.settings.root import Settings
from worldgauge.settings.validation import merged, validate
from worldgauge.stages.probe import probe_shard
from worldgauge.stages.weights import fetch_weights

THREADS = cv2.getNumberOfCPUs()


@dataclass
class Workload:
    """One metric group over a config's clips, run in this process with an empty store."""

    base: dict[str, Any]
    folder: Path
    group: str

    @property
    def config(self) -> dict[str, Any]:
        own = {"results": str(self.folder / "results"), "cache": None, "clips_per_shard": 10**6}
        return merged(self.base, own | {"memobench": {"metrics": [self.group]}})

    @cached_property
    def settings(self) -> Settings:
        return validate(self.config)

    @property
    def _shard_files(self) -> list[str]:
        return [str(self.settings.layout("memobench").shard("000"))]

    def check(self) -> None:
        probe_shard(self.settings, MEMOBENCH, "000", THREADS)
        for name in MEMOBENCH.weights(self.settings):
            fetch_weights(self.settings, "memobench", name)

    def tasks(self) -> dict[tuple[str, str], Task]:
        shard = Shard.read(self._shard_files)
        truths = shard.clips.pop(REFERENCE)
        return {
            (generator, name): Task(Case(**shard.cases[name]), clip, truths[name])
            for generator, clips in shard.clips.items()
            for name, clip in clips.items()
            if clip.ok
        }

    def compute(self) -> None:
        """As a job would. It changes the allocator for good, so a plain baseline must run before it."""
        keep_freed_memory()
        output, backbone = self.folder / "000.json", extractors(self.settings)[self.group].backbone
        extract_shard(self.settings, backbone, self._shard_files, output, THREADS)
        write_group(self.settings, self.group, self._shard_files, [str(output)])
        cv2.setNumThreads(THREADS)

    def comparison(self, ours: float, plain: float, baseline: dict[tuple[str, str], dict[str, float]]) -> str:
        layout, largest = self.settings.layout("memobench"), 0.0
        for (generator, name), columns in baseline.items():
            row = next(row for row in read_csv(layout.metrics(generator, self.group)) if row["id"] == name)
            largest = max(largest, *(abs(float(row[column]) - value) for column, value in columns.items()))
        speed = f"{plain / ours:.2f}x faster than the baseline ({ours:.1f} s against {plain:.1f} s)"
        return f"{len(baseline)} videos: {speed}; largest difference {largest:.4f}"


def with_seeded(config: dict[str, Any], name: str, state: object, folder: Path) -> dict[str, Any]:
    """The first clip of each generator, on the CPU, with these weights."""
    import torch

    folder.mkdir(parents=True, exist_ok=True)
    torch.save(state, folder / "seeded.pth")
    backbones = {"preset": "official", "device": "cpu", "weights": {name: str(folder / "seeded.pth")}}
    return merged(config, {"backbones": backbones, "memobench": {"limit": 1}})


def plain_read(clip: Clip, indices: list[int], size: tuple[int, int]) -> list[np.ndarray]:
    """How the baselines read: open the clip afresh, convert and resize only the wanted frames, as RGB."""

    def shrunk(frame: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)

    if Path(clip.path).is_dir():
        files = frame_files(clip.path)
        return [shrunk(cv2.imread(files[index])) for index in indices]
    capture, frames = cv2.VideoCapture(clip.path), {}
    for index in range(max(indices) + 1):
        capture.grab()
        if index in indices:
            frames[index] = shrunk(capture.retrieve()[1])
    return [frames[index] for index in indices]
