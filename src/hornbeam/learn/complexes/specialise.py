"""Finds the best selectors to add to one complex."""

import math

from hornbeam.arrays import Floats, Records
from hornbeam.jit import inline, mix, phase, subroutine, unsigned
from hornbeam.learn.complexes.layout import (
    BITS,
    COLUMN,
    COVER,
    GAIN,
    GAP,
    HIGH,
    LEFT,
    LOW,
    NO_MERIT,
    REFERENCE,
    RIGHT,
    SET,
    TOP,
    TOTAL,
    Bench,
    Codes,
    Goal,
)
from hornbeam.learn.complexes.merit import is_significant, merit_of, tie_of
from hornbeam.learn.complexes.selectors import copy_selector
from hornbeam.learn.complexes.tabulate import tabulate
from hornbeam.learn.tree.levels import sort_by_key

_MOST_ORDERINGS = 8


@phase
def specialise(
    codes: Codes,
    goal: Goal,
    bench: Bench,
    cases: Records,
    width: int,
    n_columns: int,
    parent: tuple[int, float, int],
) -> None:
    """Offer the best selectors of each column, given the cases that pass the parent.

    The table's rows are put in some order and each cut in it is tried, with either side passing.
    `parent` is its place in the beam, what it was charged, and its key.
    """
    sums, table, order = bench.sums, bench.table, bench.order
    for column in bench.columns[:n_columns]:
        n, nominal = tabulate(codes, column, cases, width, bench), codes.nominal[column]
        gaps = int(table[0, width] > 0)
        if n + gaps < 3:
            continue
        for at in range(n):
            order[at] = at
        n_orders, singly = 1 + gaps, nominal and not goal.value_sets
        if nominal:
            n_orders = n - 1 + gaps if singly else _pick_classes(bench, n, gaps, width)
        for variant in range(n_orders):
            start, stop, first = 1 - gaps, n - 1, 0
            if singly:
                order[start], order[start + variant] = order[start + variant], order[start]
                stop = start + 1
            elif nominal:
                for at in range(start, n):
                    bench.keys[at] = table[at, bench.slots[variant]] / table[at, width]
                sort_by_key(order[start:], bench.keys, n - start)
            elif gaps:  # first on the right, then on the left
                start, stop, first = 1 - variant, n - variant, variant
            n_choices = n_columns * (1 if nominal else 2 * (stop - start))
            paid = parent[1] + goal.charge * math.log2(n_choices)
            values = ((n - 1 + gaps) * nominal, _set_charge(goal, codes.n_levels[column]))
            cuts = _scan(goal, bench, (start, stop, first), width, paid, values, singly)
            for slot in range(3):
                merit, cut, side, spent = cuts[slot]
                worst = goal.beam_width if slot == 2 else _worst(bench.finds, goal.beam_width)
                if merit > bench.finds[worst].merit + tie_of(goal, sums, width):
                    _name(codes, bench, column, (start, cut, n), side, width)
                    _offer(goal, bench, worst, merit, spent, parent)


@inline
def _set_charge(goal: Goal, n_levels: int) -> float:
    """Some set of many values fits any labels, so the charge rises from 8 levels to 32."""
    return max(goal.charge, goal.set_charge * min((n_levels - 8) / 24, 1.0))


@inline
def _pick_classes(bench: Bench, n: int, gaps: int, width: int) -> int:
    """Choose the heaviest classes, by whose rates the levels are ordered. One of two will do."""
    chosen, counts, wanted = (
        bench.slots,
        bench.sums[LEFT],
        min(width, _MOST_ORDERINGS, n - 1 + gaps),
    )
    for place in range(width):
        counts[place] = bench.sums[COVER, place]
    for variant in range(1 if width <= 2 or n + gaps == 3 else wanted):
        best = 0
        for place in range(width):
            best = place if counts[place] > counts[best] else best
        if counts[best] <= 0:
            return variant
        chosen[variant], counts[best] = best, 0.0
    return 1 if width <= 2 or n + gaps == 3 else wanted


