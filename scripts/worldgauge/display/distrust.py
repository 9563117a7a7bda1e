"""Scores that rank nobody: those of a judge that failed its audit, or that gives every clip the same."""

from collections.abc import Sequence
from dataclasses import dataclass

from worldgauge.display.entries import Entry
from worldgauge.hashing import digest
from worldgauge.notes import Note
from worldgauge.records import as_json
from worldgauge.scoring.metric import Metric, Scheme
from worldgauge.scoring.resampling import leaves


@dataclass(frozen=True)
class Distrust:
    rows: frozenset[str]
    metrics: frozenset[str]  # without derived ones
    spoils_any_mix: bool  # a wrong score can reorder an average that it is part of, but a constant one cannot
    note: Note

    def applies(self, scheme: Scheme, entry: Entry, metric: Metric) -> bool:
        parts = {part for part in leaves(scheme.metrics, metric.id) if part in entry.card.metrics.leaderboard}
        if entry.name not in self.rows or parts.isdisjoint(self.metrics):
            return False
        return self.spoils_any_mix or parts <= self.metrics


def distrusts(scheme: Scheme, entries: Sequence[Entry]) -> list[Distrust]:
    by_judge: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.card.provenance.judge and not entry.card.normalizer_only:
            by_judge.setdefault(digest(as_json(entry.card.provenance.judge)), []).append(entry)
    judged = [each for each in scheme.metrics.values() if each.group in scheme.judged_groups and not each.parts]
    found = []
    for own in by_judge.values():
        rows = frozenset(entry.name for entry in own)
        audit = own[0].card.judge_audit
        if audit and not audit.passed:
            note = Note(f"{audit.in_words} So no score that rests on it is ranked or marked as best.", "judge")
            found.append(Distrust(rows, frozenset(each.id for each in judged), True, note))
            continue
        for group in scheme.judged_groups:
            constant = _if_all_constant([each for each in judged if each.group == group], own)
            if constant:
                names = ", ".join(each.name.lower() for each in constant).replace("qa ", "QA ")
                note = Note(f"The judge gives every clip the same {names}, so nobody is ranked by those.", "judge")
                found.append(Distrust(rows, frozenset(each.id for each in constant), False, note))
    return found


def _if_all_constant(metrics: list[Metric], entries: list[Entry]) -> list[Metric]:
    """Those that have values. The controls are left out: a judge may tell them apart, and no generator."""
    samples = [sample for entry in entries if not entry.is_control for sample in entry.samples]
    values = {each: [sample.values[each.id] for sample in samples if each.id in sample.values] for each in metrics}
    if any(len(set(own)) > 1 for own in values.values()) or all(len(own) < 2 for own in values.values()):
        return []
    return [each for each, own in values.items() if own]
