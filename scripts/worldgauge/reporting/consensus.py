"""One ranking across the benchmarks: the order that reverses the fewest of their pairwise preferences (Kemeny)."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

import pulp

from worldgauge.errors import UserError
from worldgauge.reporting.standings import Standings
from worldgauge.reporting.table import Column, Line, Table


def kemeny(rankings: Sequence[Mapping[str, int]]) -> list[str]:
    """A ranking has no say on a generator that it lacks. Equally good orders go by mean relative rank, then name."""
    relative = {n: fmean(r[n] / (len(r) + 1) for r in rankings if n in r) for ranking in rankings for n in ranking}
    names = sorted(relative, key=lambda name: (relative[name], name))
    pairs = list(combinations(range(len(names)), 2))
    if not pairs:
        return names

    def margin(first: str, second: str) -> int:
        return sum((r[first] < r[second]) - (r[first] > r[second]) for r in rankings if first in r and second in r)

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of an API that is yet to come
        problem = pulp.LpProblem("kemeny", pulp.LpMaximize)
        ahead = {(i, j): pulp.LpVariable(f"ahead_{i}_{j}", cat="Binary") for i, j in pairs}
        problem += pulp.lpSum((margin(names[i], names[j]) * (len(pairs) + 1) + 1) * ahead[i, j] for i, j in pairs)
        for i, j, k in combinations(range(len(names)), 3):
            problem += ahead[i, j] + ahead[j, k] - ahead[i, k] <= 1
            problem += ahead[i, j] + ahead[j, k] - ahead[i, k] >= 0
        if problem.solve(pulp.PULP_CBC_CMD(msg=False)) != pulp.LpStatusOptimal:
            raise UserError("PuLP's solver found no consensus ranking.")
    losers = [names[j if variable.value() > 0.5 else i] for (i, j), variable in ahead.items()]
    return sorted(names, key=losers.count)


def consensus_table(benchmarks: Sequence[Standings]) -> Table:
    rankings = [{entry.name: rank for entry in each.entries if (rank := each.rank(entry))} for each in benchmarks]
    rankings = [ranking if len(ranking) > 1 else {} for ranking in rankings]  # alone, a rank says nothing
    order = kemeny(rankings)
    ranks = {name: [ranking.get(name) for ranking in rankings] for name in order}
    # Generators with the same rank everywhere share a place.
    lines = [Line(name, [1 + list(ranks.values()).index(ranks[name]), *ranks[name]]) for name in order]
    notes = [f"{warning[:-1]} (in {each.scheme.name})." for each in benchmarks for warning in each.warnings]
    if partial := [name for name in order if any(ranking and name not in ranking for ranking in rankings)]:
        notes.append(
            f"Not comparable: {', '.join(partial)} lack some benchmark. "
            "The order of two generators that no benchmark links is arbitrary."
        )
    columns = [Column(label, 0, None) for label in ("Consensus", *(each.scheme.name for each in benchmarks))]
    return Table("Consensus ranking (Kemeny), with each benchmark's own ranks", columns, lines, notes)
