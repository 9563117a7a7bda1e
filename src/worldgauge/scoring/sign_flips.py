"""The sign-flip test, counted over all flips without listing them."""

import numpy as np

# The terms are rounded to whole steps. That depends on no sign, so the test stays exact.
STEPS_IN_MEAN = 8
MOST_STEPS = 255  # in one term, which bounds the work
FLOAT_NOISE = 1e-9  # relative to a row's largest term
SMALLEST_P = 1e-12  # below it lie the sum's own rounding errors


def sign_flip_p(terms: np.ndarray) -> np.ndarray:
    """By row, the share of all choices of signs whose sum is as far from zero; 1 unless the sum is positive.

    The sum of randomly signed whole numbers has a product of cosines as its characteristic function. Weighting that
    with the Dirichlet kernel gives the chance that the sum lies nearer to zero than the one that was seen.
    """
    steps = _in_steps(terms)
    sizes, observed = np.abs(steps), steps.sum(axis=1)
    occurrences = np.stack([np.bincount(row, minlength=MOST_STEPS + 1) for row in sizes]).astype(float)
    used = np.flatnonzero(occurrences.any(axis=0))
    # More points than the sum has values, and an odd number, so that no cosine is zero.
    points = 2 * (int(sizes.sum(axis=1).max()) // 2) + 3
    angles = np.pi * np.arange(1, points // 2 + 1) / points
    cosines = np.cos(np.outer(used, angles))
    magnitudes = np.exp(occurrences[:, used] @ np.log(np.abs(cosines)))
    negative_factors = (occurrences[:, used] @ (cosines < 0)).astype(int)
    characteristic = np.where(negative_factors & 1, -magnitudes, magnitudes)
    nearer_values = np.maximum(observed - 1, 0)
    kernel = np.sin(np.outer(nearer_values, angles)) / np.sin(angles)
    nearer = (nearer_values + 2 * (characteristic * kernel).sum(axis=1)) / points
    return np.clip((1 - nearer).round(12), SMALLEST_P, 1)


def _in_steps(terms: np.ndarray) -> np.ndarray:
    sizes = np.abs(terms)
    nonzero = (sizes > FLOAT_NOISE * sizes.max(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
    step = sizes.sum(axis=1, keepdims=True) / np.maximum(nonzero, 1) / STEPS_IN_MEAN
    steps = np.divide(terms, step, out=np.zeros(terms.shape), where=step > 0)
    return np.clip(np.rint(steps), -MOST_STEPS, MOST_STEPS).astype(int)
