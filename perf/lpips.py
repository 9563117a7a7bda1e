"""The lpips group against the package called on one pair at a time. Random weights cost as much as real ones."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lpips
import numpy as np
import torch

from perf.measure import timed
from perf.paired_baseline import phase_by_phase
from perf.workload import Workload, with_seeded
from worldgauge.backbones.preprocess import unit_range


def run(config: dict[str, Any], folder: Path) -> Iterator[str]:
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        network = lpips.LPIPS(net="alex", pnet_rand=True, verbose=False)
    load = Workload(with_seeded(config, "lpips", network.state_dict(), folder), folder, "lpips")

    @torch.inference_mode()
    def compare(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
        return {"LPIPS": float(network(unit_range(first)[None] * 2 - 1, unit_range(second)[None] * 2 - 1))}

    load.check()
    plain, baseline = timed(lambda: {key: phase_by_phase(task, compare) for key, task in load.tasks().items()})
    ours, _ = timed(load.compute)
    yield load.comparison(ours, plain, baseline)
