"""The one rule of what may be compared. Every rank, mark, test and figure follows from it.

Rows compete on a metric only if they were measured alike and on the same cases. A row is out if it lacks a clip that
one of the fullest rows has, so losing a clip never helps. A few cases that the judge left unscored are set aside for
all rows, which are then scored again without them.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from worldgauge.io.hashing import digest
from worldgauge.scoring.aggregate import scorecard_of
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.evaluation import Evaluation, Total
from worldgauge.scoring.metrics import Metric, MetricSet, leaves, with_derived
from worldgauge.scoring.pooling import pooled
from worldgauge.scoring.scorecard import MetricScore

MOST_UNJUDGED = 0.1  # the share of its cases that a row may have unjudged; one case is always allowed
# The settings that change a judge's answers. `rated_by` names the model that rated, if another one answered.
JUDGE_SETTINGS = ("media", "fps", "max_frames", "temperature", "max_tokens", "extra_body", "rated_by")

# Each reason completes "Not ranked: ...". These three hold for all rows of one judge alike.
WEAK_JUDGE = "the judge is SmolVLM, which is too weak to rank by"
FAILED_AUDIT = "the judge failed its audit"
CONSTANT_JUDGE = "the judge gives every clip the same score"
ABOUT_THE_JUDGE = (WEAK_JUDGE, FAILED_AUDIT, CONSTANT_JUDGE)
ALONE = "no other row was measured in the same way"
Reasons = dict[str, str]  # by row


class Comparability:
    """Which rows of one benchmark compete on which metric, and why the others do not."""

    def __init__(self, metric_set: MetricSet, rivals: Sequence[Entry]) -> None:
        """`rivals` are the rows that could be ranked: all but the controls and a paper's rows."""
        self._metric_set = metric_set
        self._rivals = {entry.name: entry for entry in rivals}
        self.set_aside: dict[str, frozenset[str]] = {}  # by metric: the cases that count for no competing row

        # First, the rows that compete on no metric at all.
        self._out: Reasons = {entry.name: reason for entry in rivals if (reason := _why_never_ranked(entry))}
        self._out |= _on_other_cases(rivals)
        self._alike = [entry for entry in rivals if entry.name not in self._out]
        for trait, reason in _SET_UP:
            self._alike = _keep_largest_group(self._alike, trait, reason, self._out)
        self._out = _with_fewer_items(self._alike) | self._out

        # Then those that are out on one measured metric, and so on every metric that is derived from it.
        metrics = metric_set.metrics.values()
        measured = [metric for metric in metrics if not metric.parts and not metric.describes_judge]
        self._out_of = {metric.id: self._reasons_on(metric) for metric in measured}
        self._constant = _constant_metrics(metric_set, self._alike)
        self._parts = {metric.id: self._parts_of(metric) for metric in metrics}
        self._reasons = {(name, metric.id): self._reason(name, metric) for name in self._rivals for metric in metrics}

    def reason(self, name: str, metric: Metric) -> str:
        """Why a row does not compete on a metric. Empty if it does."""
        return self._reasons[name, metric.id]

    def parts_of(self, metric: Metric) -> list[str]:
        """The metrics that it rests on. For an average, those that it is over in every row."""
        return self._parts[metric.id]

    def on_equal_terms(self, entry: Entry) -> Entry:
        """The row scored again without the cases that are set aside, and with its averages over the shared parts."""
        metrics = self._metric_set.metrics
        if not entry.is_published:
            set_aside = {
                name: cases
                for name, cases in self.set_aside.items()
                if entry.is_control or not self.reason(entry.name, metrics[name])
            }
            entry = _without_cases(self._metric_set, entry, set_aside)
        for metric in metrics.values():
            if metric.is_average:
                entry = _averaged_over(self._metric_set, entry, metric, self.parts_of(metric))
        return entry

    def _reason(self, name: str, metric: Metric) -> str:
        if name in self._out:
            return self._out[name]
        entry = self._rivals[name]
        parts = self.parts_of(metric)
        if not metric.is_average:
            if entry.raw(metric) is None:
                return f"it has no {metric.name}"
            parts = [part for part in parts if entry.has(part)]  # a derived score can be imported without its parts
        reasons = [reason for part in parts if (reason := self._out_of.get(part, {}).get(name))]
        if reasons:
            return min(reasons, key=lambda reason: reason in ABOUT_THE_JUDGE)
        if not parts:
            return f"it has no {metric.name}" if entry.raw(metric) is None else self._judge_problem(entry, metric)
        # A constant part cannot reorder a score that has other parts.
        return CONSTANT_JUDGE if set(parts) <= self._constant else ""

    def _parts_of(self, metric: Metric) -> list[str]:
        """An average leaves out a part that only a few rows import."""
        parts = leaves(self._metric_set.metrics, metric.id)
        if not metric.is_average:
            return parts
        rows = self._alike or list(self._rivals.values())  # the column is one average even if nobody competes
        return [
            part
            for part in parts
            if any(entry.has(part) and not entry.imports(part) for entry in rows)
            or 2 * sum(entry.has(part) for entry in rows) > len(rows)
        ]

    def _judge_problem(self, entry: Entry, metric: Metric) -> str:
        """Why the row's judge cannot be trusted on this metric. Empty if it can."""
        judge = entry.card.provenance.judge
        if judge is None or metric.group not in self._metric_set.judged_groups:
            return ""
        if judge.is_smolvlm:
            return WEAK_JUDGE
        if any(run.card.judge_audit and not run.card.judge_audit.passed for run in entry.runs):
            return FAILED_AUDIT
        return "more than one model answered as its judge" if len(_answering_models(entry)) > 1 else ""

    def _reasons_on(self, metric: Metric) -> Reasons:
        reasons = {entry.name: f"it has no {metric.name}" for entry in self._alike if not entry.has(metric.id)}
        for entry in self._alike:
            if entry.name not in reasons and (problem := self._judge_problem(entry, metric)):
                reasons[entry.name] = problem
        rows = [entry for entry in self._alike if entry.name not in reasons]
        rows = _keep_largest_group(
            rows, lambda entry: entry.imports(metric.id), f"its {metric.name} has another origin", reasons
        )
        if metric.group in self._metric_set.judged_groups:
            rows = _keep_largest_group(rows, _judging, "it had another judge or protocol", reasons)
        self._hold_to_the_same_cases([entry for entry in rows if metric.id in entry.units_by_metric], metric, reasons)
        return reasons

    def _hold_to_the_same_cases(self, rows: list[Entry], metric: Metric, reasons: Reasons) -> None:
        """Adds to `reasons` the rows that lack too much, and sets aside the cases that the others do not share."""
        whole = {run: run.whole_cases(self._metric_set, metric.id) for entry in rows for run in entry.runs}
        made = [whole[run] | set(run.card.coverage.unjudged) for run in whole]
        most = max(map(len, made), default=0)
        # A row with fewer cases is out anyway, and a stray one of its own must not put the fullest rows out.
        of_fullest = frozenset().union(*(own for own in made if len(own) == most))
        cases = of_fullest & frozenset().union(*whole.values())
        refused = of_fullest & {case for run in whole for case in run.card.coverage.unjudged}
        for entry in rows:
            lacking: set[str] = set()
            unjudged = 0
            for run in entry.runs:
                lacking |= (cases - whole[run] - set(run.card.coverage.unjudged)) | (run.lost_cases & refused)
                unjudged = max(unjudged, len(cases - whole[run]))
            if lacking:
                reasons[entry.name] = f"it lacks {len(lacking)} of the {len(cases | lacking)} cases"
            elif unjudged > max(1, MOST_UNJUDGED * len(cases)):
                reasons[entry.name] = f"the judge left {unjudged} of the {len(cases)} cases unscored"
        competing = [entry for entry in rows if entry.name not in reasons]
        runs = [run for entry in competing for run in entry.runs]
        if len(runs) < 2:
            return
        shared = frozenset.intersection(*(whole[run] for run in runs))
        scored = frozenset().union(*(run.units_by_metric.get(metric.id, ()) for run in runs))
        if not shared:
            reasons |= {entry.name: "no case is scored for every row" for entry in competing}
        elif scored - shared:
            self.set_aside[metric.id] = scored - shared


