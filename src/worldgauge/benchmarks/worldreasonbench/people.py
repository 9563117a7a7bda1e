"""People's Elo ratings of the generators in WorldRewardBench, and how the judge agrees with their scores.

The ratings are fitted twice, by two models of ties: Bradley-Terry with a tie as half a win each, and Davidson's.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from worldgauge.benchmarks.abilities import HumanRatings
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER, Pair, read_pairs
from worldgauge.benchmarks.worldreasonbench.pair_listing import has_only_compared_judges
from worldgauge.benchmarks.worldreasonbench.settings import own_settings
from worldgauge.scoring.bootstrap import FEWEST_UNITS, has_width, percentile_interval, unit_draws
from worldgauge.scoring.human_agreement import PeopleFiles, agreement, no_agreement
from worldgauge.scoring.scorecard import read_samples
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.leaderboard.table import Table

_CENTRE, _SCALE = 1000, 400
_RESAMPLES = 1_000
_MOST_STEPS = 100
_TOLERANCE = 1e-9
_UNBOUNDED = "some generators never win, never lose or never meet, so one tie is added between every two"
DAVIDSON_UNBOUNDED = (
    "the pairs are too few or too one-sided for Davidson's model, so for it half a win each way is added between "
    "every two generators"
)
NO_INTERVAL = f"A rating has no interval where its tasks are too few: under {FEWEST_UNITS}, or all alike."
NOT_THE_AUTHORS_FIT = (
    "Neither column is the authors' own fit. On their public pairs they print 1471 to 587, where ties as half a win "
    "give 1408 to 640; Davidson's model is the nearer."
)


@dataclass(frozen=True)
class EloRow:
    """A row of human_elo.csv."""

    generator: str
    elo: float
    low: float | None
    high: float | None
    pairs: int
    note: str
    elo_davidson: float
    davidson_low: float | None
    davidson_high: float | None


class WorldReasonRatings(HumanRatings):
    table_name = "human_elo.csv"

    def file(self, settings: Settings) -> str | None:
        return own_settings(settings).pairs

    def table(self, path: Path) -> "Table":
        from worldgauge.benchmarks.worldreasonbench.tables import people_table

        return people_table(path)


def write_people(settings: Settings, pair_samples: Path | None, files: PeopleFiles) -> None:
    """`pair_samples` has the judge's scores of the pairs' videos, if it was given any."""
    pairs = read_pairs(Path(own_settings(settings).pairs or ""))
    rows = elo_table(pairs)
    summary = [f"People's Elo ratings of {len(rows)} generators, from {len(pairs)} pairs: {files.ratings}"]
    summary.append(NOT_THE_AUTHORS_FIT)
    if rows[0].note:
        summary.append(f"Warning: {rows[0].note}.")
    metric = "pointwise_score"
    observed = [
        (sample.labels["model"], sample.values[metric], sample.labels["human_score"])
        for sample in (read_samples(pair_samples) if pair_samples else [])
        if metric in sample.values
    ]
    agreements = agreement(metric, observed) or [no_agreement(metric, _why_unjudged(settings, bool(pair_samples)))]
    files.write([asdict(row) for row in rows], agreements, summary)


def elo_table(pairs: Sequence[Pair]) -> list[EloRow]:
    """Best first, with 95% intervals from resampling whole tasks."""
    names = sorted({name for pair in pairs for name in pair.models})
    by_task = _counts_by_task(pairs, names)
    wins, ties = by_task.sum(axis=0)
    plain, davidson = fit_bradley_terry(wins + ties / 2), fit_davidson(wins, ties)
    plain_resampled, davidson_resampled = _resampled_fits(by_task)
    notes = [] if _is_connected(wins + ties) else [_UNBOUNDED]
    if not _has_davidson_fit(wins, ties):
        notes.append(DAVIDSON_UNBOUNDED)
    rows = []
    for index, name in enumerate(names):
        own_tasks = len({pair.task for pair in pairs if name in pair.models})
        low, high = _interval(plain_resampled, index, own_tasks)
        davidson_low, davidson_high = _interval(davidson_resampled, index, own_tasks)
        rows.append(
            EloRow(
                generator=name,
                elo=round(float(plain[index]), 2),
                low=low,
                high=high,
                pairs=int((wins + wins.T + ties)[index].sum()),
                note="; ".join(notes),
                elo_davidson=round(float(davidson[index]), 2),
                davidson_low=davidson_low,
                davidson_high=davidson_high,
            )
        )
    return sorted(rows, key=lambda row: -row.elo)


def fit_bradley_terry(wins: np.ndarray) -> np.ndarray:
    """`wins[i, j]` counts i's wins over j. It is Newton's method on the log strengths, in steps of at most one."""
    wins = wins if _is_connected(wins) else _with_half_wins(wins)
    games, strengths = wins + wins.T, np.zeros(len(wins))
    for _ in range(_MOST_STEPS):
        chance = 1 / (1 + np.exp(strengths[None] - strengths[:, None]))
        curvature = games * chance * chance.T
        # The added constant pins the mean, which the likelihood leaves free.
        step = np.linalg.solve(np.diag(curvature.sum(1)) - curvature + 1, (wins - games * chance).sum(1))
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < _TOLERANCE:
            break
    return _as_elo(strengths)


def fit_davidson(wins: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """With strengths p and q, the odds of a win, a loss and a tie are p : q : v * sqrt(p * q). `ties` is symmetric.

    Newton's method again, on the log strengths and log v together.
    """
    wins = wins if _has_davidson_fit(wins, ties) else _with_half_wins(wins)
    if not ties.any():
        return fit_bradley_terry(wins)  # v is 0, which leaves Bradley-Terry
    games, strengths, log_v = wins + wins.T + ties, np.zeros(len(wins)), 0.0
    for _ in range(_MOST_STEPS):
        odds = np.exp((strengths[:, None] - strengths[None]) / 2)
        all_odds = odds + odds.T + np.exp(log_v)
        win, tie = odds / all_odds, np.exp(log_v) / all_odds
        lead = win - win.T
        gradient = np.append((wins - wins.T - games * lead).sum(1) / 2, (ties - games * tie).sum() / 2)
        curvature = games * (1 - tie - lead**2) / 4
        of_strengths = np.diag(curvature.sum(1)) - curvature + 1
        mixed = -(games * lead * tie).sum(1, keepdims=True) / 2
        of_log_v = (games * tie * (1 - tie)).sum(keepdims=True) / 2
        step = np.linalg.solve(np.block([[of_strengths, mixed], [mixed.T, of_log_v]]), gradient)
        step /= max(1, np.abs(step).max())
        strengths, log_v = strengths + step[:-1], log_v + step[-1]
        if np.abs(step).max() < _TOLERANCE:
            break
    return _as_elo(strengths)


def _why_unjudged(settings: Settings, has_videos: bool) -> str:
    if has_only_compared_judges(settings):
        return "The config has no `judge` of its own. Its `judges` are in the table worldrewardbench."
    if "pointwise" not in own_settings(settings).protocols:
        return "No rated video was judged alone: pointwise is not in worldreasonbench.protocols."
    if not has_videos:
        return "No rated video was judged: none of the pairs' videos was found. Set worldreasonbench.pair_root."
    return f"The judge scored none of the rated videos: see `coverage` in {PAIRS_OWNER}/scorecard.json."


def _counts_by_task(pairs: Sequence[Pair], names: list[str]) -> np.ndarray:
    """For each task, a matrix of wins and one of ties."""
    tasks = {task: index for index, task in enumerate(sorted({pair.task for pair in pairs}))}
    counts = np.zeros((len(tasks), 2, len(names), len(names)))
    for pair in pairs:
        wins, ties = counts[tasks[pair.task]]
        first, second = map(names.index, pair.models)
        if pair.expected_verdict == "A>B":
            wins[first, second] += 1
        elif pair.expected_verdict == "B>A":
            wins[second, first] += 1
        else:
            ties[[first, second], [second, first]] += 1
    return counts


def _resampled_fits(by_task: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each model's ratings, with a row for each resample; no rows if the tasks are too few for any interval."""
    count = _RESAMPLES if len(by_task) >= FEWEST_UNITS else 0
    resamples = np.tensordot(unit_draws(len(by_task), count), by_task, 1)
    plain = np.array([fit_bradley_terry(wins + ties / 2) for wins, ties in resamples])
    davidson = np.array([fit_davidson(wins, ties) for wins, ties in resamples])
    return plain, davidson


