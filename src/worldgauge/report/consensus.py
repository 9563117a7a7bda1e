"""One ranking across the benchmarks: the order that reverses the fewest of their pairwise preferences (Kemeny).

Finding it is NP-hard, but only where the preferences run in a cycle. A cycle of up to `MOST_EXACT` generators is solved
exactly, as an integer program. A longer one gets a bounded search, and the table says so. Both work in whole numbers
and stop by counts, never by the clock, so every machine finds the same order.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import fmean

import numpy as np
import pandas as pd

from worldgauge.errors import some_of
from worldgauge.leaderboard.caveats import coverage_notes, is_uneven
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.table import Column, Table
from worldgauge.notes import Note

MOST_EXACT = 18  # generators in one cycle of preferences
MOST_ROUNDS = 50  # of the search in a longer cycle
INEXACT = Note(
    f"This consensus is not exact: the benchmarks disagree in a cycle of more than {MOST_EXACT} generators. "
    "It is the best order that a bounded search found, and a better one may exist.",
    "inexact",
    "The order is not exact: it is from a bounded search.",
)


@dataclass(frozen=True)
class Consensus:
    order: list[str]
    is_exact: bool  # else a better order may exist
    tied: list[str]  # those whose place differs in another order that is as good
    places: dict[str, int] = field(default_factory=dict, compare=False)  # shared where those two orders differ


def consensus_table(leaderboards: Sequence[Leaderboard]) -> Table:
    """Only a generator that is ranked on all of them has a place, so that dropping out of one never helps."""
    entries = {entry.name: entry for each in leaderboards for entry in each.rivals if not entry.pools_models}
    counted = [each for each in leaderboards if _has_ranking(each)]
    unranked = {name: reason for name in entries if (reason := _why_no_place(name, counted))}
    rankings = [{name: rank for name, rank in each.ranks.items() if name not in unranked} for each in counted]
    consensus = kemeny(rankings)
    # Generators with the same rank everywhere share a place.
    ranks = [[ranking[name] for ranking in rankings] for name in consensus.order]
    places = {
        name: consensus.places[consensus.order[ranks.index(own)]]
        for name, own in zip(consensus.order, ranks, strict=True)
    }

    names = [*places, *unranked]
    labels = ["Consensus", *(each.metric_set.name for each in leaderboards)]
    rows = [[places.get(name), *(each.ranks.get(name) for each in leaderboards)] for name in names]
    cells = pd.DataFrame(rows, index=names, columns=labels, dtype=float)
    notes = [] if consensus.is_exact else [INEXACT]
    if consensus.tied:
        tied = some_of([entries[name].label for name in consensus.tied], 8)
        text = f"Another order of {tied} fits the benchmarks equally well, so they share a place."
        notes.append(Note(text, brief="Models share a place where two orders fit equally well."))
    for leaderboard in leaderboards:
        name, rivals = leaderboard.metric_set.name, [entry for entry in leaderboard.rivals if entry.name in names]
        for note in [*leaderboard.notes(), *coverage_notes(leaderboard, rivals, [leaderboard.ranked_by])]:
            brief = f"{name}'s judge ranks nobody." if note.kind == "judge" else ""
            kind = "legend" if note.kind == "remark" and note.brief else note.kind  # its own tables print that
            notes.append(Note(f"{note.text.removesuffix('.')} (in {name}).", kind, brief))
        if leaderboard in counted and leaderboard.ranked_by.id != leaderboard.metric_set.primary:
            basis = f"{name} is ranked by {leaderboard.ranked_by.name}"
            notes.append(Note(f"{basis}, for lack of its usual score.", brief=f"{basis}."))
        if is_uneven(rivals):
            cells[f"Scored in {name}"] = pd.Series({entry.name: entry.coverage for entry in rivals}, dtype=object)
    if not counted:
        notes.append(Note("No benchmark ranks two generators."))

    title = "Consensus ranking (Kemeny), with each benchmark's own ranks"
    columns = [Column.unmarked(label, group="Rank") for label in labels]
    for label in cells.columns[len(labels) :]:
        columns.append(Column(label, 0, None, short=label.removeprefix("Scored in "), group="Cases scored"))
    if not counted:  # then there is nothing to print
        columns = [replace(column, is_detail=True) for column in columns]
    # The rows stand in the order of their ranks, which groups would break.
    styles = {name: entry.style.model_copy(update={"group": None}) for name, entry in entries.items()}
    chosen = {entry.name for each in leaderboards for entry in each.rivals if entry.is_best_of_several}
    return Table(title, cells, columns, notes, styles=styles, unranked=unranked, best_steps=chosen)


def kemeny(rankings: Sequence[Mapping[str, int]]) -> Consensus:
    """A ranking has no say on a generator that it lacks. Equally good orders go by mean relative rank, then name."""
    relative = {
        name: fmean(ranking[name] / (len(ranking) + 1) for ranking in rankings if name in ranking)
        for name in set().union(*rankings)
    }
    names = sorted(relative, key=lambda name: (relative[name], name))
    if not names:
        return Consensus([], is_exact=True, tied=[])
    ranks = np.array([[ranking.get(name, np.nan) for name in names] for ranking in rankings])
    order, is_exact = _order(ranks, tie_break=1)
    # If breaking ties the other way gives another order, the two are equally good.
    other = _order(ranks, tie_break=-1)[0] if is_exact else order
    tied = [names[own] for own, its in zip(order, other, strict=True) if own != its]
    places, place = {}, 1
    for position, index in enumerate(order):
        if set(order[:position]) == set(other[:position]):
            place = position + 1
        places[names[index]] = place
    return Consensus([names[index] for index in order], is_exact, tied, places)


def _has_ranking(leaderboard: Leaderboard) -> bool:
    """False for a single generator, and for a judge that ranks nobody."""
    decided = leaderboard.ranks.keys() | leaderboard.unranked().keys()
    return len(leaderboard.rivals) > 1 and len(decided) == len(leaderboard.rivals)


def _why_no_place(name: str, leaderboards: Sequence[Leaderboard]) -> str:
    for leaderboard in leaderboards:
        own = [entry for entry in leaderboard.rivals if entry.name == name]
        if not own:
            return f"it has no {leaderboard.metric_set.name}"
        if reason := leaderboard.reason(own[0]):
            return f"{reason} (in {leaderboard.metric_set.name})"
    return ""


def _order(ranks: np.ndarray, tie_break: int) -> tuple[list[int], bool]:
    """From ranks by benchmark and generator: the generators' positions, best first, and whether no order is better."""
    order: list[int] = []
    is_exact = True
    for group in _groups(_gains(ranks, tie_break)):
        own = ranks[:, group]
        if len(group) == 1:
            inner = [0]
        elif len(group) <= MOST_EXACT:
            leader = _leader(_gains(own, tie_break))
            rest = np.delete(np.arange(len(group)), leader)
            inner = [leader, *rest[_order(own[:, rest], tie_break)[0]]]
        else:
            starts = [np.arange(len(group)), *np.argsort(own, kind="stable")]
            inner = _good_order(_gains(own, tie_break), starts)
            overrules_a_majority = (np.triu(_margins(own[:, inner])) < 0).any()
            is_exact = is_exact and not overrules_a_majority
        order += group[inner].tolist()
    return order, is_exact


