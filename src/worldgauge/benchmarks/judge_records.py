"""What a benchmark and the judging stage hand each other.

The benchmark lists `Assignment`s, and the stage leaves their records in a `JudgeFolder`. From that, the benchmark reads
`JudgedValue`s: verdicts in one form for all benchmarks, so that another judge's or people's can be set beside them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

import numpy as np

from worldgauge.io.records import Record, read_record, write_record
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.metrics import MetricSet, leaves
from worldgauge.scoring.provenance import JudgeIdentity

if TYPE_CHECKING:
    from worldgauge.judge.budget import Bill
    from worldgauge.judge.client import Judge

FORMAT = 1
RecordType = TypeVar("RecordType", bound=Record)


@dataclass(frozen=True)
class Assignment:
    """Judging one item. Its tasks may run side by side; `finish` makes one record of their results."""

    protocol: str
    id: str
    tasks: Sequence[Callable[[], Any]]
    finish: Callable[[list[Any]], Record] = itemgetter(0)

    def tasks_for(self, judge: "Judge", generator: str) -> list[Callable[[], Any]]:
        """The tasks, each under the name by which errors and `judge.skip` know this item."""
        return [partial(judge.on_item, f"{generator}/{self.id}", task) for task in self.tasks]


@dataclass(frozen=True)
class JudgeAnswers:
    """What one of the judges that are compared with people said."""

    model: str
    protocol: str  # paper or builtin
    bill: "Bill"  # of all the replies behind it, whichever run bought them
    why_given_up: str = ""  # if it was not asked about the rest
    records: dict[str, list[Any]] = field(default_factory=dict)  # by the assignments' protocol


class JudgeDescription(Record):
    """Who judged a generator's videos, and how."""

    format: int
    judge: JudgeIdentity
    protocol: str = "builtin"
    prompts: dict[str, str]  # each template's digest
    deviations: list[str]
    notes: list[str] = []
    why_no_verdict: str = ""  # if every reply was a refusal or unreadable
    items: dict[str, list[str]]  # by protocol, in the order in which they were assigned


@dataclass(frozen=True)
class JudgeFolder:
    """One generator's `judge/`."""

    path: Path

    @property
    def description_file(self) -> Path:
        return self.path / "judge.json"

    @property
    def description(self) -> JudgeDescription:
        return read_record(self.description_file, JudgeDescription)

    def write(self, protocol: str, item: str, record: Record) -> None:
        write_record(self._record_path(protocol, item), record)

    def records(self, protocol: str, kind: type[RecordType]) -> list[RecordType]:
        items = self.description.items.get(protocol, [])
        return [read_record(self._record_path(protocol, item), kind) for item in items]

    def record(self, protocol: str, item: str, kind: type[RecordType]) -> RecordType | None:
        path = self._record_path(protocol, item)
        return read_record(path, kind) if path.exists() else None

    def describe_in(self, evaluation: Evaluation) -> None:
        description = self.description
        evaluation.deviations += description.deviations
        for text in description.notes:
            evaluation.remark(text)
        evaluation.provenance.judge = description.judge
        evaluation.provenance.protocol = description.protocol
        evaluation.provenance.prompts = description.prompts

    def _record_path(self, protocol: str, item: str) -> Path:
        name = "".join(letter if letter.isalnum() else quote(letter, safe="") for letter in item)
        return self.path / protocol / f"{name.replace('.', '%2E')}.json"


@dataclass(frozen=True)
class JudgedValue:
    clip: str
    case: str
    question: str  # its id within the clip
    text: str
    metrics: tuple[str, ...]  # those that are a mean of it and its like
    value: float  # on their scale
    said: str = ""


@dataclass(frozen=True)
class SpotQuestion:
    """What a person is asked about a video. It takes yes or no if it has a `key`, or its metric is from 0 to 1."""

    id: str
    text: str
    expected: str
    metric: str
    key: bool | None = None  # whether it is yes that earns the top of the metric's scale. The person is not told


def clip_scores(values: Iterable[JudgedValue]) -> dict[str, dict[str, float]]:
    """By clip and metric."""
    given: dict[str, dict[str, list[float]]] = {}
    for each in values:
        for metric in each.metrics:
            given.setdefault(each.clip, {}).setdefault(metric, []).append(each.value)
    return {clip: {metric: fmean(own) for metric, own in metrics.items()} for clip, metrics in given.items()}


def case_scores(values: list[JudgedValue]) -> list[dict[str, float]]:
    """For each case, by metric: the mean over its clips."""
    case_of = {each.clip: each.case for each in values}
    by_case: dict[str, list[dict[str, float]]] = {}
    for clip, scores in clip_scores(values).items():
        by_case.setdefault(case_of[clip], []).append(scores)
    return [mean_scores(clips) for clips in by_case.values()]


def mean_scores(rows: list[dict[str, float]]) -> dict[str, float]:
    metrics = dict.fromkeys(metric for row in rows for metric in row)
    return {metric: fmean(row[metric] for row in rows if metric in row) for metric in metrics}


def with_whole_derived(metric_set: MetricSet, scores: Mapping[str, float]) -> dict[str, float]:
    """Adds the derived metrics that have every one of their parts."""
    values = dict(scores)
    for metric in metric_set.metrics.values():
        if metric.combine and all(part in scores for part in leaves(metric_set.metrics, metric.id)):
            values[metric.id] = float(metric.combine({part: np.array(values[part]) for part in metric.parts}))
    return values
