"""What a benchmark measures.

A `Metric` declares its range, its direction and how it is normalised. It is either measured for each sample, or
derived from the totals of other metrics, its `parts`. A `MetricSet` holds all the metrics of one benchmark.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

PLUGIN_GROUP = "plugins"
OWN_CASES_TITLE = "Own scenes, by "
Values = Mapping[str, np.ndarray]  # metric id to raw values, NaN where unavailable


@dataclass(frozen=True)
class Metric:
    id: str
    name: str
    group: str
    low: float = 0.0
    high: float = 1.0
    higher_is_better: bool = True  # of the raw score
    zero: float = 0.0  # the raw value that is normalised to 0
    one: float = 1.0  # and the one that is normalised to 1
    column: str = ""  # its name in leaderboard.csv, if not the id
    short: str = ""  # its name in the paper
    digits: int = 3
    unit: str = ""  # what tables say of its scale, if not its range
    is_bounded: bool = True  # false where a protocol counts values outside its range
    describes_judge: bool = False  # it rates the judge and not a generator, so nobody is ranked on it
    parts: tuple[str, ...] = ()  # for a derived metric: the metrics whose totals it combines
    combine: Callable[[Values], np.ndarray] | None = None
    is_average: bool = False  # whether it is the mean of whichever of its parts are available

    def normalised(self, raw: Any) -> Any:
        return (raw - self.zero) / (self.one - self.zero)

    def raw(self, normalised: float) -> float:
        return self.zero + normalised * (self.one - self.zero)

    def merit(self, raw: float) -> float:
        """The score with a sign that makes higher better, for sorting."""
        return raw if self.higher_is_better else -raw

    @property
    def scale(self) -> str:
        """Of the raw score, for readers. A plugin's metric has none."""
        if self.unit or not np.isfinite([self.low, self.high]).all():
            return self.unit
        return f"{self.low:g}–{self.high:g}" if self.low >= 0 else f"−{-self.low:g} to {self.high:g}"

    @property
    def is_plugin(self) -> bool:
        return self.group == PLUGIN_GROUP


@dataclass(frozen=True)
class PluginMetric:
    """What a user's plugin declares about one of its metrics."""

    id: str
    higher_is_better: bool
    digits: int
    file: str
    sha256: str

    def as_metric(self) -> Metric:
        """It has no range, and normalising leaves it as it is."""
        return Metric(self.id, self.id, PLUGIN_GROUP, -np.inf, np.inf, self.higher_is_better, digits=self.digits)


@dataclass(frozen=True)
class MetricSet:
    """A benchmark's names and metrics, and what scorecards and leaderboards need to know about them."""

    target: str  # its name in the config, in result paths and as a Snakemake target
    id: str  # its name in scorecards
    name: str  # its name for readers
    metrics: dict[str, Metric]
    primary: str  # the metric that ranks the generators
    fallbacks: tuple[str, ...] = ()  # the metrics that rank them instead, if no generator has the primary one
    published_items: int = 0  # how many items the whole benchmark has; a run may expect fewer
    category_label: str = "category"  # the label of its samples that holds their category
    judged_groups: tuple[str, ...] = ()  # the groups of metrics that a judge scores
    portable_groups: tuple[str, ...] = ()  # the groups for which the portable preset uses a stand-in model
    averages_within_items: bool = False  # if so, an item that failed in part still has a value, from the rest
    removed_metrics: tuple[str, ...] = ()  # their ids and headings, since stored results may still name them
    headings: Mapping[str, str] = field(default_factory=dict)  # by group of metrics: what tables print over them

    def with_plugins(self, plugins: Iterable[PluginMetric]) -> "MetricSet":
        return replace(self, metrics=self.metrics | {plugin.id: plugin.as_metric() for plugin in plugins})

    def on_cases(self, own_cases: str) -> "MetricSet":
        """As titles name it. `own_cases` is that of a `Provenance`: results on those are not the benchmark's."""
        if not own_cases or self.name.startswith(OWN_CASES_TITLE):
            return self
        return replace(self, name=f"{OWN_CASES_TITLE}{self.name}'s metrics", published_items=0)


def leaves(metrics: Mapping[str, Metric], metric: str) -> list[str]:
    """The per-sample metrics that a metric is computed from, each once. A per-sample metric is its own only leaf."""
    found = [leaf for part in metrics[metric].parts for leaf in leaves(metrics, part)]
    return list(dict.fromkeys(found)) or [metric]


def outermost(metrics: Sequence[Metric]) -> list[Metric]:
    """Those that are no part of another among them."""
    parts = {part for metric in metrics for part in metric.parts}
    return [metric for metric in metrics if metric.id not in parts]


def with_derived(metrics: Mapping[str, Metric], means: Values) -> dict[str, np.ndarray]:
    """Adds the derived metrics, elementwise, so that one call serves a score and all of its resamples."""
    values = dict(means)
    for metric in metrics.values():
        if metric.combine:
            values[metric.id] = metric.combine({part: values[part] for part in metric.parts})
    return values
