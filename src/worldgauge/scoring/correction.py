"""Prediction-powered inference: the judge's mean on all items, corrected by people's scores on a random few.

It is the power-tuned form (Angelopoulos, Duchi and Zrnic, 2023), so a useless judge does no harm.
"""

import numpy as np

from worldgauge.scoring.judge_checks import CorrectedScore
from worldgauge.scoring.metric import Metric
from worldgauge.scoring.resampling import FEWEST_UNITS

UNSEEN_ERROR = 1 / 3  # of the scale. One such error is assumed, since a few checks can miss rare ones


def corrected_mean(
    metric: Metric, all_judged: np.ndarray, judged: np.ndarray, people: np.ndarray
) -> CorrectedScore | None:
    """The last two are for the checked items. The interval covers the judge's errors and the choice of the items."""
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
