"""One ranking across the benchmarks: the order that reverses the fewest of their pairwise preferences (Kemeny)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import some_of
from worldgauge.leaderboard.caveats import coverage_notes, is_uneven
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.table import Column, Table
from worldgauge.leaderboard.table_writers import write_forms
from worldgauge.notes import Note
from worldgauge.report.tables import exhibit_inputs
from worldgauge.scoring.entries import Entry
from worldgauge.settings.root import Layout

# MERGED: The order that reverses the fewest pairwise preferences of several rankings.
# MERGED: The problem is NP-hard, so the work is bounded: by counts and in whole numbers, which gives every machine one answer.
MOST_EXACT = 18  # generators in one cycle of preferences; each one more doubles the work
MOST_ROUNDS = 50  # of the search that takes over from there


@dataclass(frozen=True)
class Consensus:
    order: list[str]
    is_exact: bool  # else a better order may exist
    tied: list[str]  # those whose place differs in another order that is as good


def kemeny(rankings: Sequence[Mapping[str, int]]) -> Consensus:
    """A ranking has no say on a generator that it lacks. Equally good orders go by mean relative rank, then name."""
    relative = {n: fmean(r[n] / (len(r) + 1) for r in rankings if n in r) for ranking in rankings for n in ranking}
    names = sorted(relative, key=lambda name: (relative[name], name))
    ranks = np.array([[ranking.get(name, np.nan) for name in names] for ranking in rankings])
    margins = np.zeros((len(names), len(names)), dtype=int)
    for row in ranks:
        margins += (row[:, None] < row).astype(int) - (row[:, None] > row)
    # gains[i, j] is what putting i ahead of j is worth. All tie-breaks together weigh less than one preference.
    positions = np.arange(len(names))
    tie_breaks = np.sign(positions - positions[:, None])
    order, is_exact = _order(margins, margins * len(names) ** 2 + tie_breaks, ranks)
    other = _order(margins, margins * len(names) ** 2 - tie_breaks, ranks)[0] if is_exact else order
    tied = [names[own] for own, its in zip(order, other, strict=True) if own != its]
    return Consensus([names[index] for index in order], is_exact, tied)


def _order(margins: np.ndarray, gains: np.ndarray, ranks: np.ndarray) -> tuple[list[int], bool]:
    order: list[int] = []
    is_exact = True
    for group in _groups(gains):
        among = np.ix_(group, group)
        if len(group) <= MOST_EXACT:
            inner = _best_order(gains[among])
        else:
            starts = [np.arange(len(group)), *(np.argsort(row[group], kind="stable") for row in ranks)]
            inner = _good_order(gains[among], starts)
            overrules_a_majority = (np.triu(margins[among][np.ix_(inner, inner)]) < 0).any()
            is_exact = is_exact and not overrules_a_majority
        order += group[inner].tolist()
    return order, is_exact


def _groups(gains: np.ndarray) -> Iterator[np.ndarray]:
    """Each group is preferred to all that follow it, so the best order keeps them apart."""
    wins = (gains > 0).sum(axis=1)
    by_wins, start = np.argsort(-wins, kind="stable"), 0
    for end, total in enumerate(np.cumsum(wins[by_wins]), start=1):
        among_themselves, over_the_rest = end * (end - 1) // 2, end * (len(wins) - end)
        if total == among_themselves + over_the_rest:
            yield np.sort(by_wins[start:end])
            start = end


def _best_order(gains: np.ndarray) -> list[int]:
    """Dynamic programming over subsets, each a bit mask: the best order of a set starts with one of its members."""
    count = len(gains)
    ahead_of = np.zeros((count, 1), dtype=int)  # by generator and set
    for column in gains.T:
        ahead_of = np.hstack([ahead_of, ahead_of + column[:, None]])
    sizes = np.bitwise_count(np.arange(2**count))
    best, leader = np.where(sizes, np.iinfo(int).min, 0), np.zeros(2**count, dtype=int)
    for size in range(1, count + 1):
        of_size = np.flatnonzero(sizes == size)
        for member in range(count):
            sets = of_size[of_size & (1 << member) > 0]
            rests = sets ^ (1 << member)
            worth = best[rests] + ahead_of[member, rests]
            is_better = worth > best[sets]
            best[sets[is_better]], leader[sets[is_better]] = worth[is_better], member
    order, left = [], 2**count - 1
    while left:
        order.append(int(leader[left]))
        left ^= 1 << order[-1]
    return order


def _good_order(gains: np.ndarray, starts: Sequence[np.ndarray]) -> list[int]:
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


INEXACT = Note(
    f"This consensus is not exact: the benchmarks disagree in a cycle of more than {MOST_EXACT} generators. "
    "It is the best order that a bounded search found, and a better one may exist.",
    "inexact",
)


def write_consensus(targets: Sequence[str], entries: Sequence[Entry], layout: Layout, outputs: Sequence[Path]) -> None:
    benchmarks = [exhibit_inputs(BENCHMARKS[target], entries, layout).leaderboard for target in targets]
    write_forms(consensus_table(benchmarks), outputs, label="consensus")


def consensus_table(benchmarks: Sequence[Leaderboard]) -> Table:
    """Only a generator that is ranked on all of them has a place, so that dropping out of one never helps."""
    entries = {
        entry.name: entry for leaderboard in benchmarks for entry in leaderboard.rivals if not entry.pools_models
    }
    counted = [leaderboard for leaderboard in benchmarks if _has_contest(leaderboard)]
    apart = {name: reason for name in entries if (reason := _why_no_place(name, counted))}
    rankings = [{entry.name: rank for entry in each.rivals if (rank := each.rank(entry))} for each in benchmarks]
    contested = [
        {name: rank for name, rank in ranking.items() if name not in apart}
        for leaderboard, ranking in zip(benchmarks, rankings, strict=True)
        if leaderboard in counted
    ]
    consensus = kemeny(contested)
    ranks = [[ranking[name] for ranking in contested] for name in consensus.order]
    # Generators with the same rank everywhere share a place.
    places = {name: 1 + ranks.index(own) for name, own in zip(consensus.order, ranks, strict=True)}
    names = [*places, *apart]
    labels = ["Consensus", *(leaderboard.metric_set.name for leaderboard in benchmarks)]
    rows = [[ranking.get(name) for ranking in [places, *rankings]] for name in names]
    cells = pd.DataFrame(rows, index=names, columns=labels, dtype=float)
    notes = [] if consensus.is_exact else [INEXACT]
    if consensus.tied:
        tied = some_of([entries[name].label for name in consensus.tied], 8)
        notes.append(Note(f"Another order of {tied} fits the benchmarks equally well, so theirs is a tie."))
    for leaderboard in benchmarks:
        name, rivals = leaderboard.metric_set.name, [entry for entry in leaderboard.rivals if entry.name in names]
        for note in [*leaderboard.notes(), *coverage_notes(leaderboard, rivals, [leaderboard.ranked_by])]:
            notes.append(Note(f"{note.text.removesuffix('.')} (in {name}).", note.kind))
        if leaderboard in counted and leaderboard.ranked_by.id != leaderboard.metric_set.primary:
            notes.append(Note(f"{name} is ranked by {leaderboard.ranked_by.name}, for lack of its usual score."))
        if is_uneven(rivals):
            cells[f"Scored in {name}"] = pd.Series({entry.name: entry.coverage for entry in rivals}, dtype=object)
    if not counted:
        notes.append(Note("No benchmark ranks two generators."))
    title = "Consensus ranking (Kemeny), with each benchmark's own ranks"
    # The rows stand in the order of their ranks, which groups would break.
    styles = {name: entry.style.model_copy(update={"group": None}) for name, entry in entries.items()}
    return Table(title, cells, [Column.unmarked(label) for label in cells.columns], notes, styles=styles, apart=apart)


def _has_contest(leaderboard: Leaderboard) -> bool:
    """False for a single generator, and for a judge that ranks nobody."""
    is_contested = [bool(leaderboard.rank(entry)) or entry.name in leaderboard.apart() for entry in leaderboard.rivals]
    return len(is_contested) > 1 and all(is_contested)


def _why_no_place(name: str, benchmarks: Sequence[Leaderboard]) -> str:
    for leaderboard in benchmarks:
        own = [entry for entry in leaderboard.rivals if entry.name == name]
        if not own:
            return f"it has no {leaderboard.metric_set.name}"
        if reason := leaderboard.reason(own[0]):
            return f"{reason} (in {leaderboard.metric_set.name})"
    return ""
