"""A benchmark's generators side by side, and whether they can fairly be ranked together."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from worldgauge.errors import some_of
from worldgauge.hashing import digest
from worldgauge.layout import Layout
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.metric import Metric
from worldgauge.scoring.resampling import UnitTable, leaves
from worldgauge.scoring.scorecard import Scheme, Scorecard, read_samples, read_scorecard
from worldgauge.settings.names import is_control


@dataclass
class Entry:
    name: str
    card: Scorecard
    samples: list[Sample]

    @property
    def is_control(self) -> bool:
        return is_control(self.name)

    @property
    def source(self) -> str:
        if self.is_control:
            return "control"
        return (
            "imported"
            if self.card["normalizer_only"]
            else "mixed"
            if self.card["dataset"]["upstream_results"]
            else "computed"
        )

    def raw(self, metric: Metric) -> float | None:
        return self.card["metrics"]["per_metric"].get(metric.id, {}).get("raw_score")

    def interval(self, metric: Metric) -> list[float] | None:
        """On the raw scale."""
        bounds = self.card["metrics"]["per_metric"].get(metric.id, {}).get("interval")
        return sorted(round(metric.raw(bound), 6) for bound in bounds) if bounds else None


class Standings:
    def __init__(self, scheme: Scheme, layout: Layout, generators: list[str]) -> None:
        self.scheme, self.layout = scheme, layout
        self.entries = [Entry(name, read_scorecard(layout, name), read_samples(layout, name)) for name in generators]
        self.rivals = [entry for entry in self.entries if not entry.is_control]
        self.metrics = [m for m in scheme.metrics.values() if any(entry.raw(m) is not None for entry in self.entries)]
        # Without the primary metric, as in a point-wise run, the nearest thing to it decides.
        choices = [scheme.metrics[name] for name in (scheme.primary, *scheme.fallbacks)]
        self.ranked_by = next((metric for metric in choices if metric in self.metrics), choices[0])

    @cached_property
    def in_order(self) -> list[Entry]:
        """Best first, then the controls."""
        return sorted(
            self.entries, key=lambda e: (e.is_control, e.raw(self.ranked_by) is None, -(e.raw(self.ranked_by) or 0))
        )

    def rank(self, entry: Entry) -> int | None:
        if entry.is_control or (own := entry.raw(self.ranked_by)) is None:
            return None
        return 1 + sum((other := rival.raw(self.ranked_by)) is not None and other > own for rival in self.rivals)

    @property
    def judge_caveat(self) -> str:
        is_embedded = any(
            entry.card["provenance"].get("judge", {}).get("provider") == "embedded" for entry in self.entries
        )
        return "The judged scores are the embedded model's, which is too weak to rank generators by." * is_embedded

    def alike_on(self, metric: Metric, first: Entry, second: Entry) -> bool:
        """Whether two scores rest on the same clips and the same components."""
        parts = set(leaves(self.scheme.metrics, metric.id))
        a, b = (
            {(s.unit, part) for s in entry.samples for part in parts & s.values.keys()} for entry in (first, second)
        )
        return bool(a) and a == b

    def units(self, entry: Entry, keep: Callable[[Sample], bool] = lambda _: True) -> UnitTable:
        return UnitTable.of(self.scheme.metrics, list(filter(keep, entry.samples)))

    @cached_property
    def warnings(self) -> list[str]:
        return list(self.warnings_about(self.rivals))

    def warnings_about(self, entries: Iterable[Entry]) -> Iterator[str]:
        rivals = [entry for entry in entries if not entry.is_control]
        parts = leaves(self.scheme.metrics, self.ranked_by.id)
        aspects: dict[str, Callable[[Entry], Any]] = {
            "components": lambda e: [part for part in parts if part in e.card["metrics"]["leaderboard"]] or ["none"],
            "judges": lambda e: _chosen(e.card["provenance"], "judge", "prompts"),
            "backbones": _backbones,
            "coverage": lambda e: _coverage(e, parts),
            "origins (imported results were made elsewhere)": lambda e: e.source,
        }
        for aspect, describe in aspects.items():
            groups: dict[str, list[str]] = {}
            for entry in rivals:
                if described := describe(entry):  # what is unknown is covered by the warning about origins
                    groups.setdefault(digest(described), []).append(entry.name)
            if len(groups) > 1:
                sides = " | ".join(some_of(names, 4) for names in list(groups.values())[:6]) + " | ..." * (
                    len(groups) > 6
                )
                yield f"Not comparable: the generators differ in {aspect}: {sides}."


def _chosen(provenance: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: provenance[key] for key in keys if provenance.get(key)}


def _backbones(entry: Entry) -> dict[str, Any]:
    provenance = entry.card["provenance"]
    weights = {name: found["sha256"] for name, found in (provenance.get("weights") or {}).items()}
    return _chosen(provenance, "preset", "precision", "clip_activation") | weights


def _coverage(entry: Entry, parts: list[str]) -> list[Any]:
    """Which items the ranking rests on, and which of those are only partly scored."""
    scored = sorted({sample.unit for sample in entry.samples if not sample.values.keys().isdisjoint(parts)})
    return scored and [scored, sorted({item["id"] for item in entry.card["coverage"]["failed"]} & set(scored))]
