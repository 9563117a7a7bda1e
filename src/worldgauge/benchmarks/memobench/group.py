"""What a metric group declares: its metrics, the extractors of its features, and its formula."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.benchmarks.memobench.task import Context, Request, Results, Task
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.metrics import Metric

Columns = dict[str, float | str | None]  # of the reference's per-clip file
Rows = Sequence[Mapping[str, str]]  # a group's CSV


@dataclass(frozen=True)
class Extractor:
    """`request` and `extract` are top-level functions. The code that they reach is part of a stored feature's key."""

    feature: str
    backbone: str  # extractors of one backbone share a job, and so a loaded model
    request: Callable[[Task], Request | None]  # None where the feature does not apply
    extract: Callable[[list[Task], Context], Results[Any]]
    weights: tuple[str, ...] = ()
    env: str = "vision"
    deviation: str = ""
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
    name: str
    metrics: Sequence[Metric]
    presets: Mapping[str, Sequence[Extractor]]  # it exists only in these
    formula: Callable[[ClipFeatures], Columns] | None  # None if its values come from the judge
    in_eval_file: bool = True  # the reference keeps some groups in files of their own
    review: Callable[[Rows, Evaluation], None] | None = None  # adds notes and deviations


def in_both_presets(*extractors: Extractor) -> dict[str, Sequence[Extractor]]:
    return {"official": extractors, "portable": extractors}


def percent_metric(metric: str, name: str, group: str, column: str, short: str) -> Metric:
    return Metric(metric, name, group, high=100, one=100, column=column, short=short, digits=1)
