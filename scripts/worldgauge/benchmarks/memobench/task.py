"""What an extractor is given: the clips of one case, and the means to work on them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from worldgauge.backbones.models import Models
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.errors import ClipError
from worldgauge.hashing import digest
from worldgauge.media.clip import Clip
from worldgauge.media.decode import read_frames
from worldgauge.media.resize import capped
from worldgauge.settings.root import Settings

Feature = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Task:
    case: Case
    clip: Clip
    truth: Clip

    @property
    def truth_phases(self) -> Phases:
        return self.case.phases(self.truth)

    @property
    def phases(self) -> Phases:
        return self.truth_phases.scaled_to(self.clip.frames)


Results = Iterator[tuple[Task, Feature | ClipError]]


@dataclass
class Context:
    settings: Settings
    models: Models
    pool: ThreadPoolExecutor
    identity: list[Any]  # the extractor's version and weights
    scratch: dict[Any, Any]  # shared by the job's extractors, and emptied after each case
    parts: set[str] = field(default_factory=set)  # keys of the entries that `stored` touched

    def frames(self, clip: Clip, indices: Iterable[int] | None = None) -> Iterator[np.ndarray]:
        """Each distinct index once, in rising order, shrunk to `max_side`."""
        return (capped(frame, self.settings.memobench.max_side) for frame in self.full_frames(clip, indices))

    def full_frames(self, clip: Clip, indices: Iterable[int] | None = None) -> Iterator[np.ndarray]:
        return (frame for _, frame in read_frames(clip, self.settings.media, indices))

    def stored(self, clip: Clip, request: object, compute: Callable[[], Any]) -> Any:
        """A result of one clip alone, which other generators and later runs share."""
        key, store = digest([self.identity, "part", clip.digest, request]), self.settings.store()
        self.parts.add(key)
        if (value := store.get("features", key)) is None:
            value = compute()
            clip.require_unchanged()
            store.put("features", key, value)
        return value


def one_by_one(extract_one: Callable[[Task, Context], Feature]) -> Callable[[list[Task], Context], Results]:
    """Makes an extractor of a function that handles a single clip."""

    def extract(tasks: list[Task], context: Context) -> Results:
        for task in tasks:
            try:
                yield task, extract_one(task, context)
            except ClipError as error:
                yield task, error

    return extract
