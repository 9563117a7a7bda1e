"""A judge's scores against people's: their rank correlations, and a mean that people's scores correct.

A correlation is None where one side is constant, or there are fewer than two values.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from worldgauge.io.outputs import write_csv, write_text
from worldgauge.scoring.bootstrap import FEWEST_UNITS
from worldgauge.scoring.metrics import Metric
from worldgauge.scoring.provenance import CorrectedScore

UNSEEN_ERROR = 1 / 3  # of the scale. One such error is assumed, since a few checks can miss rare ones

Numbers = Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Agreement:
    """A row of human_agreement.csv."""

    metric: str
    level: str
    kendall: float | None
    spearman: float | None
    n: int
    note: str = ""  # why there is no correlation


@dataclass(frozen=True)
class PeopleFiles:
    """What a benchmark's rule makes from people's ratings."""

    ratings: Path
    agreement: Path  # of the judge with them
    summary: Path  # for the end of a run

    def write(
        self, ratings: Sequence[Mapping[str, object]], agreements: Sequence[Agreement], summary: list[str]
    ) -> None:
        """`summary` has a heading and any remarks. Its last line then gives the agreement, or why there is none."""
        write_csv(self.ratings, ratings)
        write_csv(self.agreement, [asdict(row) for row in agreements])
        outcome = f"The judge's agreement with them: {self.agreement}" if agreements[0].n else agreements[0].note
        write_text(self.summary, "\n  ".join([*summary, outcome]) + "\n")


def agreement(metric: str, observed: Sequence[tuple[str, float, float]]) -> list[Agreement]:
    """From (generator, judge's score, people's score): agreement over items, and over generators' means."""
    names = sorted({name for name, *_ in observed})
    means = [np.mean([scores for who, *scores in observed if who == name], axis=0).tolist() for name in names]
    levels = {"item": [scores for _, *scores in observed], "generator": means}
    return [_agreement_at(level, metric, pairs) for level, pairs in levels.items() if pairs]


def no_agreement(metric: str, reason: str) -> Agreement:
    """The only row of a file with nothing to compare."""
    return Agreement(metric, "item", None, None, 0, reason)


def spearman(first: Numbers, second: Numbers) -> float | None:
    """Spearman's rho, with average ranks for ties."""
    from scipy.stats import spearmanr

    return float(spearmanr(first, second).statistic) if _both_vary(first, second) else None


def resampled_spearman(first: np.ndarray, second: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Spearman's rho of each resample that has one. A row of `repeats` says how often each item is drawn."""
    one, other = _centred_ranks(first, repeats), _centred_ranks(second, repeats)
    spread = np.sqrt((repeats * one**2).sum(1) * (repeats * other**2).sum(1))
    return (repeats * one * other).sum(1)[spread > 0] / spread[spread > 0]


def kendall(first: Numbers, second: Numbers) -> float | None:
    """Kendall's tau-b."""
    from scipy.stats import kendalltau

    return float(kendalltau(first, second).statistic) if _both_vary(first, second) else None


def corrected_mean(
    metric: Metric, all_judged: np.ndarray, judged: np.ndarray, people: np.ndarray
) -> CorrectedScore | None:
    """The judge's mean on all items, corrected by people's scores on a random few, or None if those are too few.

    `judged` and `people` are the scores of the checked items. This is prediction-powered inference in its power-tuned
    form (Angelopoulos, Duchi and Zrnic, 2023), so a useless judge does no harm. The interval covers the judge's errors
    and the choice of the items.
    """
    from scipy.special import stdtrit

    checked, total = len(people), len(all_judged)
    if checked < FEWEST_UNITS:
        return None
    spread = judged.var(ddof=1)
    reliance = np.clip(np.cov(judged, people)[0, 1] / spread, 0, 1) if spread > 1e-12 else 0.0
    errors = people - reliance * judged
    value = reliance * all_judged.mean() + errors.mean()
    unseen = (UNSEEN_ERROR * (metric.high - metric.low)) ** 2
    of_errors = (((errors - errors.mean()) ** 2).sum() + unseen) / (checked - 2)
    of_items = max(people.var(ddof=1), of_errors)
    margin = stdtrit(checked - 2, 0.975) * np.sqrt(of_errors * (1 / checked - 1 / total) + of_items / total)
    low, middle, high = np.clip([value - margin, value, value + margin], metric.low, metric.high).round(6).tolist()
    return CorrectedScore(value=middle, low=low, high=high, checked=checked)


def _agreement_at(level: str, metric: str, pairs: Sequence[Sequence[float]]) -> Agreement:
    judge, people = np.round(pairs, 8).T
    tau, rho = kendall(judge, people), spearman(judge, people)
    if tau is not None and rho is not None:
        return Agreement(metric, level, round(tau, 4), round(rho, 4), len(pairs))
    if len(pairs) < 2:
        return Agreement(metric, level, None, None, len(pairs), f"A correlation needs two {level}s or more.")
    return Agreement(metric, level, None, None, len(pairs), "The judge's or the people's scores do not vary.")


def _centred_ranks(values: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Each item's average rank in each resample, less that resample's mean rank."""
    distinct, group = np.unique(values, return_inverse=True)
    counts = np.zeros((len(repeats), len(distinct)))
    np.add.at(counts.T, group, repeats.T)
    return (counts.cumsum(1) - counts / 2 - counts.sum(1, keepdims=True) / 2)[:, group]


def _both_vary(first: Numbers, second: Numbers) -> bool:
    return len(first) > 1 and bool(np.ptp(first)) and bool(np.ptp(second))
