"""An entry of a leaderboard: one generator, one model averaged over its seeds, or a paper's result.

It is a scorecard with its per-sample values, and answers the questions that tables and tests ask about them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import stdev
from typing import Literal

from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.metrics import Metric, MetricSet, leaves
from worldgauge.scoring.scorecard import Scorecard, read_samples, read_scorecard
from worldgauge.settings.generators import is_control
from worldgauge.settings.layout import RowStyle


@dataclass(eq=False)
class Entry:
    card: Scorecard
    samples: list[Sample]
    style: RowStyle = field(default_factory=RowStyle)
    seeds: list["Entry"] = field(default_factory=list)  # for a model: the generators whose mean it is
    notes: list[Note] = field(default_factory=list)  # about its seeds and its step
    is_published: bool = False
    why_unfinished: str = ""  # set if the config's `table_step` chose a step that is unfinished
    is_best_of_several: bool = False  # whether `table_step: best` picked it over other steps

    @property
    def name(self) -> str:
        return self.card.generator

    @property
    def label(self) -> str:
        return self.style.label or self.name

    @property
    def runs(self) -> list["Entry"]:
        """The generators behind this row."""
        return self.seeds or [self]

    @property
    def is_control(self) -> bool:
        return is_control(self.name)

    @property
    def source(self) -> Literal["control", "imported", "mixed", "computed", "published"]:
        if self.is_published:
            return "published"
        if self.is_control:
            return "control"
        if self.card.normalizer_only:
            return "imported"
        return "mixed" if self.card.dataset.upstream_results else "computed"

    def raw(self, metric: Metric) -> float | None:
        """The score on its own scale, or None if there is none."""
        score = self.card.metrics.per_metric.get(metric.id)
        return score.raw_score if score else None

    def seed_values(self, metric: Metric) -> list[float]:
        return [value for run in self.runs if (value := run.raw(metric)) is not None]

    def spread(self, metric: Metric) -> float | None:
        """The standard deviation between its seeds."""
        values = self.seed_values(metric)
        return stdev(values) if len(values) > 1 else None

    def has(self, metric_id: str) -> bool:
        return metric_id in self.card.metrics.leaderboard

    def imports(self, metric_id: str) -> bool:
        """Whether an imported score fills a gap among computed ones."""
        source = self.card.metrics.per_metric[metric_id].source if self.has(metric_id) else None
        return self.source == "mixed" and bool(source and source.startswith("imported"))

    @cached_property
    def pools_models(self) -> bool:
        """Whether its videos come from several models, as in a file of pairs. It then describes the judge."""
        if self.seeds:
            return any(seed.pools_models for seed in self.seeds)
        return len({sample.labels["model"] for sample in self.samples if "model" in sample.labels}) > 1

    def whole_cases(self, metric_set: MetricSet, metric_id: str) -> frozenset[str]:
        """The cases on which a metric is scored in full."""
        cases = self.units_by_metric.get(metric_id, frozenset())
        return (
            cases - {failure.id for failure in self.card.coverage.failed} if metric_set.averages_within_items else cases
        )

    def is_measured_by_item(self, metric_set: MetricSet, metric: Metric) -> bool:
        """False if a part of the score came as a total alone."""
        parts = [part for part in leaves(metric_set.metrics, metric.id) if self.has(part)]
        return bool(parts) and all(part in self.units_by_metric for part in parts)

    @cached_property
    def lost_cases(self) -> frozenset[str]:
        """The cases whose clips are missing or broken."""
        coverage = self.card.coverage
        return frozenset([*coverage.missing, *(failure.id for failure in coverage.failed)]) - set(coverage.unjudged)

    def sample_count(self, metric_id: str) -> int | None:
        """None if it is unknown, or there is no score."""
        score = self.card.metrics.per_metric.get(metric_id)
        return (score.sample_count or None) if score else None

    @cached_property
    def item_count(self) -> int | None:
        """How many items have any score. None if that is unknown, as for a row of a paper's table."""
        coverage = self.card.coverage
        if units := {sample.unit for sample in self.samples if sample.values}:
            return max(len(units), coverage.scored)
        if coverage.expected:
            return coverage.scored
        return max(filter(None, map(self.sample_count, self.card.metrics.per_metric)), default=None)

    @property
    def is_partial(self) -> bool:
        coverage = self.card.coverage
        return coverage.expected > 0 and coverage.scored < coverage.expected

    @property
    def coverage(self) -> str:
        """The items scored in full: `6 of 428`, just `6` if none are said to be expected, or `unknown`."""
        if self.card.coverage.expected or self.item_count is None:
            return self.card.coverage.in_words
        return str(self.item_count)

    @cached_property
    def units_by_metric(self) -> dict[str, frozenset[str]]:
        units: dict[str, set[str]] = {}
        for sample in self.samples:
            for metric in sample.values:
                units.setdefault(metric, set()).add(sample.unit)
        return {metric: frozenset(own) for metric, own in units.items()}

    def why_no_interval(self, metric: Metric) -> str | None:
        score = self.card.metrics.per_metric.get(metric.id)
        return score.interval_reason if score else None

    def interval(self, metric: Metric) -> list[float] | None:
        """The 95% interval, on the raw scale."""
        score = self.card.metrics.per_metric.get(metric.id)
        if not score or not score.interval:
            return None
        return sorted(round(metric.raw(bound), 6) for bound in score.interval)


def with_their_plugins(metric_set: MetricSet, entries: Collection[Entry]) -> MetricSet:
    return metric_set.with_plugins(plugin for entry in entries for plugin in entry.card.provenance.plugins)


def ranking_metric(metric_set: MetricSet, entries: Collection[Entry]) -> Metric:
    """The primary one. If no entry has it, as in a point-wise run, the nearest thing to it that some entry has."""
    choices = [metric_set.metrics[name] for name in (metric_set.primary, *metric_set.fallbacks)]
    return next((metric for metric in choices if any(entry.raw(metric) is not None for entry in entries)), choices[0])


def read_entries(scorecards: Sequence[Path], sample_files: Sequence[Path]) -> list[Entry]:
    return [
        Entry(read_scorecard(card), read_samples(samples))
        for card, samples in zip(scorecards, sample_files, strict=True)
    ]
