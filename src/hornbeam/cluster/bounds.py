"""The gain of the cut after each span of values, and the most that a cut inside it can gain."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.jit import inline, kernel
from hornbeam.learn.tree.candidates import least_beside_a_cut
from hornbeam.learn.tree.cases import total_of
from hornbeam.learn.tree.impurity import impurity, steered_weight
from hornbeam.learn.tree.layout import NO_GAIN, SQUARED_ERROR, Gauge, Policy
from hornbeam.learn.tree.ranking import log_table

_LEFT, _RIGHT = 0, 1


class Spans(NamedTuple):
    """Each has the cases of one ordered column at one node, from a low value to a high one."""

    owners: Ints  # node * columns + column; an owner's spans are in order
    lows: Floats
    highs: Floats
    sums: Floats
    ceilings: Floats  # no cut in it, or at either end, gains more
    gains: Floats

    def take(self, at: Ints) -> "Spans":
        return Spans._make(each.take(at, axis=0) for each in self)


def bound(
    policy: Policy, steer: Floats, spans: Spans, gaps: Floats, rivals: Ints, best: Floats
) -> None:
    """Fill in the gains and lower the ceilings. Raise `best`, the highest gain among rivals.

    `gaps` has each owner's sums of gaps, and `rivals` its place in `best`.
    """
    starts = np.flatnonzero(np.diff(spans.owners, prepend=-1, append=-1))
    width = spans.sums.shape[1]
    gauge = Gauge(policy.criterion, width, 0.0, steer, log_table())
    spans.gains[:], ceilings = NO_GAIN, np.full(len(spans.gains), NO_GAIN)
    sides = np.empty((2, width))
    _bound(policy, gauge, spans._replace(ceilings=ceilings), starts, gaps, rivals, best, sides)
    np.minimum(spans.ceilings, ceilings, out=spans.ceilings)


@kernel
def _bound(
    policy: Policy,
    gauge: Gauge,
    spans: Spans,
    starts: Ints,
    gaps: Floats,
    rivals: Ints,
    best: Floats,
    sides: Floats,
) -> None:
    for run in range(len(starts) - 1):
        start, stop, owner = starts[run], starts[run + 1], spans.owners[starts[run]]
        routed = not policy.c45 and _weight(gaps[owner], gauge) > 0
        for gaps_on_left in range(1 + routed):
            for place in range(gauge.width):
                sides[_LEFT, place], sides[_RIGHT, place] = 0.0, gaps[owner, place] * routed
                for at in range(start, stop):
                    sides[_RIGHT, place] += spans.sums[at, place]
            whole, least = _cost(sides[_RIGHT], gauge), policy.min_leaf
            if policy.c45:
                least = least_beside_a_cut(least, total_of(sides[_RIGHT]), gauge.width)
            for place in range(gauge.width * gaps_on_left):
                sides[_LEFT, place] += gaps[owner, place]
                sides[_RIGHT, place] -= gaps[owner, place]
            rival = rivals[owner]
            best[rival] = _walk(spans, start, stop, sides, gauge, whole, least, best[rival])


@inline
def _walk(
    spans: Spans,
    start: int,
    stop: int,
    sides: Floats,
    gauge: Gauge,
    whole: float,
    least: float,
    best: float,
) -> float:
    left, right = sides[_LEFT], sides[_RIGHT]
    on_left, on_right, left_cost = _weight(left, gauge), _weight(right, gauge), _cost(left, gauge)
    for at in range(start, stop):
        own = spans.sums[at]
        weight = _weight(own, gauge)
        for place in range(gauge.width):
            right[place] -= own[place]
        right_cost = _cost(right, gauge)
        if on_left + weight >= least and on_right >= least:
            # Taking cases out of a side never raises its impurity.
            ceiling = whole - left_cost - right_cost
            if gauge.criterion == SQUARED_ERROR:
                ceiling = min(ceiling + own[2], whole + _most_explained(left, own, right))
            elif ceiling > 0.9 * best:
                ceiling -= _least_added(left, own, right, gauge, left_cost, right_cost)
            spans.ceilings[at] = max(spans.ceilings[at], ceiling)
        for place in range(gauge.width):
            left[place] += own[place]
        on_left, on_right, left_cost = on_left + weight, on_right - weight, _cost(left, gauge)
        if on_left >= least and on_right >= least and on_right > 0:
            spans.gains[at] = max(spans.gains[at], whole - left_cost - right_cost)
            best = max(best, spans.gains[at])
    return best


@inline
def _weight(sums: Floats, gauge: Gauge) -> float:
    return float(sums[0]) if gauge.criterion == SQUARED_ERROR else total_of(sums)


@inline
def _cost(sums: Floats, gauge: Gauge) -> float:
    return 0.0 if gauge.criterion == SQUARED_ERROR and sums[0] == 0 else impurity(sums, gauge)


@inline
def _least_added(
    left: Floats, own: Floats, right: Floats, gauge: Gauge, left_cost: float, right_cost: float
) -> float:
    """The least impurity that the span's cases add, whichever side each takes.

    Impurity is concave, so a case adds no less than it would on average if all had its class.
    """
    added, weight = 0.0, steered_weight(own, gauge)
    for place in range(gauge.width):
        if own[place] > 0:
            every, a, b = weight / gauge.steer[place], left[place], right[place]
            left[place], right[place] = a + every, b + every
            rise = min(impurity(left, gauge) - left_cost, impurity(right, gauge) - right_cost)
            left[place], right[place] = a, b
            added += rise * own[place] / every
    return added


@inline
def _most_explained(left: Floats, own: Floats, right: Floats) -> float:
    """The residuals of any part of a span stray only so far from their share of its sum, by
    Cauchy and Schwarz. The gain is convex, so it is greatest at a corner of that region."""
    stray, most = math.sqrt(max(own[2] * own[0] - own[1] * own[1], 0.0)) / 2, 0.0
    for corner in range(4):
        taken = corner & 1
        moved = taken * own[1] + (stray if corner & 2 else -stray)
        on_left, on_right = left[0] + taken * own[0], right[0] + (1 - taken) * own[0]
        if on_left == 0 or on_right == 0:
            return np.inf
        a, b = left[1] + moved, right[1] + own[1] - moved
        most = max(most, a * a / on_left + b * b / on_right)
    return most
