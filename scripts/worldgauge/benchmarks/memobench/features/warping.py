"""Warp errors between sampled frames, whichever model supplies the flow."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cv2
import numpy as np

from worldgauge.benchmarks.memobench.task import Context, Feature, Task
from worldgauge.settings.root import Settings

Flows = Callable[[Iterable[np.ndarray]], Iterator[np.ndarray]]
MIN_SAMPLES = 3


def warp_request(task: Task, settings: Settings) -> dict[str, Any]:
    spans = {phase: task.phases.span(phase) for phase in "OR"}
    step = settings.memobench.sample_step
    frames = {phase: list(range(first, last + 1, step)) for phase, (first, last) in spans.items() if last - first >= 2}
    return {"frames": frames, "max_side": settings.memobench.max_side}


def warp_feature(task: Task, context: Context, flows: Flows) -> Feature:
    """Per phase: the frames, and per pair the error as published and the error with the warp the right way round."""
    feature = {}
    for phase, indices in warp_request(task, context.settings)["frames"].items():
        errors = list(warp_errors(context.frames(task.clip, indices), flows)) if len(indices) >= MIN_SAMPLES else []
        published, corrected = [error[0] for error in errors], [error[1] for error in errors]
        feature[phase] = {"frames": indices, "published": published, "corrected": corrected}
    return feature


def warp_errors(frames: Iterable[np.ndarray], flows: Flows) -> Iterator[tuple[float, float]]:
    waiting: deque[np.ndarray] = deque()

    def keep(frame: np.ndarray) -> np.ndarray:
        waiting.append(frame)
        return frame

    for flow in flows(map(keep, frames)):
        first, second = waiting.popleft() / np.float32(255), waiting[0] / np.float32(255)
        # The reference samples the first frame along a flow that should pull the second one back.
        yield _difference(first, second, flow), _difference(second, first, flow)


def _difference(sampled: np.ndarray, fixed: np.ndarray, flow: np.ndarray) -> float:
    rows, columns = np.indices(flow.shape[:2], dtype=np.float32)
    x, y = columns + flow[..., 0], rows + flow[..., 1]
    return float(np.abs(cv2.remap(sampled, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) - fixed).mean())
