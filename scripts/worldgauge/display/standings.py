"""A benchmark's generators side by side, and whether they can fairly be ranked together."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from worldgauge.display.distrust import Distrust, distrusts
from worldgauge.display.entries import Entry
from worldgauge.display.published_rows import published_entries
from worldgauge.errors import some_of
from worldgauge.hashing import digest
from worldgauge.notes import Note
from worldgauge.records import as_json
from worldgauge.scoring.metric import Metric, Scheme
from worldgauge.scoring.published import PublishedResults
from worldgauge.scoring.resampling import UnitTable, leaves
from worldgauge.settings.layout import TableSettings
from worldgauge.settings.names import CONTROL_PREFIX, TRUTH_CONTROL

MOST_SIDES = 6  # in a warning


class Standings:
    def __init__(
        self,
        scheme: Scheme,
        entries: Iterable[Entry],
        options: TableSettings | None = None,
        paper: PublishedResults | None = None,
    ) -> None:
        """Entries of other benchmarks are left out. A paper's rows stand beside the entries, and take no rank."""
        self.options, self.paper = options or TableSettings(), paper
        self.published = published_entries(scheme, paper) if paper else []
        self.entries = [entry for entry in entries if entry.card.benchmark.benchmark_id == scheme.id]
        self.scheme = scheme.with_plugins(plugin for entry in self.entries for plugin in entry.card.provenance.plugins)
        self.rivals = [entry for entry in self.entries if not entry.is_control]
        self.controls = [entry for entry in self.entries if entry.is_control]
        self.metrics = [metric for metric in self.scheme.metrics.values() if self._is_available(metric)]
        self.own_metrics = [metric for metric in self.metrics if not metric.is_plugin]
        # Without the primary metric, as in a point-wise run, the nearest thing to it decides.
        choices = [scheme.metrics[name] for name in (scheme.primary, *scheme.fallbacks)]
        self.ranked_by = next((metric for metric in choices if metric in self.metrics), choices[0])

    @property
    def runs(self) -> list[Entry]:
        """Every generator and published row, for tables to take their cells from."""
        return [run for entry in [*self.published, *self.entries] for run in entry.runs]

    @cached_property
    def in_order(self) -> list[Entry]:
        """Best first, then those without a score, then the controls."""

        def position(entry: Entry) -> tuple[bool, bool, float]:
            merit = self._merit(entry)
            return entry.is_control, merit is None, -(merit or 0)

        return sorted(self.entries, key=position)

    def rank(self, entry: Entry) -> int | None:
        return self._ranks.get(entry.name)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """Equals share the better rank."""
        first_places: dict[float, int] = {}
        ranks = {}
        trusted = [entry for entry in self.in_order if not self.is_distrusted(entry, self.ranked_by)]
        for place, entry in enumerate(trusted, start=1):
            merit = self._merit(entry)
            if merit is not None and not entry.is_control:
                ranks[entry.name] = first_places.setdefault(merit, place)
        return ranks

    @cached_property
    def _distrusts(self) -> list[Distrust]:
        return distrusts(self.scheme, self.entries)

    def is_distrusted(self, entry: Entry, metric: Metric) -> bool:
        return any(each.applies(self.scheme, entry, metric) for each in self._distrusts)

    def judge_warnings(self, metrics: Sequence[Metric] = ()) -> list[Note]:
        """Those that bear on these metrics, or else all."""
        parts = {part for metric in metrics for part in leaves(self.scheme.metrics, metric.id)}
        return [each.note for each in self._distrusts if not parts or parts & each.metrics]

    def units(self, entry: Entry) -> UnitTable:
        return UnitTable.of(self.scheme.metrics, entry.samples)

    @property
    def judge_caveat(self) -> str:
        audits = [entry.card.judge_audit for entry in self.entries if entry.card.judge_audit]
        if audits:
            return audits[0].in_words if audits[0].passed else ""  # a failure is among the warnings
        judges = [entry.card.provenance.judge for entry in self.entries]
        if any(judge and judge.provider == "embedded" for judge in judges):
            return "The judged scores are the embedded model's, which is too weak to rank generators by."
        return ""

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

    @cached_property
    def warnings(self) -> list[Note]:
        return self.warnings_about(self.rivals)

    def warnings_about(self, entries: Iterable[Entry]) -> list[Note]:
        rivals = [entry for entry in entries if not entry.is_control]
        aspects: dict[str, Callable[[Entry], object]] = {
            "components": self._components,
            "judges": _judge,
            "backbones": _backbones,
            "coverage": self._coverage,
            "origins (imported results were made elsewhere)": lambda entry: entry.source,
        }
        warnings = []
        for aspect, describe in aspects.items():
            sides: dict[str, list[str]] = {}
            for entry in rivals:
                description = describe(entry)
                if description:  # what is unknown is covered by the warning about origins
                    sides.setdefault(digest(description), []).append(entry.label)
            if len(sides) > 1:
                listed = [some_of(names, 4) for names in sides.values()]
                if len(listed) > MOST_SIDES:
                    listed[MOST_SIDES:] = ["..."]
                text = f"Not comparable: the generators differ in {aspect}: {' versus '.join(listed)}."
                warnings.append(Note(text, "not_comparable"))
        return warnings

    def _is_available(self, metric: Metric) -> bool:
        return any(entry.raw(metric) is not None for entry in self.entries)

    def _merit(self, entry: Entry) -> float | None:
        raw = entry.raw(self.ranked_by)
        return None if raw is None else self.ranked_by.merit(raw)

    def _basis(self, metric: Metric, entry: Entry) -> dict[str, frozenset[str]]:
        """The components that a score rests on, each with its units."""
        parts = leaves(self.scheme.metrics, metric.id)
        return {part: units for part, units in entry.units_by_metric.items() if part in parts}

    def _components(self, entry: Entry) -> list[str]:
        parts = leaves(self.scheme.metrics, self.ranked_by.id)
        return [part for part in parts if part in entry.card.metrics.leaderboard] or ["none"]

    def _coverage(self, entry: Entry) -> list[list[str]]:
        """Which items the ranking rests on, and which of those are only partly scored."""
        scored = {unit for units in self._basis(self.ranked_by, entry).values() for unit in units}
        partly_scored = scored & {failure.id for failure in entry.card.coverage.failed}
        return [sorted(scored), sorted(partly_scored)] if scored else []


def _judge(entry: Entry) -> list[object]:
    provenance = entry.card.provenance
    return [as_json(provenance.judge), provenance.prompts] if provenance.judge else []


def _backbones(entry: Entry) -> dict[str, str]:
    provenance = entry.card.provenance
    described = {name: weights.sha256 for name, weights in provenance.weights.items()}
    if provenance.preset:
        described |= {"preset": provenance.preset, "precision": provenance.precision}
        described["clip_activation"] = provenance.clip_activation
    return described
