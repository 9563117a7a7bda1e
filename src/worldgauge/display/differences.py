"""One model against another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from worldgauge.display.entries import Entry
from worldgauge.display.standings import Standings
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


def all_differences(standings: Standings) -> list[Difference]:
    return differences(standings, list(combinations([each for each in standings.in_order if not each.is_control], 2)))


def differences(standings: Standings, pairs: Sequence[tuple[Entry, Entry]]) -> list[Difference]:
    """On every metric on which both compete, with Holm's correction over the pairs of each."""
    scheme = standings.scheme
    tables = {
        entry: [UnitTable.of(scheme.metrics, run.samples) for run in entry.runs]
        for entry in {entry for pair in pairs for entry in pair}
    }
    by_metric: dict[str, list[Difference]] = {metric: [] for metric in scheme.metrics}
    for first, second in pairs:
        for difference in _of_pair(standings, first, second, tables):
            by_metric[difference.metric].append(difference)
    return [difference for family in by_metric.values() for difference in _corrected(family)]


def _of_pair(
    standings: Standings, first: Entry, second: Entry, tables: dict[Entry, list[UnitTable]]
) -> list[Difference]:
    """Without seeds on either side, the test is the leaderboard's own."""
    permuted = {}
    if len(first.runs) == len(second.runs) == 1 and first.units_by_metric and second.units_by_metric:
        permuted = {each.metric: each.p for each in compare_all({"1": tables[first][0], "2": tables[second][0]})}
    found = []
    for metric in standings.metrics:
        if not all(standings.can_be_tested(side, metric) for side in (first, second)):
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
