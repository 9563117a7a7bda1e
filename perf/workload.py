"""The MemoBench clips that the vision benchmarks run on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from worldgauge.allocator import keep_freed_memory
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.features import read_features
from worldgauge.benchmarks.memobench.benchmark import MemoBench
from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.evaluate import write_group_table
from worldgauge.benchmarks.memobench.extraction import case_tasks, extract_shard
from worldgauge.benchmarks.memobench.group import Task
from worldgauge.benchmarks.memobench.settings import Selection
from worldgauge.benchmarks.shards import read_shards
from worldgauge.io.outputs import read_csv
from worldgauge.media.clip import ProbedClip
from worldgauge.media.clip_files import frame_files
from worldgauge.settings.root import Settings
from worldgauge.settings.section import merged
from worldgauge.stages.probing import probe_shard
from worldgauge.stages.weight_files import fetch_weights

MEMOBENCH = MemoBench()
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
    def weight_files(self) -> list[Path]:
        return [self.folder / f"{name}.json" for name in MEMOBENCH.weights(self.settings)]

    @property
    def _shard_file(self) -> Path:
        return self.folder / "shard.json"

    def check(self) -> None:
        probe_shard(self.settings, MEMOBENCH, "000", self._shard_file, THREADS)
        for path in self.weight_files:
            fetch_weights(self.settings, "memobench", path.stem, path)

    def tasks(self) -> dict[tuple[str, str], Task]:
        shard, options = read_shards([self._shard_file], MemoCase), Selection(self.settings).options
        return {
            (generator, name): task
            for name in shard.cases
            for generator, task in case_tasks(shard, name, options).items()
        }

    def compute(self) -> None:
        """As the jobs would. It changes the allocator for good, so a plain baseline must run before it."""
        keep_freed_memory()
        features, [backbone] = self.folder / "000.json", Selection(self.settings).backbones_of(self.group)
        extract_shard(self.settings, backbone, [self._shard_file], self.weight_files, features, THREADS)
        shard, entries = read_shards([self._shard_file], MemoCase), read_features([features])
        for generator in shard.generators:
            own, table = shard.of_generator(generator), self.folder / f"{generator}.csv"
            write_group_table(Selection(self.settings), self.group, own, entries, table)
        cv2.setNumThreads(THREADS)

    def comparison(self, ours: float, plain: float, baseline: dict[tuple[str, str], dict[str, float]]) -> str:
        largest = 0.0
        for (generator, name), columns in baseline.items():
            row = next(row for row in read_csv(self.folder / f"{generator}.csv") if row["id"] == name)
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


def plain_read(clip: ProbedClip, indices: list[int], size: tuple[int, int]) -> list[np.ndarray]:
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
