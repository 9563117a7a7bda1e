"""What a benchmark hands over for scoring: one generator's per-sample values, and the results of its paper.

A benchmark's rules and its importer both produce an `Evaluation`, which `aggregate.py` turns into a scorecard.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from worldgauge.notes import Note
from worldgauge.scoring.provenance import AuditResult, CorrectedScore, Provenance


@dataclass(frozen=True)
class QuestionOutcome:
    id: str
    type: str
    difficulty: str
    score: int | None  # 1 if right, 0 if wrong, None if unscored


@dataclass
class Sample:
    """The values of one item, such as a clip."""

    id: str
    unit: str  # samples of one unit (a clip, a prompt) are resampled together
    values: dict[str, float]  # raw, by metric id; an unscored metric is absent
    labels: dict[str, Any] = field(default_factory=dict)

    def add_questions(self, outcomes: Iterable[QuestionOutcome]) -> None:
        self.labels["questions"] = [asdict(outcome) for outcome in outcomes]

    @property
    def questions(self) -> list[QuestionOutcome]:
        return [QuestionOutcome(**saved) for saved in self.labels.get("questions", [])]


@dataclass
class Total:
    """A value that is not the plain mean of the samples, or that came without them."""

    value: float
    count: int | None = None
    interval: tuple[float, float] | None = None
    why_no_interval: str | None = None  # if it has per-item data, but too little


@dataclass
class Evaluation:
    """Everything that a benchmark knows about one generator, before it is aggregated."""

    samples: list[Sample] = field(default_factory=list)
    totals: dict[str, Total] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)  # metric id to the reason
    expected: int = 0  # how many items there should be
    missing: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # id to the reason
    unjudged: list[str] = field(default_factory=list)  # the failed items whose clips are sound, but got no verdict
    deviations: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    provenance: Provenance = field(default_factory=Provenance)
    details: dict[str, Any] = field(default_factory=dict)  # the benchmark's own breakdowns
    folder: str | None = None  # where the videos are; None if nothing was computed here
    imported: dict[str, str] = field(default_factory=dict)  # metric id to the file that it came from
    judge_audit: AuditResult | None = None
    corrected: dict[str, CorrectedScore] = field(default_factory=dict)  # by metric id

    @property
    def metrics(self) -> set[str]:
        """The ids of the metrics that have a value, leaving derived ones aside."""
        return set(self.totals).union(*(sample.values for sample in self.samples))

    @property
    def unscored(self) -> int:
        return len(self.missing) + len(self.failed)

    def fail(self, item: str, reason: str, by_judge: bool = False) -> None:
        """`by_judge` says that the clip is sound, and the judge gave no score for it."""
        earlier = self.failed.get(item, "")
        if by_judge and not earlier:
            self.unjudged.append(item)
        elif not by_judge and item in self.unjudged:
            self.unjudged.remove(item)
        if reason not in earlier:
            self.failed[item] = f"{earlier}; {reason}" if earlier else reason

    def remark(self, text: str) -> None:
        self.notes.append(Note(text))


@dataclass(frozen=True)
class PublishedRow:
    name: str
    group: str
    scores: dict[str, float]  # raw, by metric id
    details: dict[str, Any] = field(default_factory=dict)  # as in a scorecard
    label: str = ""  # the model's published name, if `name` is an id


@dataclass(frozen=True)
class PublishedResults:
    """A paper's own results."""

    source: str
    method: str  # sentences on how they were measured
    rows: list[PublishedRow]
    brief: str = "Published"  # what a table in a paper says of them, in about four words
