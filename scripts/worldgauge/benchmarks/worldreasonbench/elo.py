"""Elo ratings from people's scores: a Bradley-Terry fit with ties as half a win."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from worldgauge.benchmarks.worldreasonbench.pairs import Pair
from worldgauge.scoring.resampling import percentile_interval, unit_draws

CENTRE, SCALE = 1000, 400
RESAMPLES = 1_000
MOST_STEPS = 100
SHARE_OF_FIRST = {"A>B": 1.0, "A=B": 0.5, "B>A": 0.0}
UNBOUNDED = "some generators never win, never lose or never meet, so one tie is added between every two"


def elo_table(pairs: Sequence[Pair]) -> list[dict[str, Any]]:
    """Best first, with 95% intervals from resampling whole tasks."""
    names = sorted({name for pair in pairs for name in pair.models})
    tasks = {task: index for index, task in enumerate(sorted({pair.task for pair in pairs}))}
    wins = np.zeros((len(tasks), len(names), len(names)))
    for pair in pairs:
        (first, second), share = map(names.index, pair.models), SHARE_OF_FIRST[pair.expected_verdict]
        wins[tasks[pair.task], [first, second], [second, first]] += share, 1 - share
    total = wins.sum(axis=0)
    resampled = np.array([fit(each) for each in np.tensordot(unit_draws(len(tasks), RESAMPLES), wins, 1)])
    rows = []
    for index, (name, elo) in enumerate(zip(names, fit(total), strict=True)):
        bounds = percentile_interval(resampled[:, index], len(tasks)) if len(tasks) > 1 else ()
        row: dict[str, Any] = {"generator": name, "elo": round(float(elo), 2), "low": None, "high": None}
        row |= {bound: round(value, 2) for bound, value in zip(("low", "high"), bounds, strict=False)}
        rows.append(
            row | {"pairs": int((total + total.T)[index].sum()), "note": "" if _is_bounded(total) else UNBOUNDED}
        )
    return sorted(rows, key=lambda row: -row["elo"])


def fit(wins: np.ndarray) -> np.ndarray:
    """`wins[i, j]` counts i's wins over j. Newton's method on the log strengths, in steps of at most one."""
    wins = wins if _is_bounded(wins) else wins + (1 - np.eye(len(wins))) / 2
    games, strengths = wins + wins.T, np.zeros(len(wins))
    for _ in range(MOST_STEPS):
        chance = 1 / (1 + np.exp(strengths[None] - strengths[:, None]))
        curvature = games * chance * chance.T
        # The added constant pins the mean, which the likelihood leaves free.
        step = np.linalg.solve(np.diag(curvature.sum(1)) - curvature + 1, (wins - games * chance).sum(1))
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return CENTRE + SCALE * (strengths - strengths.mean()) / np.log(10)


def _is_bounded(wins: np.ndarray) -> bool:
    return connected_components(wins > 0, connection="strong", return_labels=False) == 1
