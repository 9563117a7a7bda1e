"""Compares generated clips with their ground truth frame by frame, for the pixel and lpips groups.

The ground truth is decoded once, in step with all of its generated clips, and only a few frames of each are in memory.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, Generic, TypeVar

import numpy as np

from worldgauge.benchmarks.memobench.group import ClipFeatures, Columns, Context, Request, Results, Task
from worldgauge.benchmarks.memobench.phases import PHASE_NAMES
from worldgauge.errors import ClipError

MOST_DECODERS = 12
TRUTH_FRAMES_AHEAD = 1
Size = tuple[int, int]
Prepared = TypeVar("Prepared")
# Under "pairs": (generated frame, ground-truth frame). Under each quantity's name: its value for each pair.
PairedValues = dict[str, list[Any]]


def _resized_by_opencv(frame: np.ndarray, sizes: Sequence[Size]) -> list[np.ndarray]:
    from worldgauge.media.images import resized

    return [resized(frame, size) for size in sizes]


@dataclass(frozen=True)
class FrameMetric(Generic[Prepared]):
    """How two frames are compared. `prepare` does the work that one frame needs however many partners it has."""

    prepare: Callable[[np.ndarray], Prepared]
    compare: Callable[[Prepared, Prepared], dict[str, float]]
    each: Callable[..., Iterator[Any]] = map  # maps a function over clips, and may do so in threads
    at_sizes: Callable[[np.ndarray, Sequence[Size]], list[np.ndarray]] = _resized_by_opencv


def paired_request(task: Task) -> Request:
    return {"truth": task.truth.digest, "phases": asdict(task.truth_phases), "max_side": task.options.max_side}


def compare_with_truth(tasks: list[Task], context: Context, metric: FrameMetric[Any]) -> Results[PairedValues]:
    """Every frame is prepared once, ground truth once per size; every pair that any phase needs is compared once."""
    for start in range(0, len(tasks), MOST_DECODERS):
        with ExitStack() as stack:
            readers = [_ClipReader(task, context, stack) for task in tasks[start : start + MOST_DECODERS]]
            try:
                _compare_frames(readers, context, metric)
            except ClipError as error:
                for reader in readers:
                    reader.error = ClipError(f"its ground truth is unusable: {error}")
        yield from ((reader.task, reader.error or reader.feature) for reader in readers)


def phase_means(clip: ClipFeatures, feature: str, quantities: tuple[str, ...]) -> Columns:
    """Each quantity's mean over each phase, and over the whole clip."""
    values: PairedValues = clip.values[feature]
    position = {tuple(pair): index for index, pair in enumerate(values["pairs"])}
    columns: Columns = {}
    for phase in PHASE_NAMES:
        positions = [position[pair] for pair in clip.phases.pairs(clip.truth_phases, phase)]
        for quantity in quantities:
            columns[f"GT_{phase}_{quantity}"] = round(fmean(values[quantity][index] for index in positions), 4)
    return columns


class _ClipReader:
    """Decodes one generated clip as far as the ground truth has got, and gathers its values."""

    def __init__(self, task: Task, context: Context, stack: ExitStack) -> None:
        from worldgauge.media.images import capped_size

        self.task = task
        self.size = capped_size(task.clip.width, task.clip.height, task.options.max_side)
        self.feature: PairedValues = {"pairs": []}
        self.error: ClipError | None = None
        self.partners: dict[int, list[int]] = {}  # ground-truth index to generated indices
        self._last_use: dict[int, int] = {}
        for index, truth_index in task.phases.all_pairs(task.truth_phases):
            self.partners.setdefault(truth_index, []).append(index)
            self._last_use[index] = truth_index
        self._frames = enumerate(stack.enter_context(closing(context.full_frames(task.clip))))
        self._held: dict[int, Any] = {}

    def advance(self, truth_index: int, truth: Any, metric: FrameMetric[Any]) -> None:
        if self.error:
            return
        try:
            for index in self.partners[truth_index]:
                while index not in self._held:
                    decoded, frame = next(self._frames)
                    [small] = metric.at_sizes(frame, [self.size])
                    self._held[decoded] = metric.prepare(small)
                self.feature["pairs"].append([index, truth_index])
                for name, value in metric.compare(self._held[index], truth).items():
                    self.feature.setdefault(name, []).append(round(value, 7))
                if self._last_use[index] == truth_index:
                    del self._held[index]
        except ClipError as error:
            self.error = error


def _compare_frames(readers: list[_ClipReader], context: Context, metric: FrameMetric[Any]) -> None:
    """While the readers work on one ground-truth frame, the next ones are read and prepared."""

    def step(truth_index: int, truth: dict[Size, Any]) -> Iterator[None]:
        due = [reader for reader in readers if truth_index in reader.partners]
        return metric.each(lambda reader: reader.advance(truth_index, truth[reader.size], metric), due)

    working: Iterator[None] = iter(())
    try:
        for truth_index, truth in _prepared_truth(readers, context, metric):
            list(working)
            working = step(truth_index, truth)
    finally:
        list(working)  # a decoder cannot be closed while a thread reads from it


def _prepared_truth(
    readers: list[_ClipReader], context: Context, metric: FrameMetric[Any]
) -> Iterator[tuple[int, dict[Size, Any]]]:
    """Each ground-truth frame that is needed, in every size that it is needed in."""
    truth = readers[0].task.truth
    needed = sorted({index for reader in readers for index in reader.partners})
    sizes = {index: sorted({reader.size for reader in readers if index in reader.partners}) for index in needed}
    keys = {index: (truth.digest, index, metric.at_sizes, *sizes[index]) for index in needed}
    kept: dict[int, Any] = {index: context.recent.get(keys[index]) for index in needed}

    def prepare(truth_index: int, frame: np.ndarray | None) -> tuple[int, dict[Size, Any]]:
        shrunk = kept[truth_index] if frame is None else metric.at_sizes(frame, sizes[truth_index])
        context.recent.put(keys[truth_index], shrunk, sum(small.nbytes for small in shrunk))
        return truth_index, dict(zip(sizes[truth_index], map(metric.prepare, shrunk), strict=True))

    frames = [None] * len(needed) if all(kept.values()) else context.full_frames(truth, needed)
    begun: deque[Iterator[tuple[int, dict[Size, Any]]]] = deque()
    for truth_index, frame in zip(needed, frames, strict=True):
        begun.append(metric.each(prepare, [truth_index], [frame]))
        if len(begun) > TRUTH_FRAMES_AHEAD:
            yield from begun.popleft()
    for result in begun:
        yield from result
