"""Groups generators into models, with one entry for each checkpoint.

Up to its scorecard, each seed and each step of a model is a generator of its own. They are joined only here: a
checkpoint's entry is the mean of its seeds, without runs that are unfinished or that copy another seed's videos.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

from worldgauge.errors import UserError, some_of
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import FEWEST_UNITS, Bounds, UnitTable, intervals
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric, MetricSet
from worldgauge.scoring.scorecard import MetricScore, Variant
from worldgauge.scoring.seeds import mean_over_seeds
from worldgauge.settings.root import Layout, RowStyle

NO_INTERVAL = f"the items are too few or all alike, where an interval needs {FEWEST_UNITS} for each seed"
FINISHED = 0.9  # a finished run has this share of the cases of its model's fullest run


@dataclass(frozen=True)
class Model:
    name: str
    checkpoints: dict[int | None, Entry]  # by rising step; None for a model without steps
    in_tables: Entry  # the checkpoint that stands for it: the last, or its `table_step`

    @property
    def steps(self) -> list[int]:
        return [step for step in self.checkpoints if step is not None]

    @property
    def has_variants(self) -> bool:
        return any(entry.seeds for entry in self.checkpoints.values())


def models_of(metric_set: MetricSet, entries: Sequence[Entry], layout: Layout) -> list[Model]:
    """The models of one benchmark's entries, in the order of their first generators."""
    metric_set = metric_set.with_plugins(plugin for entry in entries for plugin in entry.card.provenance.plugins)
    by_model: dict[str, list[Entry]] = {}
    for entry in entries:
        by_model.setdefault(entry.card.as_variant.model, []).append(entry)
    return [_model(metric_set, name, runs, layout.style_of(name)) for name, runs in by_model.items()]


def pooled(metric_set: MetricSet, variant: Variant, seeds: list[Entry]) -> Entry:
    """One entry with the mean of the seeds' scores. Its coverage is that of its least complete seed."""
    card = min(seeds, key=lambda seed: seed.card.coverage.scored).card.model_copy(deep=True)
    card.generator, card.variant = variant.model, variant
    card.deviations = list(dict.fromkeys(text for seed in seeds for text in seed.card.deviations))
    if len(seeds) > 1:
        tables = {seed: UnitTable.of(metric_set.metrics, seed.samples) for seed in seeds}
        for metric in metric_set.metrics.values():
            scored = {seed: table for seed, table in tables.items() if seed.raw(metric) is not None}
            if scored:
                score = card.metrics.per_metric[metric.id] = _mean_score(metric_set, metric, scored)
                card.metrics.leaderboard[metric.id] = score.score or 0.0
    return Entry(card, [sample for seed in seeds for sample in seed.samples], seeds=seeds)


def interval_within(metric_set: MetricSet, entry: Entry, metric: Metric, label: str, value: str) -> Bounds | None:
    """An entry's interval on only those samples whose `label` has this value."""
    tables = [
        UnitTable.of(metric_set.metrics, [sample for sample in run.samples if sample.labels.get(label) == value])
        for run in entry.runs
    ]
    return _interval(tables, metric) if len(tables) > 1 else intervals(tables[0]).get(metric.id)


def _model(metric_set: MetricSet, name: str, runs: list[Entry], style: RowStyle) -> Model:
    if len(runs) == 1 and runs[0].card.variant is None:
        alone = replace(runs[0], style=style)
        return Model(name, {None: alone}, alone)
    runs = sorted(runs, key=lambda run: (run.card.as_variant.step or 0, run.card.as_variant.seed or 0))
    left_out, by_step = _left_out(runs), _by_step(runs)
    checkpoints = {
        step: _checkpoint(metric_set, Variant(model=name, step=step), seeds, style)
        for step, seeds in _by_step([run for run in runs if run not in left_out]).items()
    }
    has_steps = list(checkpoints) != [None]
    shown = style.table_step if has_steps and style.table_step is not None else list(checkpoints)[-1]
    if shown in checkpoints:
        in_tables = checkpoints[shown]
    elif shown in by_step:
        in_tables = _checkpoint(metric_set, Variant(model=name, step=shown), by_step[shown], style)
        in_tables.why_unfinished = f"its table_step, {shown}, is unfinished"
    else:
        steps = some_of([str(step) for step in by_step], 12)
        raise UserError(
            f"The table_step of {name} is {shown}, but on {metric_set.name} it has only these steps: {steps}."
        )
    lacking = {run.card.as_variant.seed for run in runs} - {run.card.as_variant.seed for run in by_step[shown]}
    if lacking:
        seeds = some_of(sorted(map(str, lacking)))
        text = f"{in_tables.label} at step {shown} is missing the folder of seed {seeds}, which other steps have."
        in_tables.notes.append(Note(text, "coverage"))
    if left_out:
        named = [f"{_run_in_words(run)} ({reason})" for run, reason in left_out.items()]
        in_tables.notes.append(Note(f"Left out of {in_tables.label}: {some_of(named, 6)}.", "coverage"))
    return Model(name, checkpoints, in_tables)


