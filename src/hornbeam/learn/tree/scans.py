"""Scans of a sorted column for its best cut. Most of a fit is spent here.

Each scan tries the cuts after positions `first` to `last` that fall between distinct values.
`left` and `right` start as the sums before any case has moved, and `whole` is the impurity of
both. It returns the gain, the position and the steered weight on the left; the position is -1 if
no cut beats the floor. A later cut must beat an earlier one by the tolerance.
"""

import math
from typing import TypeAlias

from hornbeam.arrays import Floats, Ints, Record, Records
from hornbeam.jit import count_ones, count_trailing_zeros, inline, subroutine, unsigned
from hornbeam.learn.tree.impurity import impurity, n_lg_n
from hornbeam.learn.tree.layout import AHEAD, GINI, LEFT, LOW_HALF, NO_GAIN, RIGHT, TERMS, Gauge

Cut: TypeAlias = tuple[float, int, float]

_BLOCK = 32
_FEW_RUNS = 12


@inline
def case_of(word: int, cases: Records) -> Record:
    return cases[(word & LOW_HALF) >> 2]


@inline
def ends_run(words: Ints, at: int) -> bool:
    return words[unsigned(at)] >> 32 != words[unsigned(at + 1)] >> 32  # type: ignore[no-any-return]


@inline
def _gain_of_two(
    a: float, b: float, sums: tuple[float, float, float, float], gauge: Gauge, floor: float
) -> float:
    """The gain of having `a` and `b` of two classes on the left, if it may exceed the floor.

    The test that needs no division is exact for Gini. For entropy it is chi-square, which is
    never less than the gain.
    """
    all_a, all_b, scale, whole = sums
    lean, left = b * all_a - a * all_b, a + b
    right = all_a + all_b - left
    if lean * lean * scale <= floor * left * right:
        return NO_GAIN
    if gauge.criterion == GINI:
        return lean * lean * scale / (left * right)
    logs = gauge.logs
    kept = n_lg_n(left, logs) - n_lg_n(a, logs) - n_lg_n(b, logs) + n_lg_n(right, logs)
    return whole - kept + n_lg_n(all_a - a, logs) + n_lg_n(all_b - b, logs)


@inline
def _is_hopeless(
    labels: int,
    size: int,
    n_a: float,
    n_b: float,
    node: tuple[float, float, float, float],
    gauge: Gauge,
    floor: float,
) -> bool:
    """Whether no cut in a block, which has a bit for each label, beats the floor.

    Gain is convex in the counts. So no cut beats all four corners of the counts that the block
    spans, nor both ends of its run of one class.
    """
    steer_a, steer_b, more_b, hopeless = gauge.steer[0], gauge.steer[1], count_ones(labels), True
    for corner in range(4):
        a, b = n_a + (corner & 1) * (size - more_b), n_b + (corner >> 1) * more_b
        hopeless &= not _gain_of_two(a * steer_a, b * steer_b, node, gauge, floor) > floor
    if hopeless:
        return True
    ends = (labels ^ labels << 1) & (1 << size) - 1 | 1 << size | 1
    if count_ones(ends) > _FEW_RUNS:
        return False
    while ends:
        moved = count_trailing_zeros(ends)
        more_b, ends = count_ones(labels & (1 << moved) - 1), ends & ends - 1
        a, b = n_a + (moved - more_b), n_b + more_b
        if _gain_of_two(a * steer_a, b * steer_b, node, gauge, floor) > floor:
            return False
    return True


@subroutine
def scan_two_classes(
    words: Ints, first: int, last: int, sums: Floats, gauge: Gauge, whole: float, floor: float
) -> Cut:
    """For two classes and no weights, where the words say all. Most blocks are only summed."""
    steer_a, steer_b = gauge.steer[0], gauge.steer[1]
    n_a, n_b = sums[LEFT, 0], sums[LEFT, 1]
    all_a, all_b = (n_a + sums[RIGHT, 0]) * steer_a, (n_b + sums[RIGHT, 1]) * steer_b
    scale = 2 / (all_a + all_b)
    if gauge.criterion != GINI:
        scale = (all_a + all_b) / (all_a * all_b * math.log(2)) if all_a * all_b else 0.0
    node = (all_a, all_b, scale, whole)
    best = (NO_GAIN, -1, 0.0)
    for start in range(0, last + 1, _BLOCK):
        size, labels = min(_BLOCK, last + 1 - start), 0
        if size == _BLOCK:  # a loop of fixed length is vectorised
            for step in range(_BLOCK):
                labels |= (words[unsigned(start + step)] >> 1 & 1) << step
        else:
            for step in range(size):
                labels |= (words[unsigned(start + step)] >> 1 & 1) << step
        if _is_hopeless(labels, size, n_a, n_b, node, gauge, floor):
            n_a, n_b = n_a + (size - count_ones(labels)), n_b + count_ones(labels)
            continue
        for at in range(start, start + size):
            bit = float(words[unsigned(at)] >> 1 & 1)
            n_a, n_b = n_a + (1 - bit), n_b + bit
            gain = _gain_of_two(n_a * steer_a, n_b * steer_b, node, gauge, floor)
            if gain > floor and at >= first and ends_run(words, at):
                best, floor = (gain, at, n_a * steer_a + n_b * steer_b), gain + gauge.tolerance
    return best


