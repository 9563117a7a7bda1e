"""What a metric group is made of. The groups themselves are in `groups/`.

A group scores a clip in two steps. Its extractors measure features, which is slow, so these are stored. Its formula
then turns the features into the columns of the authors' per-clip file, rounded as they round them.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from worldgauge.backbones.models import Models
from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.errors import ClipError
from worldgauge.io.hashing import digest
from worldgauge.io.recent import Recent
from worldgauge.io.store import Store
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.metrics import Metric
from worldgauge.settings.root import MediaSettings

Feature = TypeVar("Feature")
Request = dict[str, Any]  # all that a feature depends on, besides the clip, the code and the weights
Results = Iterator[tuple["Task", Feature | ClipError]]
Columns = dict[str, float | str | None]  # of the reference's per-clip file
Rows = Sequence[Mapping[str, str]]  # a group's CSV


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
    """One generated clip, with its case and its ground truth."""

    case: MemoCase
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
    """What an extractor works with while it handles the tasks of one case."""

    options: Options
    limits: MediaSettings
    store: Store
    models: Models
    pool: ThreadPoolExecutor
    request: Callable[[Task], Any]  # the extractor's own. Called from here, its code stays out of the feature's key
    identity: list[Any]  # the extractor's version and weights
    scratch: dict[Any, Any]  # shared by the job's extractors, and emptied after each case
    recent: Recent = field(default_factory=Recent)  # for a Scorer's later calls; a job meets each case only once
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


@dataclass(frozen=True)
class Extractor:
    """Measures one feature.

    A stored feature's key covers what `request` returns, and the code that `extract` can reach. So `extract` must be a
    top-level function. It is given the tasks of one case that the store lacks, and yields each with its feature or its
    error.
    """

    feature: str
    backbone: str  # extractors of one backbone share a job, and so a loaded model
    request: Callable[[Task], Request | None]  # None where the feature does not apply
    extract: Callable[[list[Task], Context], Results[Any]]
    weights: tuple[str, ...] = ()
    env: str = "vision"  # of envs/
    deviation: str = ""  # how it departs from the paper, if it stands in for the paper's backbone
    mem_mb: int = 3000  # for a first attempt; a GPU job needs this much host memory too
    on_gpu: "Extractor | None" = None  # gives the same feature, and stands in when the run has a GPU


@dataclass(frozen=True)
class ClipFeatures:
    """What a formula is given."""

    values: Mapping[str, Any]  # by feature
    phases: Phases
    truth_phases: Phases


@dataclass(frozen=True)
class Group:
    """Metrics that are computed together, and chosen by one name in `memobench.metrics`."""

    name: str
    metrics: Sequence[Metric]
    presets: Mapping[str, Sequence[Extractor]]  # it exists only in these
    formula: Callable[[ClipFeatures], Columns] | None  # None if its values come from the judge
    in_eval_file: bool = True  # the reference keeps some groups in files of their own
    review: Callable[[Rows, Evaluation], None] | None = None  # adds notes and deviations
    is_default: bool = True  # or else it is computed only where `memobench.metrics` lists it

    @property
    def is_judged(self) -> bool:
        return self.formula is None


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


def in_both_presets(*extractors: Extractor) -> dict[str, Sequence[Extractor]]:
    return {"official": extractors, "portable": extractors}


def percent_metric(metric: str, name: str, group: str, column: str, short: str) -> Metric:
    return Metric(metric, name, group, high=100, one=100, column=column, short=short, digits=1)


def percent(raw: float, top: float = 1.0) -> float:
    """NumPy's rounding, as in pandas: Python's `round` differs on about 3% of values."""
    return float(np.round(np.clip(raw / top * 100, 0, 100), 1))


def with_percent(name: str, raw: float, top: float = 1.0) -> dict[str, float]:
    """The raw score, and its percentage in a column of its own."""
    rounded = round(raw, 4)
    return {name: rounded, f"{name}_pct": percent(rounded, top)}


def overwritten_by_percent(name: str, raw: float) -> Columns:
    """For the scores whose raw column the reference fills with the percentage too."""
    share = percent(round(raw, 4))
    return {name: share, f"{name}_pct": share}


def mean_and_minimum(prefix: str, mean: float, minimum: float, combined: str) -> Columns:
    """Both, as raw scores and as percentages, and their weighted sum in the column `combined`."""
    columns: Columns = {f"{prefix}Mean": round(mean, 4), f"{prefix}Min": round(minimum, 4)}
    mean_percent, minimum_percent = percent(round(mean, 4)), percent(round(minimum, 4))
    columns |= {f"{prefix}Mean_pct": mean_percent, f"{prefix}Min_pct": minimum_percent}
    columns[combined] = float(np.round(0.7 * mean_percent + 0.3 * minimum_percent, 2))
    return columns
