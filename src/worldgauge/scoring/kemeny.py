"""The order that reverses the fewest pairwise preferences of several rankings.

The problem is NP-hard, so the work is bounded: by counts and in whole numbers, which gives every machine one answer.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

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
