"""The statistics of judging, on plain weighted arrays."""

import math

import numpy as np

from hornbeam.arrays import Bools, Floats

_Z = 1.959963984540054  # 95% of a normal distribution lies within this


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def wilson_interval(rate: float, weights: Floats) -> tuple[float, float]:
    """At 95%. Whole weights are repeated rows; others count as Kish's effective number of rows."""
    n = float(weights.sum())
    if (weights != np.rint(weights)).any():
        n = n * n / float(weights @ weights)
    middle, scale = rate + _Z**2 / (2 * n), 1 + _Z**2 / n
    half = _Z * math.sqrt(max(rate * (1 - rate), 0) / n + (_Z / (2 * n)) ** 2)
    return max((middle - half) / scale, 0.0), min((middle + half) / scale, 1.0)


def area_under_curve(scores: Floats, positive: Bools, weights: Floats) -> float | None:
    """The chance that a positive scores above a negative; a tie counts half."""
    ranks = np.unique(scores, return_inverse=True)[1]
    above, below = (np.bincount(ranks, weights * side) for side in (positive, ~positive))
    return share(above @ (below.cumsum() - below / 2), above.sum() * below.sum())


def log_loss(given: Floats, weights: Floats) -> float:
    """`given` is the probability of each row's own label. None counts as less than 2^-52."""
    return float(np.average(-np.log(np.clip(given, np.finfo(float).eps, 1)), weights=weights))


def root_mean_square(errors: Floats, weights: Floats) -> float:
    return math.sqrt(np.average(errors**2, weights=weights))