@subroutine
def _scan(
    goal: Goal,
    bench: Bench,
    span: tuple[int, int, int],
    width: int,
    paid: float,
    values: tuple[int, float],
    singly: bool,
) -> tuple[tuple[float, int, int, float], ...]:
    """The best cut with the left passing, with the right passing, and that may win outright.

    `values` is the number of levels that a set is made from, and the charge for a bit of it.
    """
    sums, table, (n_set, set_charge) = bench.sums, bench.table, values
    for place in range(width + 1):
        sums[LEFT, place], sums[RIGHT, place] = 0.0, sums[COVER, place]
    left = right = winner = (NO_MERIT, 0, 0, 0.0)
    to_win, tie = bench.finds[goal.beam_width].merit, tie_of(goal, sums, width)
    whole = goal.measure == GAIN and sums[COVER, width] == sums[TOTAL, width]
    merit, per_value = NO_MERIT, math.log2(max(n_set, 1))
    for at in range(span[0], span[1]):
        level = unsigned(bench.order[at])
        for place in range(width + 1):
            sums[LEFT, place] += table[level, place]
            sums[RIGHT, place] -= table[level, place]
        size = at + 1 - span[0]
        set_bits = min(min(size, n_set - size) * per_value + 1, n_set) if n_set else 0.0
        spent = paid + set_charge * set_bits
        for side in range(2 - singly if at - span[0] >= span[2] else 0):
            if sums[LEFT + side, width] < goal.least or _too_few(goal, sums, LEFT + side, width):
                merit = NO_MERIT
            elif side == 0 or not whole:  # else both sides make the same division
                merit = merit_of(goal, sums, LEFT + side, width, bench.logs) - spent
            if merit > (right[0] if side else left[0]) + tie:
                left, right = (
                    (left, (merit, at, 1, spent)) if side else ((merit, at, 0, spent), right)
                )
            if merit > to_win + tie and is_significant(goal, sums, LEFT + side, width):
                winner, to_win = (merit, at, side, spent), merit
    return left, right, winner


@inline
def _too_few(goal: Goal, sums: Floats, row: int, width: int) -> bool:
    if goal.least_rows == 0:
        return False
    rows, total = 0.0, 0.0
    for place in range(width):
        rows += sums[row, place] * sums[REFERENCE, place]
        total += sums[TOTAL, place] * sums[REFERENCE, place]
    return min(rows, total - rows) < goal.least_rows


@inline
def _worst(finds: Records, n: int) -> int:
    worst = 0
    for at in range(n):
        worst = at if finds[at].merit <= finds[worst].merit else worst
    return worst


@subroutine
def _name(
    codes: Codes, bench: Bench, column: int, span: tuple[int, int, int], side: int, width: int
) -> None:
    """Write the selector for a cut into the spare row. Gaps and levels that no case has go with
    the gaps among the cases, or else with the greater weight."""
    (start, cut, n), levels, order, selector = span, bench.levels, bench.order, bench.selectors[-1]
    on_left, gap_on_left = 0.0, False
    for at in range(start, cut + 1):
        on_left += bench.table[order[at], width]
        gap_on_left |= order[at] == 0
    if bench.table[0, width] == 0:
        passing = bench.sums[COVER, width] - on_left if side else on_left
        gap_on_left = (2 * passing > bench.sums[TOTAL, width]) != side
    gap = int(gap_on_left != side)
    selector[COLUMN], selector[LOW], selector[HIGH], selector[GAP] = column, SET, 0, gap
    for word in range(BITS, len(selector)):
        selector[word] = -gap if codes.nominal[column] else 0
    if codes.nominal[column]:
        for at in range(start, n):
            level = levels[order[at]]
            selector[BITS + (level >> 6)] ^= (((at > cut) == side) ^ gap) << (level & 63)
        return
    shift, last = bench.shifts[column], TOP
    if cut + 1 < n:  # halfway through the codes that no case has
        last = (levels[cut] + levels[cut + 1] - 1 << shift) // 2
    selector[LOW], selector[HIGH] = (last + 1, TOP) if side else (1, last)


@subroutine
def _offer(
    goal: Goal, bench: Bench, to: int, merit: float, paid: float, parent: tuple[int, float, int]
) -> None:
    """Keep the spare selector at `to`, unless the same complex was reached in another order."""
    key, spare = 0, len(bench.selectors) - 1
    for word in range(bench.selectors.shape[1]):
        key = mix(key + bench.selectors[spare, word])
    for at in range(goal.beam_width if to < goal.beam_width else 0):
        if bench.finds[at].merit > NO_MERIT and bench.finds[at].key == key + parent[2]:
            return
    find = bench.finds[to]
    find.merit, find.paid, find.parent, find.key = merit, paid, parent[0], key + parent[2]
    copy_selector(bench.selectors, spare, bench.selectors, to)