def _margins(ranks: np.ndarray) -> np.ndarray:
    """At [i, j]: how many more benchmarks put i ahead of j than j ahead of i."""
    first, second = ranks[:, :, None], ranks[:, None, :]
    return (first < second).sum(axis=0) - (first > second).sum(axis=0)


def _gains(ranks: np.ndarray, tie_break: int) -> np.ndarray:
    """At [i, j]: what putting i ahead of j is worth. All tie-breaks together weigh less than one preference."""
    positions = np.arange(ranks.shape[1])
    return _margins(ranks) * len(positions) ** 2 + tie_break * np.sign(positions - positions[:, None])


def _groups(gains: np.ndarray) -> Iterator[np.ndarray]:
    """Splits the generators into groups, each preferred to all that follow it. The best order keeps them apart."""
    wins = (gains > 0).sum(axis=1)
    by_wins, start = np.argsort(-wins, kind="stable"), 0
    for end, total in enumerate(np.cumsum(wins[by_wins]), start=1):
        among_themselves, over_the_rest = end * (end - 1) // 2, end * (len(wins) - end)
        if total == among_themselves + over_the_rest:
            yield np.sort(by_wins[start:end])
            start = end


def _leader(gains: np.ndarray) -> int:
    """Who comes first in the best order.

    If several orders are best, it is the earliest of their leaders. So the answer never depends on which of them the
    solver happens to find.
    """
    import pulp  # most rankings have no cycle

    members = range(len(gains))
    problem = pulp.LpProblem("consensus", pulp.LpMaximize)
    pairs = list(combinations(members, 2))
    ahead = {(i, j): problem.add_variable(f"ahead_{i}_{j}", cat=pulp.LpBinary) for i, j in pairs}
    leads = [problem.add_variable(f"leads_{i}", cat=pulp.LpBinary) for i in members]
    worth = pulp.lpSum(int(gains[pair]) * ahead[pair] for pair in pairs)
    problem += len(members) * worth - pulp.lpSum(i * leads[i] for i in members)
    for i, j, k in combinations(members, 3):  # an order has no cycle
        problem += ahead[i, j] + ahead[j, k] - ahead[i, k] <= 1
        problem += ahead[i, j] + ahead[j, k] - ahead[i, k] >= 0
    for i, j in pairs:  # the leader is ahead of all others
        problem += leads[i] <= ahead[i, j]
        problem += leads[j] <= 1 - ahead[i, j]
    problem += pulp.lpSum(leads) == 1

    bundled = pulp.PULP_CBC_CMD.pulp_cbc_path  # if this install of PuLP lacks it, CBC is looked for on the PATH
    solver = pulp.COIN_CMD(path=bundled if os.path.exists(bundled) else None, msg=False)
    # PuLP splits the solver's command line at spaces, also within the paths of its files.
    with tempfile.TemporaryDirectory(dir="/tmp" if " " in tempfile.gettempdir() else None) as scratch:
        solver.tmpDir = scratch
        status = problem.solve(solver)
    if status != pulp.LpStatusOptimal:
        raise RuntimeError(f"The solver found no consensus: its status is {pulp.LpStatus[status]}.")
    return max(members, key=lambda i: leads[i].value())


def _good_order(gains: np.ndarray, starts: Sequence[np.ndarray]) -> list[int]:
    """The best that a local search reaches from any of these orders."""
    orders = [_improved(gains, start.tolist()) for start in starts]
    return max(orders, key=lambda order: np.triu(gains[np.ix_(order, order)]).sum())


def _improved(gains: np.ndarray, order: list[int]) -> list[int]:
    """Moves one generator at a time to its best place, until none moves."""
    for _ in range(MOST_ROUNDS):
        before = order.copy()
        for member in before:
            place = order.index(member)
            del order[place]
            losses = np.concatenate([[0], np.cumsum(gains[member, order])])  # at each place, against the first
            order.insert(place if losses[place] == losses.min() else int(losses.argmin()), member)
        if order == before:
            break
    return order
