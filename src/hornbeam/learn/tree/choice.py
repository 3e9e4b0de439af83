"""How a learner chooses among the columns' candidates. Ties go to the first column."""

from hornbeam.arrays import Floats, Ints, Record, Records
from hornbeam.jit import inline
from hornbeam.learn.tree.impurity import chi_square_tail
from hornbeam.learn.tree.layout import J48_TOLERANCE, NO_GAIN, Policy

NO_COLUMN = -1


@inline
def choose(policy: Policy, candidates: Records, state: Record) -> int:
    if policy.c45:
        return _highest_ratio(candidates, state.steered)
    return _highest_gain(candidates, policy.min_gain * state.steered, state.tolerance)


@inline
def _highest_gain(candidates: Records, min_gain: float, tolerance: float) -> int:
    """A gain of zero will do, because a test below may pay: that is how XOR is learnt."""
    chosen, best = NO_COLUMN, NO_GAIN
    for column in range(len(candidates)):
        if candidates[column].gain > best + tolerance:
            chosen, best = column, candidates[column].gain
    return chosen if min_gain == 0 or best >= min_gain - tolerance else NO_COLUMN


@inline
def _highest_ratio(candidates: Records, weight: float) -> int:
    """The best gain ratio among tests of at least average gain, as a lopsided test that gains
    next to nothing can still have a high ratio."""
    chosen, best, least = NO_COLUMN, 0.0, least_gain(candidates, weight)
    for column in range(len(candidates)):
        gain, split_info = candidates[column].gain, candidates[column].split_info
        if (
            gain >= least
            and split_info >= J48_TOLERANCE
            and gain / split_info > best + J48_TOLERANCE
        ):
            chosen, best = column, gain / split_info
    return chosen


@inline
def least_gain(candidates: Records, weight: float) -> float:
    return max(average_gain(candidates) - 1e-3 * weight, J48_TOLERANCE)


@inline
def average_gain(candidates: Records) -> float:
    """With nothing to average, no gain is enough."""
    total, n_valid = 0.0, 0
    for column in range(len(candidates)):
        if candidates[column].gain > NO_GAIN and candidates[column].averaged:
            total, n_valid = total + candidates[column].gain, n_valid + 1
    return total / n_valid if n_valid else -NO_GAIN


@inline
def is_significant(children: Floats, parent: Floats, present: Ints, level: float | None) -> bool:
    """Pearson's chi-square test of the branch against the class."""
    if level is None:
        return True
    weight, statistic = 0.0, 0.0
    for label in present:
        weight += parent[label]
    for branch in range(len(children)):
        size = 0.0
        for label in present:
            size += children[branch, label]
        for label in present:
            expected = size * parent[label] / weight
            excess = children[branch, label] - expected
            statistic += excess * excess / expected
    return chi_square_tail(statistic, (len(children) - 1) * (len(present) - 1)) < level
