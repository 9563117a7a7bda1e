"""A benchmark's rows side by side, in the order and with the scores that the contest gives them."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from worldgauge.errors import some_of
from worldgauge.notes import Note
from worldgauge.scoring.aggregate import scorecard_of
from worldgauge.scoring.bootstrap import UnitTable, leaves
from worldgauge.scoring.checkpoints import is_measured_by_item
from worldgauge.scoring.comparability import ABOUT_THE_JUDGE, Contest, averaged_over, without_cases, without_scores
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.evaluation import Evaluation, PublishedResults, Total
from worldgauge.scoring.metrics import Metric, MetricSet
from worldgauge.settings.generators import CONTROL_PREFIX, TRUTH_CONTROL
from worldgauge.settings.root import RowStyle, TableSettings

# MERGED: A paper's rows in a table, and what must be said about them.
MARK, STAND_IN_MARK = "†", "‡"


def published_entries(metric_set: MetricSet, paper: PublishedResults) -> list[Entry]:
    entries = []
    for row in paper.rows:
        totals = {metric: Total(value) for metric, value in row.scores.items()}
        # No generator can have a slash in its name.
        card = scorecard_of(metric_set, f"published/{row.name}", Evaluation(totals=totals, details=row.details))
        entries.append(Entry(card, [], RowStyle(label=row.name, group=f"Published: {row.group}"), is_published=True))
    return entries


def published_note(paper: PublishedResults, competes: bool) -> Note:
    marks = "They can be marked as best all the same." if competes else "They are never marked as best."
    text = f"{MARK} Published, not measured here. Source: {paper.source}. {paper.method} {marks}"
    return Note(text, "not_comparable")


BESIDE_SMOLVLM = "published scores are not set beside SmolVLM's"


class Leaderboard:
    def __init__(
        self,
        metric_set: MetricSet,
        entries: Iterable[Entry],
        options: TableSettings | None = None,
        paper: PublishedResults | None = None,
    ) -> None:
        """Entries of other benchmarks are left out. A paper's rows stand beside the entries, and take no rank."""
        self.options, self.paper = options or TableSettings(), paper
        own = [entry for entry in entries if entry.card.benchmark.benchmark_id == metric_set.id]
        self.metric_set = metric_set.with_plugins(plugin for entry in own for plugin in entry.card.provenance.plugins)
        self._contest = Contest(self.metric_set, [entry for entry in own if not entry.is_control])
        self.entries = [self._on_equal_terms(entry) for entry in own]
        self.published = [self._beside_ours(entry) for entry in published_entries(metric_set, paper)] if paper else []
        self.rivals = [entry for entry in self.entries if not entry.is_control]
        self.controls = [entry for entry in self.entries if entry.is_control]
        self.metrics = [metric for metric in self.metric_set.metrics.values() if self._is_available(metric)]
        self.own_metrics = [metric for metric in self.metrics if not metric.is_plugin]
        # Without the primary metric, as in a point-wise run, the nearest thing to it decides.
        choices = [metric_set.metrics[name] for name in (metric_set.primary, *metric_set.fallbacks)]
        self.ranked_by = next((metric for metric in choices if metric in self.metrics), choices[0])

    # Who competes

    def reason(self, entry: Entry, metric: Metric | None = None) -> str:
        """Why one of the rivals does not compete, by default for a rank. Empty if it does."""
        return self._contest.reason(entry.name, metric or self.ranked_by)

    def competes(self, entry: Entry, metric: Metric) -> bool:
        return not (entry.is_control or entry.is_published or metric.describes_judge or self.reason(entry, metric))

    def can_be_tested(self, entry: Entry, metric: Metric) -> bool:
        """A test is of per-item scores, so these must be what the score is made of."""
        parts = {part for part in leaves(self.metric_set.metrics, metric.id) if entry.has(part)}
        is_by_item = is_measured_by_item(self.metric_set, metric, entry) and parts <= set(self.parts_of(metric))
        return self.competes(entry, metric) and is_by_item

    def apart(self, metric: Metric | None = None) -> dict[str, str]:
        """By name: the reasons of the rows to show apart. A judge that ranks nobody sets nobody apart."""
        reasons = {entry.name: reason for entry in self.rivals if (reason := self.reason(entry, metric))}
        if len(reasons) < len(self.rivals):
            return reasons
        return {name: reason for name, reason in reasons.items() if reason not in ABOUT_THE_JUDGE}

    def parts_of(self, metric: Metric) -> list[str]:
        return self._contest.parts_of(metric)

    def is_stand_in(self, entry: Entry, metric: Metric) -> bool:
        """Whether a score rests on the portable preset's model, in place of the paper's."""
        parts = [
            part for part in leaves(self.metric_set.metrics, metric.id) if entry.has(part) and not entry.imports(part)
        ]
        has_stand_in = any(self.metric_set.metrics[part].group in self.metric_set.portable_groups for part in parts)
        return has_stand_in and entry.card.provenance.preset == "portable"

    def is_by_smolvlm(self, entry: Entry, metric: Metric) -> bool:
        judge = entry.card.provenance.judge
        return (
            bool(judge and judge.is_smolvlm) and metric.group in self.metric_set.judged_groups and entry.has(metric.id)
        )

    def notes(self, metrics: Sequence[Metric] = ()) -> list[Note]:
        """What holds for whole columns of these metrics, or else for the ranks."""
        metrics = [metric for metric in metrics or [self.ranked_by] if not metric.describes_judge]
        reasons = [{self.reason(entry, metric) for entry in self.rivals} for metric in metrics]
        notes = []
        for reason in ABOUT_THE_JUDGE:
            if any(reason in own and "" not in own for own in reasons):
                notes.append(Note(f"No judged score is ranked or marked: {reason}.", "judge"))
        parts = {part for metric in metrics for part in leaves(self.metric_set.metrics, metric.id)}
        cases = sorted({case for part in parts for case in self._contest.set_aside.get(part, ())})
        if cases:
            text = f"{len(cases)} case(s) count for no ranked row, since one of them has no full score there"
            notes.append(Note(f"{text} (id {some_of(cases, 3)}).", "coverage"))
        return notes

    # Their order

    @property
    def runs(self) -> list[Entry]:
        """Every generator and published row, for tables to take their cells from."""
        return [run for entry in [*self.published, *self.entries] for run in entry.runs]

    @cached_property
    def in_order(self) -> list[Entry]:
        """The ranked, best first; then the others as the config has them; then the controls."""
        return sorted(self.entries, key=lambda entry: (entry.is_control, self.rank(entry) or len(self.entries) + 1))

    def rank(self, entry: Entry) -> int | None:
        return self._ranks.get(entry.name)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """Equals share the better rank."""
        metric = self.ranked_by
        merits = {entry.name: metric.merit(entry.raw(metric) or 0.0) for entry in self.rivals if not self.reason(entry)}
        return {name: 1 + sum(other > merit for other in merits.values()) for name, merit in merits.items()}

    def units(self, entry: Entry) -> UnitTable:
        return UnitTable.of(self.metric_set.metrics, entry.samples)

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

    # Their scores

    def _is_available(self, metric: Metric) -> bool:
        return any(entry.raw(metric) is not None for entry in self.entries)

    def _on_equal_terms(self, entry: Entry) -> Entry:
        set_aside = {
            name: cases
            for name, cases in self._contest.set_aside.items()
            if entry.is_control or not self.reason(entry, self.metric_set.metrics[name])
        }
        return self._averaged(without_cases(self.metric_set, entry, set_aside))

    def _beside_ours(self, published: Entry) -> Entry:
        metrics = self.metric_set.metrics.values()
        weak = [metric.id for metric in metrics if any(self.is_by_smolvlm(entry, metric) for entry in self.entries)]
        if weak:
            published = without_scores(published, weak, BESIDE_SMOLVLM)
            published.card.details = {}
        return self._averaged(published)

    def _averaged(self, entry: Entry) -> Entry:
        for metric in self.metric_set.metrics.values():
            if metric.is_average:
                entry = averaged_over(self.metric_set, entry, metric, self.parts_of(metric))
        return entry
