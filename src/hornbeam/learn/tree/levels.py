"""Searches over a table of levels and their sums, for ordered and nominal columns alike.

They see only counts, so it does not matter where the rows are. Each starts from the sums of the
node in `sums[RIGHT]`, and `whole` is their impurity.
"""

import math

from hornbeam.arrays import Floats, Ints
from hornbeam.jit import count_trailing_zeros, inline, subroutine, unsigned
from hornbeam.learn.tree.impurity import impurity, shift, steered_weight
from hornbeam.learn.tree.layout import AHEAD, LEFT, NO_GAIN, RIGHT, TERMS, Gauge, Scratch

# With more than two classes, every division of up to this many levels is tried.
MOST_ENUMERATED = 12


@subroutine
def best_prefix(
    scratch: Scratch,
    n_cuts: int,
    weights: tuple[float, float, float],
    gauge: Gauge,
    whole: float,
    floor: float,
) -> tuple[float, int, float, int]:
    """Move `n_cuts` levels to the left in order, and return the best cut as the scans do, with
    the number that were large enough. `weights` are on the left, on the right, and the least."""
    left, right = scratch.sums[LEFT], scratch.sums[RIGHT]
    on_left, on_right, least = weights
    best, cut, steered, n_allowed = NO_GAIN, -1, 0.0, 0
    for at in range(n_cuts):
        level = unsigned(scratch.order[at])
        shift(scratch.table[level], 1.0, left, right, gauge.width)
        on_left, on_right = on_left + scratch.sizes[level], on_right - scratch.sizes[level]
        if on_left >= least and on_right >= least:
            n_allowed += 1
            gain = whole - impurity(left, gauge) - impurity(right, gauge)
            if gain > floor:
                best, cut, steered = gain, at, steered_weight(left, gauge)
                floor = gain + gauge.tolerance
    return best, cut, steered, n_allowed


@subroutine
def two_sets(
    scratch: Scratch, n: int, weight: float, least: float, gauge: Gauge, whole: float, floor: float
) -> float:
    """The gain of the best division of `n` levels in two, which is left in `sides`.

    For two classes and for regression, the best one is a cut in the order of their rates
    (Breiman et al. 1984), unless a side is too small.
    """
    if gauge.width > 2 and n <= MOST_ENUMERATED:
        return _flip_levels(scratch, n, weight, least, gauge, whole, floor, True)
    if gauge.width > 2:
        _project(scratch, n, gauge)
    else:
        for level in range(n):
            scratch.keys[level] = scratch.table[level, 1] / scratch.sizes[level]
    sort_by_key(scratch.order, scratch.keys, n)
    limited = gauge.width > 2 or n > MOST_ENUMERATED
    weights = (0.0, weight, least * limited)
    bar = NO_GAIN if gauge.width > 2 else floor
    gain, cut, _, _ = best_prefix(scratch, n - 1, weights, gauge, whole, bar)
    on_left = 0.0
    for at in range(n):
        scratch.sides[scratch.order[at]] = at > cut
        on_left += scratch.sizes[scratch.order[at]] * (at <= cut)
    if cut < 0 or (gauge.width == 2 and min(on_left, weight - on_left) >= least):
        return gain
    return _flip_levels(scratch, n, weight, least, gauge, whole, floor, not limited)


@subroutine
def _flip_levels(
    scratch: Scratch,
    n: int,
    weight: float,
    least: float,
    gauge: Gauge,
    whole: float,
    floor: float,
    every_way: bool,
) -> float:
    """Move one level at a time: through every division, or uphill from the one in `sides`."""
    left, right, sides = scratch.sums[LEFT], scratch.sums[RIGHT], scratch.sides
    on_left = 0.0
    for place in range(gauge.width):
        left[place], right[place] = 0.0, left[place] + right[place]
    for level in range(n):
        start_left = sides[level] == 0 and not every_way
        sides[level] = 1
        if start_left:
            on_left += _flip(scratch, level, gauge.width)
    best, best_step, level, step, idle = NO_GAIN, 0, -1, 0, 0
    while step < (1 << n - 1 if every_way else 8 * n) and idle <= n:
        gain = NO_GAIN
        if on_left > 0 and min(on_left, weight - on_left) >= least and on_left < weight:
            gain = whole - impurity(left, gauge) - impurity(right, gauge)
        if gain > best + gauge.tolerance:
            best, best_step, idle = gain, step, 0
        elif not every_way:
            on_left += _flip(scratch, level, gauge.width)
            idle += 1
        step += 1
        level = count_trailing_zeros(step) if every_way else (level + 1) % n
        on_left += _flip(scratch, level, gauge.width)
    _flip(scratch, level, gauge.width)
    if every_way:
        for level in range(n):
            sides[level] = 1 - ((best_step ^ best_step >> 1) >> level & 1)  # the Gray code
    return best if best > floor else NO_GAIN


@inline
def _flip(scratch: Scratch, level: int, width: int) -> float:
    """Move a level to the other side, and return the change of weight on the left."""
    sign = 2.0 * scratch.sides[level] - 1
    scratch.sides[level] ^= 1
    shift(scratch.table[level], sign, scratch.sums[LEFT], scratch.sums[RIGHT], width)
    return sign * scratch.sizes[level]  # type: ignore[no-any-return]


@inline
def _project(scratch: Scratch, n: int, gauge: Gauge) -> None:
    """Key the levels by the first principal component of their class rates."""
    total, axis, turned = scratch.sums[RIGHT], scratch.sums[AHEAD], scratch.sums[TERMS]
    for place in range(gauge.width):
        axis[place] = math.sin(place + 1.0)  # any start that no class lies square to
    weight = steered_weight(total, gauge)
    for _ in range(12):
        centre, norm = 0.0, 1e-300
        for place in range(gauge.width):
            centre += total[place] * gauge.steer[place] * axis[place] / weight
            turned[place] = 0.0
        for level in range(n):
            sums, along = scratch.table[level], 0.0
            for place in range(gauge.width):
                along += sums[place] * gauge.steer[place] * axis[place]
            key = scratch.keys[level] = along / steered_weight(sums, gauge) - centre
            for place in range(gauge.width):
                turned[place] += key * sums[place] * gauge.steer[place]
        for place in range(gauge.width):
            norm += abs(turned[place])
        for place in range(gauge.width):
            axis[place] = turned[place] / norm


@inline
def sort_by_key(order: Ints, keys: Floats, n: int) -> None:
    """Shell sort, with ties in order of level. It needs no memory and compiles quickly."""
    stride = 1
    while stride < n // 9:
        stride = 3 * stride + 1
    while stride:
        for start in range(stride, n):
            level, at = order[start], start
            while at >= stride:
                other = order[at - stride]
                if keys[other] < keys[level] or (keys[other] == keys[level] and other < level):
                    break
                order[at] = other
                at -= stride
            order[at] = level
        stride //= 3
