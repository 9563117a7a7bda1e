"""Scores on a group of cases, such as a category or a split, for the tables and the report alike.

A group is scored as the whole is: each metric's mean over its cases, and derived metrics from those means.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.scoring.bootstrap import UnitTable
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.metrics import with_derived

GroupsOf = Callable[[Sample], Iterable[str]]  # a sample may be in several groups, or in none


def scores_by_group(
    leaderboard: Leaderboard, label: str, runs: Sequence[Entry] | None = None, groups_of: GroupsOf | None = None
) -> dict[str, pd.DataFrame]:
    """By group: raw scores by generator and metric id, as `score_table` takes them. NaN where there is none.

    By default the rows are the leaderboard's runs, and a sample's group is the value of its `label`.
    """
    metrics, runs = leaderboard.metric_set.metrics, leaderboard.runs if runs is None else runs
    scores: dict[str, dict[str, dict[str, float]]] = {}
    for run in runs:
        for group, samples in samples_by_group(run.samples, groups_of or _by_label(label)).items():
            scores.setdefault(group, {})[run.name] = UnitTable.of(metrics, samples).overall()
        # A scorecard's own breakdown goes first: it has the authors' rounding, and a paper's row has nothing else.
        for row in run.card.details.get(f"by_{label}", []):
            stated = {metric: value for metric, value in row.items() if metric in metrics and value is not None}
            scores.setdefault(row[label], {}).setdefault(run.name, {}).update(stated)
    names = [run.name for run in runs]
    frames = {}
    for group, by_run in scores.items():
        cells = [[by_run.get(name, {}).get(metric, math.nan) for metric in metrics] for name in names]
        frames[group] = _with_equal_averages(leaderboard, pd.DataFrame(cells, names, list(metrics), dtype=float))
    return frames


def samples_by_group(samples: Iterable[Sample], groups_of: GroupsOf) -> dict[str, list[Sample]]:
    groups: dict[str, list[Sample]] = {}
    for sample in samples:
        for group in groups_of(sample):
            groups.setdefault(group, []).append(sample)
    return groups


def _by_label(label: str) -> GroupsOf:
    return lambda sample: [sample.labels[label]] if sample.labels.get(label) else []


def _with_equal_averages(leaderboard: Leaderboard, cells: pd.DataFrame) -> pd.DataFrame:
    """A group may lack some metrics altogether. Its average is over the same others in every row."""
    metrics = leaderboard.metric_set.metrics
    for average in [metric for metric in metrics.values() if metric.is_average]:
        parts = cells[leaderboard.parts_of(average)].dropna(axis="columns", how="all")
        kept = parts.reindex(columns=list(metrics))
        cells[average.id] = with_derived(metrics, {name: kept[name].to_numpy() for name in metrics})[average.id]
        cells[average.id] = cells[average.id].where(parts.notna().all(axis="columns"))
    return cells
