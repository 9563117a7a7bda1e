"""Walks a ground-truth clip once, beside all of its generated clips, holding only a few frames of each."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np

from worldgauge.benchmarks.memobench.task import Context, Feature, Results, Task
from worldgauge.errors import ClipError
from worldgauge.media.decode import read_frames
from worldgauge.media.resize import capped_size, resized
from worldgauge.settings.root import Settings

MOST_DECODERS = 12
Prepared = TypeVar("Prepared")


def paired_request(task: Task, settings: Settings) -> dict[str, Any]:
    return {
        "truth": task.truth.digest,
        "phases": asdict(task.truth_phases),
        "max_side": settings.memobench.max_side,
    }


def compare_with_truth(
    tasks: list[Task],
    context: Context,
    prepare: Callable[[np.ndarray], Prepared],
    compare: Callable[[Prepared, Prepared], dict[str, float]],
    each: Callable[..., Iterator[Any]] = map,
) -> Results:
    """Every frame is prepared once, ground truth once per size; every pair that any phase needs is compared once.

    `each` maps a function over clips, and may do so in threads.
    """
    for start in range(0, len(tasks), MOST_DECODERS):
        with ExitStack() as stack:
            followers = [_Follower(task, context, stack) for task in tasks[start : start + MOST_DECODERS]]
            try:
                _walk(followers, context, prepare, compare, each)
            except ClipError as error:
                for follower in followers:
                    follower.error = ClipError(f"its ground truth is unusable: {error}")
        yield from ((follower.task, follower.error or follower.feature) for follower in followers)


class _Follower:
    """One generated clip on the walk."""

    def __init__(self, task: Task, context: Context, stack: ExitStack) -> None:
        self.task = task
        self.size = capped_size(task.clip.width, task.clip.height, context.settings.memobench.max_side)
        self.feature: Feature = {"pairs": []}
        self.error: ClipError | None = None
        self.partners: dict[int, list[int]] = {}  # ground-truth index to generated indices
        self._last_use: dict[int, int] = {}
        for index, truth_index in task.phases.all_pairs(task.truth_phases):
            self.partners.setdefault(truth_index, []).append(index)
            self._last_use[index] = truth_index
        self._frames = stack.enter_context(closing(read_frames(task.clip, context.settings.media)))
        self._held: dict[int, Any] = {}

    def advance(self, truth_index: int, truth: Any, prepare: Callable[..., Any], compare: Callable[..., Any]) -> None:
        try:
            for index in self.partners[truth_index]:
                while index not in self._held:
                    decoded, frame = next(self._frames)
                    self._held[decoded] = prepare(resized(frame, self.size))
                self.feature["pairs"].append([index, truth_index])
                for name, value in compare(self._held[index], truth).items():
                    self.feature.setdefault(name, []).append(round(value, 7))
                if self._last_use[index] == truth_index:
                    del self._held[index]
        except ClipError as error:
            self.error = error


def _walk(
    followers: list[_Follower],
    context: Context,
    prepare: Callable[..., Any],
    compare: Callable[..., Any],
    each: Callable[..., Iterator[Any]],
) -> None:
    def step(truth_index: int, frame: np.ndarray) -> None:
        due = [follower for follower in followers if truth_index in follower.partners and not follower.error]
        sizes = sorted({follower.size for follower in due})
        truth = dict(zip(sizes, each(lambda size: prepare(resized(frame, size)), sizes), strict=True))
        list(each(lambda follower: follower.advance(truth_index, truth[follower.size], prepare, compare), due))

    needed = {index for follower in followers for index in follower.partners}
    for truth_index, frame in read_frames(followers[0].task.truth, context.settings.media, needed):
        step(truth_index, frame)