@inline
def scan_residuals(
    words: Ints, cases: Records, first: int, last: int, sums: Floats, state: Record, floor: float
) -> Cut:
    weight, mean, drift, tolerance = state.weight, state.mean, state.drift, state.tolerance
    left, lean = sums[LEFT, 0], sums[LEFT, 1]
    best, bar = (NO_GAIN, -1, 0.0), floor / weight
    for at in range(last + 1):
        case = case_of(words[at], cases)
        left += case.weight
        lean += case.weight * (case.target - mean - drift)
        product = left * (weight - left)
        if lean * lean > bar * product and at >= first and ends_run(words, at):
            gain = lean * lean * weight / product
            best, bar = (gain, at, left), (gain + tolerance) / weight
    return best


@subroutine
def scan_classes(
    words: Ints,
    cases: Records,
    places: Ints,
    first: int,
    last: int,
    sums: Floats,
    gauge: Gauge,
    whole: float,
    floor: float,
) -> Cut:
    """For any classes and weights.

    Taking cases out of a side never raises its impurity, so no cut inside a block beats the split
    that leaves the block out of both sides.
    """
    left, right, ahead = sums[LEFT], sums[RIGHT], sums[AHEAD]
    best, start, block = (NO_GAIN, -1, 0.0), 0, max(_BLOCK, 2 * gauge.width)
    while start <= last:
        stop = last + 1 if start + 2 * block > last else start + block
        if floor * len(words) > (stop - start) * whole:  # else the bound is too loose to pay
            for place in range(gauge.width):
                ahead[place] = right[place]
            for at in range(start, stop):
                case = case_of(words[unsigned(at)], cases)
                ahead[unsigned(places[unsigned(case.label)])] -= case.weight
            if whole - impurity(left, gauge) - impurity(ahead, gauge) <= floor:
                for place in range(gauge.width):
                    left[place] += right[place] - ahead[place]
                    right[place] = ahead[place]
                start = stop
                continue
        if gauge.criterion == GINI:
            cut = _walk_gini(words, cases, places, (start, stop, first), sums, gauge, whole, floor)
        else:
            cut = _walk_bits(words, cases, places, (start, stop, first), sums, gauge, whole, floor)
        if cut[1] >= 0:
            best, floor = cut, cut[0] + gauge.tolerance
        start = stop
    return best


@inline
def _walk_gini(
    words: Ints,
    cases: Records,
    places: Ints,
    span: tuple[int, int, int],
    sums: Floats,
    gauge: Gauge,
    whole: float,
    floor: float,
) -> Cut:
    left, right = sums[LEFT], sums[RIGHT]
    on_left, on_right, left_squares, right_squares = 0.0, 0.0, 0.0, 0.0
    for place in range(gauge.width):  # afresh for each block, so that rounding cannot build up
        a, b = left[place] * gauge.steer[place], right[place] * gauge.steer[place]
        on_left, on_right = on_left + a, on_right + b
        left_squares, right_squares = left_squares + a * a, right_squares + b * b
    best, base = (NO_GAIN, -1, 0.0), on_left + on_right - whole
    for at in range(span[0], span[1]):
        case = case_of(words[unsigned(at)], cases)
        place = unsigned(places[unsigned(case.label)])
        weight, steer, a, b = case.weight, gauge.steer[place], left[place], right[place]
        left[place], right[place] = a + weight, b - weight
        moved = weight * steer
        on_left, on_right = on_left + moved, on_right - moved
        left_squares += moved * steer * (a + a + weight)
        right_squares -= moved * steer * (b + b - weight)
        purity = left_squares * on_right + right_squares * on_left
        if purity > (floor + base) * on_left * on_right and at >= span[2] and ends_run(words, at):
            gain = left_squares / on_left + min(right_squares / on_right, on_right) - base
            if gain > floor:
                best, floor = (gain, at, on_left), gain + gauge.tolerance
    return best


@inline
def _walk_bits(
    words: Ints,
    cases: Records,
    places: Ints,
    span: tuple[int, int, int],
    sums: Floats,
    gauge: Gauge,
    whole: float,
    floor: float,
) -> Cut:
    left, right, terms, logs = sums[LEFT], sums[RIGHT], sums[TERMS], gauge.logs
    best, on_left, on_right, purity = (NO_GAIN, -1, 0.0), 0.0, 0.0, whole
    for place in range(gauge.width):
        a, b = left[place] * gauge.steer[place], right[place] * gauge.steer[place]
        terms[place] = n_lg_n(a, logs) + n_lg_n(b, logs)
        on_left, on_right, purity = on_left + a, on_right + b, purity + terms[place]
    for at in range(span[0], span[1]):
        case = case_of(words[unsigned(at)], cases)
        place = unsigned(places[unsigned(case.label)])
        weight, steer = case.weight, gauge.steer[place]
        a, b = left[place] + weight, right[place] - weight
        term = n_lg_n(a * steer, logs) + n_lg_n(b * steer, logs)
        purity += term - terms[place]
        left[place], right[place], terms[place] = a, b, term
        on_left, on_right = on_left + weight * steer, on_right - weight * steer
        gain = purity - n_lg_n(on_left, logs) - n_lg_n(on_right, logs)
        if gain > floor and at >= span[2] and ends_run(words, at):
            best, floor = (gain, at, on_left), gain + gauge.tolerance
    return best
