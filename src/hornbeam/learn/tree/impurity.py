"""Scores of counts. Every search ends in these, whatever held the rows."""

import math
from functools import cache

from hornbeam.arrays import Floats
from hornbeam.jit import inline, subroutine, unsigned
from hornbeam.learn.tree.layout import GINI, SQUARED_ERROR, Gauge


@inline
def n_lg_n(count: float, logs: Floats) -> float:
    whole = int(count)
    if whole == count and unsigned(whole) < unsigned(len(logs)):
        return logs[unsigned(whole)]  # type: ignore[no-any-return]
    return count * math.log2(count) if count > 0 else 0.0


@inline
def impurity(sums: Floats, gauge: Gauge) -> float:
    """In regression this leaves out the sum of squared residuals, which no split changes."""
    if gauge.criterion == SQUARED_ERROR:
        return -sums[1] * sums[1] / sums[0]  # type: ignore[no-any-return]
    weight, terms = 0.0, 0.0
    for place in range(gauge.width):
        count = sums[place] * gauge.steer[place]
        weight += count
        terms += count * count if gauge.criterion == GINI else n_lg_n(count, gauge.logs)
    if gauge.criterion == GINI:
        return weight - terms / weight if weight > 0 else 0.0
    return n_lg_n(weight, gauge.logs) - terms


@inline
def steered_weight(sums: Floats, gauge: Gauge) -> float:
    weight = 0.0
    for place in range(gauge.width):
        weight += sums[place] * gauge.steer[place]
    return weight


@inline
def shift(sums: Floats, sign: float, left: Floats, right: Floats, width: int) -> None:
    """Move sums from right to left, or back if the sign is negative."""
    for place in range(width):
        left[place] += sign * sums[place]
        right[place] -= sign * sums[place]


@subroutine
def chi_square_tail(statistic: float, freedom: int) -> float:
    """The chance of a chi-square this large. Whole degrees of freedom give a finite series."""
    if statistic <= 0:
        return 1.0
    half = statistic / 2
    tail = math.erfc(math.sqrt(half)) if freedom % 2 else 0.0
    for degrees in range(freedom % 2, freedom, 2):
        tail += math.exp(degrees / 2 * math.log(half) - half - math.lgamma(degrees / 2 + 1))
    return tail


@cache
def critical_value(level: float, freedom: int) -> float:
    """The chi-square that is exceeded with this chance, by bisection: SciPy is slow to import."""
    if level >= 1:
        return 0.0
    low, high = 0.0, 2000.0 + 2 * freedom
    for _ in range(48):
        middle = (low + high) / 2
        low, high = (middle, high) if chi_square_tail(middle, freedom) > level else (low, middle)
    return low