def _interval(resampled: np.ndarray, generator: int, own_tasks: int) -> tuple[float | None, float | None]:
    if own_tasks < FEWEST_UNITS:
        return None, None
    low, high = (round(bound, 2) for bound in percentile_interval(resampled[:, generator], own_tasks))
    return (low, high) if has_width((low, high)) else (None, None)


def _as_elo(log_strengths: np.ndarray) -> np.ndarray:
    return _CENTRE + _SCALE * (log_strengths - log_strengths.mean()) / np.log(10)


def _with_half_wins(wins: np.ndarray) -> np.ndarray:
    return wins + (1 - np.eye(len(wins))) / 2


def _is_connected(wins: np.ndarray) -> bool:
    """Whether a chain of wins leads from every generator to every other. If not, Bradley-Terry has no finite fit."""
    one_step = (wins > 0) | np.eye(len(wins), dtype=bool)
    return bool(np.linalg.matrix_power(one_step, len(wins)).all())


def _has_davidson_fit(wins: np.ndarray, ties: np.ndarray) -> bool:
    """It also takes a circle of results with more wins than ties; otherwise v and the gaps grow without end."""
    if not _is_connected(wins + ties):
        return False
    # Floyd and Warshall's shortest paths, where a win counts -1 and a tie 1.
    length = np.where(wins > 0, -1.0, np.where(ties > 0, 1.0, np.inf))
    for via in range(len(wins)):
        length = np.minimum(length, length[:, [via]] + length[[via]])
        if (length.diagonal() < 0).any():
            return True
    return False
