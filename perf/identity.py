"""The identity group against its bare forward passes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from perf.measure import timed
from perf.workload import THREADS, Workload
from worldgauge.allocator import keep_freed_memory
from worldgauge.backbones.dinov2 import Dinov2
from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.memobench.groups.identity import sampled_frames


def run(config: dict[str, Any], folder: Path) -> Iterator[str]:
    load = Workload(config, folder, "identity")
    load.check()
    models = Models(load.settings.backbones, read_weights(load.weight_files), THREADS)
    network = models.get(Dinov2).network
    counts = [len({0, *sampled_frames(task)}) for task in load.tasks().values()]
    batches = [torch.randn(count, 3, 224, 224, device=models.runtime.device) for count in counts]
    keep_freed_memory()  # the bare passes are the floor, so they get every advantage
    with torch.inference_mode():
        network(batches[0])
        bare, _ = timed(lambda: [network(batch).pooler_output.cpu() for batch in batches])
    ours, _ = timed(load.compute)
    yield f"{sum(counts)} frames: {ours / bare:.2f}x the bare forward passes ({ours:.1f} s against {bare:.1f} s)"
