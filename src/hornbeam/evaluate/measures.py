"""The statistics of judging, on plain weighted arrays."""

import math

import numpy as np

from hornbeam.arrays import Bools, Floats

_Z = 1.959963984540054  # 95% of a normal distribution lies within this
# The same for Student's t, with 1 to 9 degrees of freedom.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def wilson_interval(rate: float, weights: Floats) -> tuple[float, float]:
    """At 95%."""
    n = _effective_rows(weights)
    middle, scale = rate + _Z**2 / (2 * n), 1 + _Z**2 / n
    half = _Z * math.sqrt(max(rate * (1 - rate), 0) / n + (_Z / (2 * n)) ** 2)
    return max((middle - half) / scale, 0.0), min((middle + half) / scale, 1.0)


def area_under_curve(scores: Floats, positive: Bools, weights: Floats) -> float | None:
    """The chance that a positive scores above a negative; a tie counts half."""
    ranks = np.unique(scores, return_inverse=True)[1]
    above, below = (np.bincount(ranks, weights * side) for side in (positive, ~positive))
    return share(float(above @ (below.cumsum() - below / 2)), above.sum() * below.sum())


def log_loss(given: Floats, weights: Floats) -> float:
    """`given` is the probability of each row's own label. It counts as at least 2^-52."""
    return float(np.average(-np.log(np.clip(given, np.finfo(float).eps, 1)), weights=weights))


def root_mean_square(errors: Floats, weights: Floats) -> float:
    return math.sqrt(np.average(errors**2, weights=weights))


def margin_over_rows(differences: Floats, weights: Floats) -> float:
    """Half the 95% interval of the mean of paired differences, one for each held-out row."""
    spread = root_mean_square(differences - np.average(differences, weights=weights), weights)
    return _Z * spread / math.sqrt(_effective_rows(weights))


def margin_over_folds(differences: Floats) -> float:
    """The same for up to ten folds, widened as Nadeau and Bengio do for shared training rows."""
    k = len(differences)
    return _T[k - 2] * math.sqrt(differences.var(ddof=1) * (1 / k + 1 / (k - 1)))


def _effective_rows(weights: Floats) -> float:
    """Whole weights are repeated rows; others count as Kish's effective number of rows."""
    n = float(weights.sum())
    return n if (weights == np.rint(weights)).all() else n * n / float(weights @ weights)
