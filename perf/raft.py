"""The motion group against torchvision's RAFT called on one pair at a time."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torchvision.models.optical_flow import raft_large

from perf.measure import timed
from perf.workload import Workload, plain_read, with_seeded
from worldgauge.backbones.preprocess import unit_range
from worldgauge.benchmarks.memobench.group import Task
from worldgauge.media.images import capped_size

GENERATORS = 2  # nothing is shared between them, and a pair takes seconds on a CPU


def run(config: dict[str, Any], folder: Path) -> Iterator[str]:
    torch.manual_seed(0)
    network = raft_large(weights=None).eval()
    config = config | {"generators": dict(list(config["generators"].items())[:GENERATORS])}
    load = Workload(with_seeded(config, "raft", network.state_dict(), folder), folder, "motion")
    load.check()
    _warp_error(network, *torch.rand(2, 1, 3, 360, 640))  # torch's first pass is slow, whoever makes it
    plain, baseline = timed(lambda: {key: _score(network, task) for key, task in load.tasks().items()})
    ours, _ = timed(load.compute)
    yield load.comparison(ours, plain, baseline)


def _score(network: Any, task: Task) -> dict[str, float]:
    size, scores = capped_size(task.clip.width, task.clip.height, 640), []
    for first, last in map(task.phases.span, "OR"):
        if last - first >= 2:
            images = [unit_range(frame)[None] for frame in plain_read(task.clip, list(range(first, last + 1, 4)), size)]
            errors = [_warp_error(network, *pair) for pair in pairwise(images)]
            scores.append(np.exp(-np.mean(errors) / 0.15) if len(images) >= 3 else 0)
    return {"TemporalScore": float(np.mean(scores))}


@torch.inference_mode()
def _warp_error(network: Any, first: torch.Tensor, second: torch.Tensor) -> float:
    height, width = first.shape[-2:]
    padded = (functional.pad(image, (0, -width % 8, 0, -height % 8), "replicate") for image in (first, second))
    flow = network(*padded)[-1][0, :, :height, :width].permute(1, 2, 0)
    grid = torch.stack(torch.meshgrid(torch.arange(width), torch.arange(height), indexing="xy"), dim=-1) + flow
    grid = 2 * grid / torch.tensor([width - 1, height - 1]) - 1
    return float(
        (functional.grid_sample(first, grid[None], padding_mode="border", align_corners=True) - second).abs().mean()
    )