def without_scores(entry: Entry, metrics: Collection[str], reason: str) -> Entry:
    """The row with these metrics unavailable, for this reason."""
    absent = dict.fromkeys(["raw_score", "score", "normalized_score", "interval"]) | {
        "available": False,
        "reason": reason,
    }
    return _with_scores(
        entry, {name: entry.card.metrics.per_metric[name].model_copy(update=absent) for name in metrics}
    )


def own_cases_of(entries: Sequence[Entry]) -> str:
    """The digest of the user's own cases that a ranking is about; empty if it is about the benchmark's.

    The rows that were computed here decide. Among imported rows alone, the benchmark's cases come first.
    """
    computed = [entry for entry in entries if not entry.card.normalizer_only]
    return min((entry.card.provenance.own_cases for entry in computed or entries), default="")


def _on_other_cases(rivals: Sequence[Entry]) -> Reasons:
    ranked = own_cases_of(rivals)
    reason = "it was not scored on these scenes" if ranked else "it was scored on own scenes, not on the benchmark's"
    return {entry.name: reason for entry in rivals if entry.card.provenance.own_cases != ranked}


def _why_never_ranked(entry: Entry) -> str:
    if entry.why_unfinished:
        return entry.why_unfinished
    if not entry.card.metrics.leaderboard:
        return "nothing of it is scored"
    if any(run.card.notes_of("not_generated") for run in entry.runs):
        return "it has copies of the truth among its clips"
    return "it pools several models' videos" if entry.pools_models else ""