def _left_out(runs: list[Entry]) -> dict[Entry, str]:
    """The runs that are unfinished, or that repeat another seed's videos, each with its reason."""
    counts = {run: run.card.coverage.expected - len(run.lost_cases) for run in runs}
    reasons = {}
    for run, count in counts.items():
        if count < FINISHED * max(counts.values()):
            reasons[run] = f"unfinished, with {count} of {run.card.coverage.expected} cases"
    for seeds in _by_step([run for run in runs if run not in reasons]).values():
        for first, later in combinations(seeds, 2):
            if first not in reasons and _is_copy(later, first):
                reasons[later] = f"a copy of {_run_in_words(first)}"
    return reasons


def _is_copy(one: Entry, other: Entry) -> bool:
    own, others = one.card.provenance.videos, other.card.provenance.videos
    shared = own.keys() & others.keys()
    return bool(shared) and all(own[name] == others[name] for name in shared)


def _by_step(runs: Iterable[Entry]) -> dict[int | None, list[Entry]]:
    by_step: dict[int | None, list[Entry]] = {}
    for run in runs:
        by_step.setdefault(run.card.as_variant.step, []).append(run)
    return by_step


def _checkpoint(metric_set: MetricSet, variant: Variant, seeds: list[Entry], style: RowStyle) -> Entry:
    entry = replace(pooled(metric_set, variant, seeds), style=style)
    who = entry.label if variant.step is None else f"{entry.label} at step {variant.step}"
    numbers = [str(run.card.as_variant.seed) for run in seeds if run.card.as_variant.seed is not None]
    if numbers:
        entry.notes = [Note(f"{who}: {'the mean of seeds' if len(numbers) > 1 else 'seed'} {some_of(numbers, 8)}.")]
    elif variant.step is not None:
        entry.notes = [Note(f"{entry.label} is at step {variant.step}.")]
    return entry


def _run_in_words(run: Entry) -> str:
    numbers = run.card.as_variant.model_dump(include={"step", "seed"}, exclude_none=True)
    return " ".join(f"{kind} {number}" for kind, number in numbers.items()) or run.name


def _mean_score(metric_set: MetricSet, metric: Metric, seeds: dict[Entry, UnitTable]) -> MetricScore:
    scores = [seed.card.metrics.per_metric[metric.id] for seed in seeds]
    if len(scores) == 1:
        return scores[0]
    mean = round(fmean(score.raw_score or 0.0 for score in scores), 10)
    has_items = all(seed.is_measured_by_item(metric_set, metric) for seed in seeds)
    bounds = _interval(list(seeds.values()), metric) if has_items else None
    changes = {
        "raw_score": mean,
        "score": metric.normalised(mean),
        "normalized_score": metric.normalised(mean),
        "sample_count": min(score.sample_count or 0 for score in scores) or None,
        "interval": sorted(map(metric.normalised, bounds)) if bounds else None,
        "interval_reason": NO_INTERVAL if has_items and not bounds else None,
    }
    return scores[0].model_copy(update=changes)


def _interval(seeds: Sequence[UnitTable], metric: Metric) -> Bounds | None:
    estimate = mean_over_seeds(seeds, metric.id)
    if estimate is None or estimate.interval is None:
        return None
    low, high = estimate.interval
    return max(low, metric.low), min(high, metric.high)
