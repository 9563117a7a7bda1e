"""The format of scorecard.json, and reading it with the per-sample scores beside it.

It has every key of WorldFoundry's scorecard, and more. Scorecards of earlier releases must still open, so a new key
needs a default.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from worldgauge.errors import UserError
from worldgauge.io.outputs import read_json
from worldgauge.io.records import Record, from_json
from worldgauge.notes import Note, NoteKind
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.provenance import AuditResult, CorrectedScore, Provenance

FORMAT = 1


@dataclass(frozen=True)
class ScorecardFiles:
    scorecard: Path
    metric_table: Path
    samples: Path


class BenchmarkName(Record):
    benchmark_id: str
    name: str


class MetricScore(Record):
    metric_id: str
    name: str
    group: str
    available: bool
    raw_score: float | None
    normalized_score: float | None
    score: float | None
    higher_is_better: bool
    sample_count: int | None
    source: str | None
    reason: str | None
    interval: list[float] | None  # normalised
    interval_reason: str | None = None  # why there is none, although there are per-item data


class MetricCounts(Record):
    available_metric_count: int
    declared_metric_count: int


class Scores(Record):
    leaderboard: dict[str, float]
    per_metric: dict[str, MetricScore]
    summary: MetricCounts


class RunOutcome(Record):
    status: Literal["succeeded", "failed"]
    returncode: int
    started_at: str
    runner: str


class EvaluationKind(Record):
    available: bool
    kind: Literal["imported", "computed"]


class Dataset(Record):
    upstream_results: str | None
    generated_artifact_dir: str | None


class Artifacts(Record):
    scorecard: str
    raw_metric_table: str
    per_sample_scores: str

    @classmethod
    def of(cls, files: ScorecardFiles) -> "Artifacts":
        return cls(
            scorecard=str(files.scorecard.absolute()),
            raw_metric_table=str(files.metric_table.absolute()),
            per_sample_scores=str(files.samples.absolute()),
        )


class Failure(Record):
    id: str
    reason: str


class Coverage(Record):
    expected: int
    scored: int
    missing: list[str]
    failed: list[Failure]
    unjudged: list[str] = []  # the failed items whose clips are sound, but got no score from the judge

    @property
    def in_words(self) -> str:
        return f"{self.scored} of {self.expected}" if self.expected else "unknown"


class Variant(Record):
    """Which seed and checkpoint of which model a generator is."""

    model: str
    step: int | None = None
    seed: int | None = None


class Scorecard(Record):
    schema_version: str
    format: int
    benchmark: BenchmarkName
    generator: str
    primary: str
    metrics: Scores
    normalization_ok: bool
    normalizer_only: bool
    run: RunOutcome
    evaluation: EvaluationKind
    dataset: Dataset
    artifacts: Artifacts
    notes: list[str]
    note_kinds: list[NoteKind] = []  # one for each note; scorecards without the key have plain remarks
    integration_evidence: bool
    official_benchmark_verified: bool
    leaderboard_valid: bool
    coverage: Coverage
    deviations: list[str]
    provenance: Provenance
    details: dict[str, Any]
    variant: Variant | None = None
    judge_audit: AuditResult | None = None
    corrected: dict[str, CorrectedScore] = {}  # by metric id

    @property
    def as_variant(self) -> Variant:
        """A generator on its own is a model with one seed."""
        return self.variant or Variant(model=self.generator)

    def notes_of(self, kind: NoteKind) -> list[Note]:
        kinds = self.note_kinds or ["remark"] * len(self.notes)
        return [Note(text, kind) for text, own_kind in zip(self.notes, kinds, strict=True) if own_kind == kind]


def read_scorecard(path: Path) -> Scorecard:
    saved = read_json(path)
    if saved.get("format", FORMAT) > FORMAT:
        raise UserError(f"{path}: a newer worldgauge wrote this scorecard. Upgrade to read it.")
    return from_json(Scorecard, saved, path)


def read_samples(path: Path) -> list[Sample]:
    samples = []
    for line in path.read_bytes().splitlines():
        labels = json.loads(line)
        del labels["metrics"]  # the same values, normalised
        samples.append(Sample(labels.pop("sample_id"), labels.pop("unit"), labels.pop("raw"), labels))
    return samples
