"""The paired differences that A against B shows, as the benchmark's files of comparisons have them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

from worldgauge.io.outputs import read_csv
from worldgauge.io.records import from_json
from worldgauge.leaderboard.significance import unit_tables
from worldgauge.report.contents import BenchmarkResults
from worldgauge.report.html.rows import Row, Rows
from worldgauge.scoring.paired_tests import MOST_SAMPLED_PAIRS
from worldgauge.scoring.seeds import difference_over_seeds


@dataclass(frozen=True)
class Difference:
    """The fields are the files' columns."""

    difference: float  # first minus second
    units: int
    apart: bool | None = None  # None if it is untested
    p_holm: float | None = None
    low: float | None = None
    high: float | None = None


Differences = dict[tuple[str, Row, Row], Difference]  # by metric id, first and second


def read_differences(results: BenchmarkResults, rows: Rows) -> Differences:
    found: Differences = {}
    for first, second, cells in _listed(results, rows):
        if first and second and (cells["metric"], second, first) not in found:
            given = {name: cells[name] for name in Difference.__annotations__ if cells.get(name)}
            found.setdefault((cells["metric"], first, second), from_json(Difference, given, "comparisons"))
    rivals = [row for row in rows.checkpoints if not row.entry.is_control]
    if rows.has_variants:  # no file holds a model's other steps against the other models
        pairs = [(a, b) for a, b in product(rivals, rivals) if b.is_in_tables and not a.is_in_tables]
        estimates = _estimated([(a, b) for a, b in pairs if a.model != b.model], rows)
        return {(name, a, b): each for (name, a, b), each in estimates if (name, b, a) not in found} | found
    for key, estimate in _estimated(list(combinations(rivals, 2)), rows):  # comparisons.csv has no intervals
        if key in found:
            found[key] = replace(found[key], low=estimate.low, high=estimate.high)
    return found


def _listed(results: BenchmarkResults, rows: Rows) -> Iterator[tuple[Row | None, Row | None, Mapping[str, str]]]:
    """Models, then steps, then single runs. The first file that has a pair speaks for it."""
    of_models, of_steps = results.model_comparisons
    in_tables = {row.model: row for row in rows.in_tables}
    for cells in read_csv(of_models):
        yield in_tables[cells["first"]], in_tables[cells["second"]], cells
    steps = {(row.model, str(row.entry.card.as_variant.step)): row for row in rows.checkpoints}
    for cells in read_csv(of_steps):
        yield steps[cells["model"], cells["step"]], steps[cells["model"], cells["earlier_step"]], cells
    runs = {row.entry.runs[0].name: row for row in rows.choices if len(row.entry.runs) == 1}
    for cells in read_csv(results.comparisons[0]):
        yield runs.get(cells["first"]), runs.get(cells["second"]), cells


def _estimated(pairs: Sequence[tuple[Row, Row]], rows: Rows) -> Iterator[tuple[tuple[str, Row, Row], Difference]]:
    """As model_comparisons.csv would have them, but untested. Very many pairs get only the ranking's metric."""
    leaderboard = rows.leaderboard
    tables = unit_tables(leaderboard.metric_set, (row.entry for pair in pairs for row in pair))
    for metric in leaderboard.metrics if len(pairs) <= MOST_SAMPLED_PAIRS else [leaderboard.ranked_by]:
        for first, second in pairs:
            if not all(rows.can_be_tested(row, metric) for row in (first, second)):
                continue
            if estimate := difference_over_seeds(tables[first.entry], tables[second.entry], metric.id):
                low, high = estimate.interval or (None, None)
                yield (metric.id, first, second), Difference(estimate.value, estimate.units, low=low, high=high)
