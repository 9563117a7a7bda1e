"""Each paper's tables in its own layout, by file name."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import numpy as np

from worldgauge.benchmarks.worldreasonbench.cases import CATEGORIES
from worldgauge.reporting.score_table import column_of, score_table
from worldgauge.reporting.standings import Entry, Standings
from worldgauge.reporting.table import Column, Line, Table
from worldgauge.scoring.metric import Metric
from worldgauge.settings.names import CONTROL_PREFIX

Named = Iterator[tuple[str, Table]]
TRUTH = f"{CONTROL_PREFIX}ground_truth"


def paper_tables(standings: Standings) -> Named:
    layouts = {"memobench": _memobench, "worldreasonbench": _worldreasonbench}
    named = layouts.get(standings.scheme.target, _one_table)(standings)
    return ((name, table) for name, table in named if table.lines)


def _by_metric(standings: Standings, title: str, metrics: Sequence[Metric]) -> Table:
    return score_table(standings, title, list(map(column_of, metrics)), lambda entry: list(map(entry.raw, metrics)))


def _one_table(standings: Standings) -> Named:
    yield standings.scheme.target, _by_metric(standings, standings.scheme.name, standings.metrics)


def _memobench(standings: Standings) -> Named:
    official = [metric for metric in standings.metrics if metric.group != "memory"]

    def split_cells(split: str) -> Callable[[Entry], list[float | None]]:
        def cells(entry: Entry) -> list[float | None]:
            units = standings.units(entry, lambda sample: sample.labels.get("split") == split)
            scores = units.scores(units.sums.sum(0), units.counts.sum(0))
            return [None if np.isnan(scores[metric.id]) else float(scores[metric.id]) for metric in official]

        return cells

    yield "memobench", _by_metric(standings, "MemoBench", official)
    for split in ("synthetic", "real"):
        columns = list(map(column_of, official))
        yield f"memobench_{split}", score_table(standings, f"MemoBench, {split} clips", columns, split_cells(split))
    memory = [metric for metric in standings.metrics if metric.group == "memory"]
    yield "memobench_memory", _by_metric(standings, "Memory, which is not part of the official average", memory)
    yield "memobench_controls", _controls(standings)


def _best_rival(standings: Standings, metric: Metric, control: Entry) -> float | None:
    """Among the generators that were scored as the control was."""
    alike = [rival.raw(metric) for rival in standings.rivals if standings.alike_on(metric, rival, control)]
    return max((raw for raw in alike if raw is not None), key=metric.normalised, default=None)


def trivial_winners(standings: Standings, metric: Metric) -> list[str]:
    """The trivial videos that beat every generator on the same clips."""
    winners = []
    for control in (entry for entry in standings.entries if entry.is_control and entry.name != TRUTH):
        own, best = control.raw(metric), _best_rival(standings, metric, control)
        if own is not None and best is not None and metric.normalised(own) > metric.normalised(best):
            winners.append(control.name.removeprefix(CONTROL_PREFIX))
    return winners


def _controls(standings: Standings) -> Table:
    controls, lines = [entry for entry in standings.entries if entry.is_control], []
    for metric in (metric for metric in standings.metrics if any(c.raw(metric) is not None for c in controls)):
        values = [*(entry.raw(metric) for entry in controls), _best_rival(standings, metric, controls[0])]
        cells = [None if value is None else f"{value:.{metric.digits}f}" for value in values]
        lines.append(Line(metric.name, [*cells, ", ".join(trivial_winners(standings, metric))]))
    labels = [
        *(entry.name.removeprefix(CONTROL_PREFIX) for entry in controls),
        "Best generator",
        "Beats every generator",
    ]
    return Table(
        "Trivial videos, beside the generators scored on the same clips",
        [Column(label, 0, None) for label in labels],
        lines,
        corner="Metric",
    )


def _worldreasonbench(standings: Standings) -> Named:
    seen = {sample.labels.get("category") or "" for entry in standings.entries for sample in entry.samples}
    categories = [*(name for name in CATEGORIES if name in seen), *sorted(seen - {*CATEGORIES, ""})]
    columns, metrics = [Column(label) for label in ("Overall", *categories)], standings.scheme.metrics

    def score_pr(entry: Entry) -> list[float | None]:
        by_category = {row["category"]: row["score_pr"] for row in entry.card["details"].get("by_category", [])}
        return [
            None if v is None else 100 * v for v in (entry.raw(metrics["score_pr"]), *map(by_category.get, categories))
        ]

    def pointwise(entry: Entry) -> list[float | None]:
        rated = [sample for sample in entry.samples if "pointwise_score" in sample.values]
        groups = [
            [s.values["pointwise_score"] for s in rated if s.labels.get("category") == name] for name in categories
        ]
        means = [entry.raw(metrics["pointwise_score"]), *(fmean(group) if group else None for group in groups)]
        return [None if mean is None else 100 * (mean - 1) / 4 for mean in means]

    yield "worldreasonbench", score_table(standings, "WorldReasonBench: Score PR (%) by category", columns, score_pr)
    title = "WorldReasonBench: point-wise score as (S - 1) / 4 (%), as in the paper; scorecards have S / 5"
    yield "worldreasonbench_pointwise", score_table(standings, title, columns, pointwise)
    diagnostics = [metric for metric in standings.metrics if metric.group == "qa"]
    yield "worldreasonbench_diagnostics", _by_metric(standings, "WorldReasonBench: QA diagnostics", diagnostics)
