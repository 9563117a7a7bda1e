"""One ranking across the benchmarks: the order that reverses the fewest of their pairwise preferences (Kemeny)."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

import pandas as pd
import pulp

from worldgauge.display.standings import Standings
from worldgauge.display.table import Column, Table
from worldgauge.errors import UserError
from worldgauge.notes import Note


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
    rankings = [_ranking(standings) for standings in benchmarks]
    order = kemeny(rankings)
    ranks = [[ranking.get(name) for ranking in rankings] for name in order]
    # Generators with the same rank everywhere share a place.
    rows = [[1 + ranks.index(own), *own] for own in ranks]
    labels = ["Consensus", *(standings.scheme.name for standings in benchmarks)]
    notes = [
        Note(f"{warning.text.removesuffix('.')} (in {standings.scheme.name}).", warning.kind)
        for standings in benchmarks
        for warning in standings.warnings
    ]
    partly_ranked = [name for name in order if any(ranking and name not in ranking for ranking in rankings)]
    if partly_ranked:
        text = (
            f"Not comparable: {', '.join(partly_ranked)} lack some benchmark. "
            "The order of two generators that no benchmark links is arbitrary."
        )
        notes.append(Note(text, "not_comparable"))
    if not order:
        notes.append(Note("No benchmark ranks two generators."))
    return Table(
        "Consensus ranking (Kemeny), with each benchmark's own ranks",
        pd.DataFrame(rows, index=order, columns=labels, dtype=float),
        [Column.unmarked(label) for label in labels],
        notes,
    )


def _ranking(standings: Standings) -> dict[str, int]:
    ranks = {entry.name: standings.rank(entry) for entry in standings.entries}
    ranking = {name: rank for name, rank in ranks.items() if rank}
    return ranking if len(ranking) > 1 else {}  # alone, a rank says nothing
