"""The statistics of judging, on plain weighted arrays."""

import math

import numpy as np

from hornbeam.arrays import Floats

_Z = 1.959963984540054  # 95% of a normal distribution lies within this
# The same for Student's t, with 1 to 9 degrees of freedom.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def wilson_interval(rate: float, n: float) -> tuple[float, float]:
    """At 95%, for `n` effective rows."""
    middle, scale = rate + _Z**2 / (2 * n), 1 + _Z**2 / n
    half = _Z * math.sqrt(max(rate * (1 - rate), 0) / n + (_Z / (2 * n)) ** 2)
    return max((middle - half) / scale, 0.0), min((middle + half) / scale, 1.0)


def area_under_curve(positives: Floats, negatives: Floats) -> float | None:
    """The chance that a positive scores above a negative, given their weights at each score,
    rising. A tie counts half."""
    wins = float(positives @ (negatives.cumsum() - negatives / 2))
    return share(wins, float(positives.sum() * negatives.sum()))


def root_mean_square(errors: Floats, weights: Floats) -> float:
    return math.sqrt(np.average(errors**2, weights=weights))


def margin_over_rows(differences: Floats, weights: Floats) -> float:
    """Half the 95% interval of the mean of paired differences, one for each held-out row."""
    spread = root_mean_square(differences - np.average(differences, weights=weights), weights)
    whole = bool((weights == np.rint(weights)).all())
    n = effective_rows(float(weights.sum()), float(weights @ weights), whole=whole)
    return _Z * spread / math.sqrt(n)


def margin_over_folds(differences: Floats) -> float:
    """The same for up to ten folds, widened as Nadeau and Bengio do for shared training rows."""
    k = len(differences)
    return _T[k - 2] * math.sqrt(differences.var(ddof=1) * (1 / k + 1 / (k - 1)))


def effective_rows(total: float, squares: float, *, whole: bool) -> float:
    """Whole weights are repeated rows; others count as Kish's effective number of rows."""
    return total if whole else total * total / squares
