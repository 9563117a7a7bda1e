"""Groups generators into models, with one entry for each checkpoint.

Up to its scorecard, each seed and each step of a model is a generator of its own. They are joined only here: a
checkpoint's entry is the mean of its seeds, without runs that are unfinished or that copy another seed's videos.
One checkpoint stands for the model in tables: the last, the best, or the one that the config names.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from worldgauge.errors import UserError, some_of
from worldgauge.notes import Note
from worldgauge.scoring.comparability import Comparability
from worldgauge.scoring.entries import Entry, ranking_metric, with_their_plugins
from worldgauge.scoring.metrics import MetricSet
from worldgauge.scoring.pooling import pooled
from worldgauge.scoring.scorecard import Variant
from worldgauge.settings.layout import Layout, RowStyle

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
    metric_set = with_their_plugins(metric_set, entries)
    by_model: dict[str, list[Entry]] = {}
    for entry in entries:
        by_model.setdefault(entry.card.as_variant.model, []).append(entry)
    return [_model(metric_set, name, runs, layout.style_of(name)) for name, runs in by_model.items()]


def steps_as_rows(checkpoints: dict[int | None, Entry]) -> dict[int | None, Entry]:
    """So that one model's steps can compete with each other as rows do, each gets a name of its own."""
    return {
        step: replace(entry, card=entry.card.model_copy(update={"generator": str(step)}))
        for step, entry in checkpoints.items()
    }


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
    if style.table_step is None or list(checkpoints) == [None]:
        shown = list(checkpoints)[-1]
    elif style.table_step == "best":
        shown = _choose_best(metric_set, checkpoints)
    else:
        shown = style.table_step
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


def _choose_best(metric_set: MetricSet, checkpoints: dict[int | None, Entry]) -> int | None:
    """Returns the best of the steps that can be compared, or else the last. Its entry gets a note that says which."""
    rows = steps_as_rows(checkpoints)
    metric = ranking_metric(metric_set, rows.values())
    comparability = Comparability(metric_set, list(rows.values()))
    passed_over = {step: reason for step, row in rows.items() if (reason := comparability.reason(row.name, metric))}
    last = list(rows)[-1]
    if len(passed_over) == len(rows):
        text = f"For {checkpoints[last].label}, no best step can be chosen ({passed_over[last]}), so the last is shown."
        checkpoints[last].notes.append(Note(text, "chosen_step"))
        return last

    # Or losing its worst seed would help a step.
    seeds = {step: len(row.seed_values(metric)) for step, row in rows.items() if step not in passed_over}
    most = max(seeds.values())
    passed_over |= {step: f"it has {count} of {most} seeds" for step, count in seeds.items() if count < most}

    scores = {step: comparability.on_equal_terms(row).raw(metric) for step, row in rows.items()}
    merits = {
        step: metric.merit(score) for step, score in scores.items() if score is not None and step not in passed_over
    }
    best, *tied = [step for step, merit in merits.items() if merit == max(merits.values())]

    chosen = checkpoints[best]
    chosen.is_best_of_several = len(merits) > 1
    text = f"For {chosen.label}, step {best} was chosen on these cases, as the "
    if chosen.is_best_of_several:
        text += f"best of {len(merits)} by {metric.name}, so its scores are optimistic."
    else:
        text += f"only one that competes on {metric.name}."
    if tied:
        text += f" It ties with step {some_of([str(step) for step in tied])}, and is the earliest."
    if passed_over:
        named = [f"step {step} ({passed_over[step]})" for step in rows if step in passed_over]
        text += f" Passed over: {some_of(named, 4)}."
    chosen.notes.append(Note(text, "chosen_step"))
    return best
