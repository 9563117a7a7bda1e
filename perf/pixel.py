"""The pixel group against a plain baseline."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from perf.measure import timed
from perf.paired_baseline import phase_by_phase
from perf.workload import Workload


def run(config: dict[str, Any], folder: Path) -> Iterator[str]:
    load = Workload(config, folder / "direct", "pixel")
    checking, _ = timed(load.check)
    plain, baseline = timed(lambda: {key: phase_by_phase(task, _compare) for key, task in load.tasks().items()})
    ours, _ = timed(load.compute)
    yield load.comparison(ours, plain, baseline)
    yield f"with the check {plain / (ours + checking):.1f}x"


def _compare(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    error = np.mean((first.astype(float) - second.astype(float)) ** 2)
    x, y = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(float) for frame in (first, second))
    mx, my, xx, yy, xy = (cv2.GaussianBlur(image, (11, 11), 1.5) for image in (x, y, x * x, y * y, x * y))
    numerator = (2 * mx * my + 6.5025) * (2 * (xy - mx * my) + 58.5225)
    similarity = numerator / ((mx**2 + my**2 + 6.5025) * (xx - mx**2 + yy - my**2 + 58.5225))
    return {"PSNR": 10 * np.log10(255**2 / error) if error else 99.0, "SSIM": similarity.mean()}
