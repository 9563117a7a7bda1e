"""Rank correlations. They are None where a side is constant, or there are under two values."""

from collections.abc import Sequence

import numpy as np

Numbers = Sequence[float] | np.ndarray
AGREEMENT_COLUMNS = ("metric", "level", "kendall", "spearman", "n")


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


def agreement(metric: str, observed: Sequence[tuple[str, float, float]]) -> list[dict[str, object]]:
    """From (generator, judge's score, people's score): agreement over items, and over generators' means."""
    names = sorted({name for name, *_ in observed})
    means = [np.mean([scores for who, *scores in observed if who == name], axis=0).tolist() for name in names]
    rows: list[dict[str, object]] = []
    for level, pairs in {"item": [scores for _, *scores in observed], "generator": means}.items():
        if pairs:
            judge, people = np.round(pairs, 8).T
            cells = (metric, level, kendall(judge, people), spearman(judge, people), len(pairs))
            rows.append(
                {k: round(v, 4) if isinstance(v, float) else v for k, v in zip(AGREEMENT_COLUMNS, cells, strict=True)}
            )
    return rows
