"""Smoothness of motion: warp errors between sampled frames, under RAFT's flow or OpenCV's DIS flow."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from statistics import fmean
from typing import TypedDict

import numpy as np

from worldgauge.benchmarks.memobench.group import (
    ClipFeatures,
    Columns,
    Context,
    Extractor,
    Group,
    Request,
    Task,
    one_by_one,
    percent_metric,
    with_percent,
)

Flows = Callable[[Iterable[np.ndarray]], Iterator[np.ndarray]]
WarpErrors = Callable[[Iterable[np.ndarray]], Iterator[tuple[float, float]]]
MIN_SAMPLES = 3
WARP_ERROR_SCALE = 0.15


class PhaseErrors(TypedDict):
    frames: list[int]
    published: list[float]  # per pair of frames, as the reference has it
    corrected: list[float]  # with the warp the right way round


def request(task: Task) -> Request:
    frames = {}
    for phase in "OR":
        first, last = task.phases.span(phase)
        if last - first >= 2:
            frames[phase] = list(range(first, last + 1, task.options.sample_step))
    return {"frames": frames, "max_side": task.options.max_side}


@one_by_one
def extract_with_raft(task: Task, context: Context) -> dict[str, PhaseErrors]:
    from worldgauge.backbones.raft import Raft

    return _errors_by_phase(task, context, context.models.get(Raft).warp_errors)


@one_by_one
def extract_with_dis(task: Task, context: Context) -> dict[str, PhaseErrors]:
    from worldgauge.backbones.dis_flow import dis_flows

    return _errors_by_phase(task, context, partial(warp_errors, flows=dis_flows))


def _errors_by_phase(task: Task, context: Context, measure: WarpErrors) -> dict[str, PhaseErrors]:
    by_phase = {}
    for phase, indices in context.request(task)["frames"].items():
        errors = PhaseErrors(frames=indices, published=[], corrected=[])
        if len(indices) >= MIN_SAMPLES:
            for published, corrected in measure(context.frames(task.clip, indices)):
                errors["published"].append(published)
                errors["corrected"].append(corrected)
        by_phase[phase] = errors
    return by_phase


def warp_errors(frames: Iterable[np.ndarray], flows: Flows) -> Iterator[tuple[float, float]]:
    """Per pair of frames: the error as published, and the corrected one."""
    waiting: deque[np.ndarray] = deque()

    def keep(frame: np.ndarray) -> np.ndarray:
        waiting.append(frame)
        return frame

    for flow in flows(map(keep, frames)):
        first = waiting.popleft() / np.float32(255)
        second = waiting[0] / np.float32(255)
        # The reference samples the first frame along a flow that should pull the second one back.
        yield _difference(first, second, flow), _difference(second, first, flow)


def _difference(sampled: np.ndarray, fixed: np.ndarray, flow: np.ndarray) -> float:
    import cv2

    rows, columns = np.indices(flow.shape[:2], dtype=np.float32)
    x, y = columns + flow[..., 0], rows + flow[..., 1]
    warped = cv2.remap(sampled, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return float(np.abs(warped - fixed).mean())


def smoothness(errors_by_phase: Iterable[list[float]]) -> float:
    """A phase with too few sampled frames has no errors, and counts as 0 in the reference."""
    return fmean(math.exp(-fmean(errors) / WARP_ERROR_SCALE) if errors else 0 for errors in errors_by_phase)


def formula(clip: ClipFeatures) -> Columns:
    phases: Iterable[PhaseErrors] = clip.values["motion"].values()
    columns = with_percent("TemporalScore", smoothness(phase["published"] for phase in phases))
    return {**columns, "MotionSmoothness": columns["TemporalScore_pct"]}


RAFT = Extractor("motion", "raft", request, extract_with_raft, ("raft",))
DIS = Extractor(
    "motion",
    "dis_flow",
    request,
    extract_with_dis,
    env="media",
    deviation="Motion uses OpenCV's DIS flow in place of RAFT.",
)
GROUP = Group(
    "motion",
    [percent_metric("motion_smoothness", "Motion smoothness", "motion", "MotionSmoothness", "MotSmooth")],
    {"official": [RAFT], "portable": [DIS]},
    formula,
)
