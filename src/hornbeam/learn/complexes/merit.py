"""How good a cover is. Counts are a row of `sums`, with their weight at position `width`."""

import math

from hornbeam.arrays import Floats
from hornbeam.jit import inline, subroutine
from hornbeam.learn.complexes.layout import (
    ANY_CLASS,
    ENTROPY,
    GAIN,
    NET,
    NO_MERIT,
    REFERENCE,
    TOTAL,
    Goal,
)
from hornbeam.learn.tree.impurity import n_lg_n

# Entropy cannot tell pure covers apart, so this settles ties.
_TO_THE_LARGER = 1e-6


@inline
def merit_of(goal: Goal, sums: Floats, row: int, width: int, logs: Floats) -> float:
    """For GAIN this leaves out the entropy of the total, which is the same for every cover."""
    weight = sums[row, width]
    if goal.measure == NET:
        return float(sums[row, 1] - sums[row, 0])
    if goal.measure == GAIN:
        rest = sums[TOTAL, width] - weight
        merit = -n_lg_n(weight, logs) - n_lg_n(rest, logs)
        for place in range(width):
            count = sums[row, place]
            merit += n_lg_n(count, logs) + n_lg_n(sums[TOTAL, place] - count, logs)
        return merit if rest >= goal.least else NO_MERIT
    if goal.measure == ENTROPY:
        merit = -n_lg_n(weight, logs)
        for place in range(width):
            merit += n_lg_n(sums[row, place], logs)
        merit /= weight
        if goal.target != ANY_CLASS and 2 * sums[row, goal.target] < weight:
            merit = -2 - merit  # of two classes, the wrong one leads: the purer, the worse
        return float(merit + _TO_THE_LARGER * weight / sums[TOTAL, width])
    place = class_of(goal, sums, row, width)
    count = sums[row, place]
    if goal.imagined == 0:
        return float((count + 1) / (weight + sums[REFERENCE, width]))
    return float((count + goal.imagined * sums[REFERENCE, place]) / (weight + goal.imagined))


@inline
def tie_of(goal: Goal, sums: Floats, width: int) -> float:
    """Merits this close are equal. GAIN and NET grow with the weight, and the others are rates."""
    return 1e-12 * float(sums[TOTAL, width] if goal.measure <= NET else 1.0)


@inline
def class_of(goal: Goal, sums: Floats, row: int, width: int) -> int:
    if goal.target != ANY_CLASS:
        return goal.target
    best = 0
    for place in range(width):
        best = place if sums[row, place] > sums[row, best] else best
    return best


@subroutine
def is_significant(goal: Goal, sums: Floats, row: int, width: int) -> bool:
    """A rule must beat the reference rate of its class, by the likelihood ratio test."""
    if goal.measure <= NET:
        return True
    place = class_of(goal, sums, row, width)
    if sums[row, place] <= sums[REFERENCE, place] * sums[row, width] * (1 + 1e-12):
        return False
    return likelihood_ratio(sums, row, width) > goal.critical


@inline
def likelihood_ratio(sums: Floats, row: int, width: int) -> float:
    weight, statistic = sums[row, width], 0.0
    for place in range(width):
        if sums[row, place] > 0:
            expected = weight * sums[REFERENCE, place]
            statistic += 2 * sums[row, place] * math.log(sums[row, place] / expected)
    return statistic
