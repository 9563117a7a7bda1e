"""The `Leaderboard`: one benchmark's entries on equal terms, with their ranks.

`scoring/comparability.py` decides who competes with whom. Every table, figure and page takes its rows from here.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import pandas as pd

from worldgauge.errors import some_of
from worldgauge.notes import Note
from worldgauge.scoring.aggregate import scorecard_of
from worldgauge.scoring.comparability import ABOUT_THE_JUDGE, Comparability, own_cases_of, without_scores
from worldgauge.scoring.entries import Entry, ranking_metric, with_their_plugins
from worldgauge.scoring.evaluation import Evaluation, PublishedResults, Total
from worldgauge.scoring.metrics import Metric, MetricSet, leaves
from worldgauge.settings.generators import CONTROL_PREFIX, TRUTH_CONTROL
from worldgauge.settings.layout import RowStyle, TableSettings

PUBLISHED_PREFIX = "published/"  # of such a row's name; no generator can have a slash in its own


class Leaderboard:
    """The `entries` are the `rivals`, which can be ranked, and the `controls`, which cannot.

    A paper's rows are `published`: they stand beside the entries and take no rank. `metrics` are those that some entry
    has a score for.
    """

    def __init__(
        self,
        metric_set: MetricSet,
        entries: Sequence[Entry],
        options: TableSettings | None = None,
        paper: PublishedResults | None = None,
    ) -> None:
        self.own_cases = own_cases_of(entries)
        metric_set, paper = metric_set.on_cases(self.own_cases), None if self.own_cases else paper
        self.options, self.paper = options or TableSettings(), paper
        self.metric_set = with_their_plugins(metric_set, entries)
        self._comparability = Comparability(self.metric_set, [entry for entry in entries if not entry.is_control])
        self.entries = [self._comparability.on_equal_terms(entry) for entry in entries]
        self.rivals = [entry for entry in self.entries if not entry.is_control]
        self.controls = [entry for entry in self.entries if entry.is_control]
        published = _published_entries(metric_set, paper) if paper else []
        self.published = [self._comparability.on_equal_terms(self._beside_ours(entry)) for entry in published]
        self.metrics = [
            metric
            for metric in self.metric_set.metrics.values()
            if any(entry.raw(metric) is not None for entry in self.entries)
        ]
        self.ranked_by = ranking_metric(self.metric_set, self.entries)

    # Who competes

    def reason(self, entry: Entry, metric: Metric | None = None) -> str:
        """Why one of the rivals does not compete, by default for a rank. Empty if it does."""
        return self._comparability.reason(entry.name, metric or self.ranked_by)

    def competes(self, entry: Entry, metric: Metric) -> bool:
        return not (entry.is_control or entry.is_published or metric.describes_judge or self.reason(entry, metric))

    def can_be_tested(self, entry: Entry, metric: Metric) -> bool:
        return self.competes(entry, metric) and self.has_item_scores(entry, metric)

    def has_item_scores(self, entry: Entry, metric: Metric) -> bool:
        """Whether the score is made of just its per-item scores, as a test needs. An average may omit some of them."""
        parts = {part for part in leaves(self.metric_set.metrics, metric.id) if entry.has(part)}
        return entry.is_measured_by_item(self.metric_set, metric) and parts <= set(self.parts_of(metric))

    def unranked(self, metric: Metric | None = None) -> dict[str, str]:
        """By name, why each rival does not compete. If the judge is why nobody competes, no row is singled out."""
        reasons = {entry.name: reason for entry in self.rivals if (reason := self.reason(entry, metric))}
        if len(reasons) < len(self.rivals):
            return reasons
        return {name: reason for name, reason in reasons.items() if reason not in ABOUT_THE_JUDGE}

    def parts_of(self, metric: Metric) -> list[str]:
        """The metrics that it is computed from. For an average, those that it is over in every row."""
        return self._comparability.parts_of(metric)

    def is_stand_in(self, entry: Entry, metric: Metric) -> bool:
        """Whether a score rests on the portable preset's model, in place of the paper's."""
        parts = [
            part for part in leaves(self.metric_set.metrics, metric.id) if entry.has(part) and not entry.imports(part)
        ]
        has_stand_in = any(self.metric_set.metrics[part].group in self.metric_set.portable_groups for part in parts)
        return has_stand_in and entry.card.provenance.preset == "portable"

    def is_by_smolvlm(self, entry: Entry, metric: Metric) -> bool:
        judge = entry.card.provenance.judge
        is_judged = metric.group in self.metric_set.judged_groups and entry.has(metric.id)
        return is_judged and judge is not None and judge.is_smolvlm

    def notes(self, metrics: Sequence[Metric] = ()) -> list[Note]:
        """What holds for whole columns of these metrics, or else for the ranks."""
        metrics = [metric for metric in metrics or [self.ranked_by] if not metric.describes_judge]
        reasons = [{self.reason(entry, metric) for entry in self.rivals} for metric in metrics]
        notes = []
        for reason in ABOUT_THE_JUDGE:
            if any(reason in own and "" not in own for own in reasons):
                notes.append(
                    Note(
                        f"No judged score is ranked or marked: {reason}.",
                        "judge",
                        f"Judged scores are unranked: {reason}.",
                    )
                )
        parts = {part for metric in metrics for part in leaves(self.metric_set.metrics, metric.id)}
        cases = sorted({case for part in parts for case in self._comparability.set_aside.get(part, ())})
        if cases:
            text = f"{len(cases)} case(s) count for no ranked row, since one of them has no full score there"
            notes.append(Note(f"{text} (id {some_of(cases, 3)}).", "coverage"))
        return notes

    # The rows and their ranks

    @property
    def runs(self) -> list[Entry]:
        """Every generator and published row, for tables to take their cells from."""
        return [run for entry in [*self.published, *self.entries] for run in entry.runs]

    @cached_property
    def in_order(self) -> list[Entry]:
        """The ranked, best first; then the others as the config has them; then the controls."""
        return sorted(self.entries, key=lambda entry: (entry.is_control, self.rank(entry) or len(self.entries) + 1))

    def rank(self, entry: Entry) -> int | None:
        return self.ranks.get(entry.name)

    @cached_property
    def ranks(self) -> dict[str, int]:
        """By name, for the rivals that compete on `ranked_by`."""
        competing = [entry for entry in self.rivals if not self.reason(entry)]
        return ranks_on(self.ranked_by, {entry.name: entry.raw(self.ranked_by) for entry in competing})

    @property
    def audit_in_words(self) -> str:
        return next((entry.card.judge_audit.in_words for entry in self.entries if entry.card.judge_audit), "")

    # The controls

    def best_rival(self, metric: Metric, control: Entry) -> float | None:
        """The best score among the generators that were scored on the same clips and components as the control."""
        basis = self._basis(metric, control)
        alike = [rival.raw(metric) for rival in self.rivals if basis and self._basis(metric, rival) == basis]
        return max((raw for raw in alike if raw is not None), key=metric.merit, default=None)

    def trivial_winners(self, metric: Metric) -> list[str]:
        """The trivial videos that beat every generator on the same clips."""
        winners = []
        for control in self.controls:
            own, best = control.raw(metric), self.best_rival(metric, control)
            if control.name == TRUTH_CONTROL or own is None or best is None:
                continue
            if metric.merit(own) > metric.merit(best):
                winners.append(control.name.removeprefix(CONTROL_PREFIX))
        return winners

    def _basis(self, metric: Metric, entry: Entry) -> dict[str, frozenset[str]]:
        """The components that a score rests on, each with its units."""
        parts = leaves(self.metric_set.metrics, metric.id)
        return {part: units for part, units in entry.units_by_metric.items() if part in parts}

    # A paper's rows

    def _beside_ours(self, published: Entry) -> Entry:
        """A published row loses the scores that SmolVLM judged here, since it is too weak for a comparison."""
        metrics = self.metric_set.metrics.values()
        hidden = [metric.id for metric in metrics if any(self.is_by_smolvlm(entry, metric) for entry in self.entries)]
        if hidden:
            published = without_scores(published, hidden, "published scores are not set beside SmolVLM's")
            published.card.details = {}
        return published


def ranks_on(metric: Metric, scores: Mapping[str, float | None]) -> dict[str, int]:
    """By name: the rank of each raw score. Equal scores share the better rank."""
    ranks = pd.Series(scores, dtype=float).rank(method="min", ascending=not metric.higher_is_better)
    return ranks.dropna().astype(int).to_dict()


def _published_entries(metric_set: MetricSet, paper: PublishedResults) -> list[Entry]:
    entries = []
    for row in paper.rows:
        totals = {metric: Total(value) for metric, value in row.scores.items()}
        card = scorecard_of(metric_set, PUBLISHED_PREFIX + row.name, Evaluation(totals=totals, details=row.details))
        style = RowStyle(label=row.label or row.name, group=f"Published: {row.group}")
        entries.append(Entry(card, [], style, is_published=True))
    return entries
