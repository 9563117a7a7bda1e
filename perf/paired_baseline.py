"""The reference's way with paired metrics: one clip at a time, both videos read and resized again per phase."""

from collections.abc import Callable

import numpy as np

from perf.workload import plain_read
from worldgauge.benchmarks.memobench.group import Task
from worldgauge.benchmarks.memobench.phases import PHASE_NAMES
from worldgauge.media.images import capped_size


def phase_by_phase(task: Task, compare: Callable[[np.ndarray, np.ndarray], dict[str, float]]) -> dict[str, float]:
    size = capped_size(task.clip.width, task.clip.height, 640)
    columns: dict[str, float] = {}
    for phase in PHASE_NAMES:
        own, partners = map(list, zip(*task.phases.pairs(task.truth_phases, phase), strict=True))
        values = list(map(compare, plain_read(task.clip, own, size), plain_read(task.truth, partners, size)))
        columns |= {f"GT_{phase}_{name}": float(np.mean([value[name] for value in values])) for name in values[0]}
    return columns
