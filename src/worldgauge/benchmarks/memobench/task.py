"""What an extractor is given: the clips of one case, and the means to work on them."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from worldgauge.backbones.models import Models
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.errors import ClipError
from worldgauge.io.hashing import digest
from worldgauge.io.store import Store
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.root import MediaSettings

Feature = TypeVar("Feature")
Request = dict[str, Any]  # all that a feature depends on, besides the clip, the code and the weights
Results = Iterator[tuple["Task", Feature | ClipError]]


@dataclass(frozen=True)
class Options:
    """Every setting that an extractor can read."""

    max_side: int
    sample_step: int
    field_of_view: float
    ors_frames: int
    has_real_prompts: bool
    visibility_prompt: str  # a template with a <subject> slot


@dataclass(frozen=True, eq=False)
class Task:
    case: Case
    clip: ProbedClip
    truth: ProbedClip
    options: Options

    @property
    def truth_phases(self) -> Phases:
        return self.case.phases(self.truth)

    @property
    def phases(self) -> Phases:
        return self.truth_phases.scaled_to(self.clip.frames)


@dataclass
class Context:
    options: Options
    limits: MediaSettings
    store: Store
    models: Models
    pool: ThreadPoolExecutor
    identity: list[Any]  # the extractor's version and weights
    scratch: dict[Any, Any]  # shared by the job's extractors, and emptied after each case
    parts: set[str] = field(default_factory=set)  # keys of the entries that `stored` touched

    def frames(self, clip: ProbedClip, indices: Iterable[int] | None = None) -> Iterator[np.ndarray]:
        """Each distinct index once, in rising order, shrunk to `max_side`."""
        from worldgauge.media.images import capped

        return (capped(frame, self.options.max_side) for frame in self.full_frames(clip, indices))

    def full_frames(self, clip: ProbedClip, indices: Iterable[int] | None = None) -> Generator[np.ndarray, None, None]:
        from worldgauge.media.decode import read_frames

        with closing(read_frames(clip, self.limits, indices)) as decoded:
            for _, frame in decoded:
                yield frame

    def stored(self, clip: ProbedClip, request: object, compute: Callable[[], Any]) -> Any:
        """A result of one clip alone, which other generators and later runs share."""
        key = digest([self.identity, "part", clip.digest, request])
        self.parts.add(key)
        value = self.store.get("features", key)
        if value is None:
            value = compute()
            clip.require_unchanged()
            self.store.put("features", key, value)
        return value


def one_by_one(extract_one: Callable[[Task, Context], Feature]) -> Callable[[list[Task], Context], Results[Feature]]:
    """Makes an extractor of a function that handles a single clip."""

    @wraps(extract_one)
    def extract(tasks: list[Task], context: Context) -> Results[Feature]:
        for task in tasks:
            try:
                yield task, extract_one(task, context)
            except ClipError as error:
                yield task, error

    return extract
