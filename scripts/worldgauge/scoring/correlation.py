"""Rank correlations. They are None where a side is constant, or there are under two values."""

from collections.abc import Sequence

import numpy as np

Numbers = Sequence[float] | np.ndarray


def spearman(first: Numbers, second: Numbers) -> float | None:
    """With average ranks for ties. In NumPy, since importing scipy.stats would double the time of an import."""
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1]) if _both_vary(first, second) else None


def kendall(first: Numbers, second: Numbers) -> float | None:
    """Tau-b."""
    from scipy.stats import kendalltau

    return float(kendalltau(first, second).statistic) if _both_vary(first, second) else None


def _both_vary(first: Numbers, second: Numbers) -> bool:
    return len(first) > 1 and bool(np.ptp(first)) and bool(np.ptp(second))


def _ranks(values: Numbers) -> np.ndarray:
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]
