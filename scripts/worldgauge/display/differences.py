"""One model against another, on the items that both have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from worldgauge.display.entries import Entry
from worldgauge.display.models import is_measured_by_item
from worldgauge.scoring.metric import Scheme
from worldgauge.scoring.paired import LEVEL, compare_all, holm
from worldgauge.scoring.resampling import UnitTable
from worldgauge.scoring.seeds import Bounds, difference_over_seeds


@dataclass(frozen=True)
class Difference:
    metric: str
    first: Entry
    second: Entry
    units: int
    value: float  # first minus second, on the raw scale
    interval: Bounds | None
    p: float | None  # None if the items are too few for a test
    p_holm: float | None = None

    @property
    def apart(self) -> bool:
        return self.p_holm is not None and self.p_holm < LEVEL


def all_differences(scheme: Scheme, entries: Sequence[Entry]) -> list[Difference]:
    return differences(scheme, list(combinations(entries, 2)))


def differences(scheme: Scheme, pairs: Sequence[tuple[Entry, Entry]]) -> list[Difference]:
    """On every metric, with Holm's correction over the pairs of each."""
    tables = {
        entry: [UnitTable.of(scheme.metrics, run.samples) for run in entry.runs]
        for entry in {entry for pair in pairs for entry in pair}
    }
    by_metric: dict[str, list[Difference]] = {metric: [] for metric in scheme.metrics}
    for first, second in pairs:
        for difference in _of_pair(scheme, first, second, tables):
            by_metric[difference.metric].append(difference)
    return [difference for family in by_metric.values() for difference in _corrected(family)]


def _of_pair(scheme: Scheme, first: Entry, second: Entry, tables: dict[Entry, list[UnitTable]]) -> list[Difference]:
    """Without seeds on either side, the test is the leaderboard's own."""
    permuted = {}
    if len(first.runs) == len(second.runs) == 1 and first.units_by_metric and second.units_by_metric:
        permuted = {each.metric: each.p for each in compare_all({"1": tables[first][0], "2": tables[second][0]})}
    found = []
    for metric in scheme.metrics.values():
        if metric.describes_judge or not all(is_measured_by_item(scheme, metric, side) for side in (first, second)):
            continue
        estimate = difference_over_seeds(tables[first], tables[second], metric.id)
        if estimate:
            p = permuted.get(metric.id, estimate.p)
            found.append(Difference(metric.id, first, second, estimate.units, estimate.value, estimate.interval, p))
    return found


def _corrected(family: list[Difference]) -> list[Difference]:
    p_values = [each.p for each in family if each.p is not None]
    adjusted = iter(holm(p_values) if p_values else [])
    return [each if each.p is None else replace(each, p_holm=next(adjusted)) for each in family]