def _origin(entry: Entry) -> Hashable:
    """An imported scorecard of ours says how it was made, as a computed one does. Other imports do not."""
    provenance = entry.card.provenance
    is_known = not entry.card.normalizer_only or bool(provenance.preset or provenance.prompts)
    return is_known, bool(entry.units_by_metric)


def _backbones(entry: Entry) -> Hashable:
    provenance = entry.card.provenance
    weights = frozenset((name, each.sha256) for name, each in provenance.weights.items())
    return weights, provenance.preset, provenance.precision, provenance.clip_activation


def _generation_prompts(entry: Entry) -> Hashable:
    return frozenset(run.card.provenance.prompt_field for run in entry.runs)


# What must be equal between rows that compete, each with the reason for a row in which it differs.
_SET_UP: list[tuple[Callable[[Entry], Hashable], str]] = [
    (_origin, "imported and computed rows, or totals and per-item scores, were not measured alike"),
    (_backbones, "it has other backbones"),
    (_generation_prompts, "its videos were made from other prompts"),
]


def _answering_models(entry: Entry) -> frozenset[str]:
    judges = [run.card.provenance.judge for run in entry.runs]
    return frozenset(model for judge in judges if judge for model in judge.models)


def _judging(entry: Entry) -> Hashable:
    provenance = entry.card.provenance
    settings = [getattr(provenance.judge, key, None) or None for key in JUDGE_SETTINGS]
    return _answering_models(entry), digest([provenance.prompts, settings])


def _keep_largest_group(
    rows: list[Entry], trait: Callable[[Entry], Hashable], reason: str, out: Reasons
) -> list[Entry]:
    """Groups the rows by a trait, returns one group, and adds the rest to `out`.

    That group is the largest, but one with two or more computed rows goes before one of imported rows.
    """
    groups: dict[Hashable, list[Entry]] = {}
    for entry in rows:
        groups.setdefault(trait(entry), []).append(entry)
    if len(groups) < 2:
        return rows

    def priority(group: list[Entry]) -> tuple[bool, int, bool]:
        computed = sum(not entry.card.normalizer_only for entry in group)
        return computed > 1, len(group), computed > 0

    largest = max(groups.values(), key=priority)
    out |= {entry.name: reason for entry in rows if entry not in largest}
    if len(largest) == 1:  # a first place would read as a win over the others
        out[largest[0].name] = ALONE
    return largest


def _with_fewer_items(rows: list[Entry]) -> Reasons:
    """Totals do not name their cases, so their counts must do. A lone row that is mostly missing leads nothing."""
    most = max((entry.item_count or 0 for entry in rows), default=0)
    reasons = {}
    for entry in rows:
        count, expected = entry.item_count, entry.card.coverage.expected
        if count and not entry.units_by_metric and count < most:
            reasons[entry.name] = f"it lacks {most - count} of the {most} cases"
        elif count and len(rows) == 1 and 2 * count < expected:
            reasons[entry.name] = f"it lacks {expected - count} of the {expected} cases"
    return reasons


def _constant_metrics(metric_set: MetricSet, rows: list[Entry]) -> set[str]:
    """The metrics of each judged group in which no score varies at all."""
    samples = [sample for entry in rows for sample in entry.samples]
    constant: set[str] = set()
    for group in metric_set.judged_groups:
        names = [metric.id for metric in metric_set.metrics.values() if metric.group == group and not metric.parts]
        values = [[sample.values[name] for sample in samples if name in sample.values] for name in names]
        if all(len(set(own)) < 2 for own in values) and any(len(own) > 1 for own in values):
            constant.update(names)
    return constant


def _without_cases(metric_set: MetricSet, entry: Entry, cases: Mapping[str, frozenset[str]]) -> Entry:
    """The row scored again without some cases, which are given by metric."""
    changed = {metric for metric, units in entry.units_by_metric.items() if units & cases.get(metric, frozenset())}
    if not changed:
        return entry
    if entry.seeds:
        return _with_seeds(metric_set, entry, [_without_cases(metric_set, seed, cases) for seed in entry.seeds])
    samples = [
        replace(
            each, values={name: value for name, value in each.values.items() if each.unit not in cases.get(name, ())}
        )
        for each in entry.samples
    ]
    stated = [
        metric for metric in metric_set.metrics.values() if not metric.parts and metric.id not in entry.units_by_metric
    ]
    totals = {metric.id: Total(value) for metric in stated if (value := entry.raw(metric)) is not None}
    scores = scorecard_of(metric_set, entry.name, Evaluation(samples, totals)).metrics.per_metric
    affected = {
        name: score for name, score in scores.items() if not changed.isdisjoint(leaves(metric_set.metrics, name))
    }
    rescored = _with_scores(entry, affected)
    rescored.card.details = {}  # its breakdowns were over all cases
    return replace(rescored, samples=samples)


def _averaged_over(metric_set: MetricSet, entry: Entry, average: Metric, parts: Collection[str]) -> Entry:
    """The row with its average over these parts alone. A row that lacks one of them has no average."""
    own = {part for part in average.parts if entry.has(part)}
    if not parts or own == set(parts) or entry.raw(average) is None:
        return entry
    if entry.seeds:
        return _with_seeds(
            metric_set, entry, [_averaged_over(metric_set, seed, average, parts) for seed in entry.seeds]
        )
    if not own.issuperset(parts):
        return without_scores(entry, [average.id], "it lacks some of the metrics that the column averages")
    values = {name: np.array(entry.raw(each) if name in parts else np.nan) for name, each in metric_set.metrics.items()}
    value = round(float(with_derived(metric_set.metrics, values)[average.id]), 10)
    score = average.normalised(value)
    changes = {"raw_score": value, "score": score, "normalized_score": score, "interval": None}
    return _with_scores(entry, {average.id: entry.card.metrics.per_metric[average.id].model_copy(update=changes)})


def _with_scores(entry: Entry, scores: Mapping[str, MetricScore]) -> Entry:
    card = entry.card.model_copy(deep=True)
    for name, score in scores.items():
        card.metrics.per_metric[name] = score.model_copy(update={"source": card.metrics.per_metric[name].source})
        card.metrics.leaderboard.pop(name, None)
        if score.score is not None:
            card.metrics.leaderboard[name] = score.score
    return replace(entry, card=card)


def _with_seeds(metric_set: MetricSet, entry: Entry, seeds: list[Entry]) -> Entry:
    again = pooled(metric_set, entry.card.as_variant, seeds)
    return replace(entry, card=again.card, samples=again.samples, seeds=seeds)
