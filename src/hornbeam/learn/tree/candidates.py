"""Finds each column's best test at the open node."""

import math

from hornbeam.arrays import Floats, Ints, Record, Records
from hornbeam.jit import inline, phase, unsigned
from hornbeam.learn.tree.branching import merge_levels, score_branches
from hornbeam.learn.tree.counting import add_case, count_bins, tabulate_bins, tabulate_words
from hornbeam.learn.tree.impurity import impurity, n_lg_n, steered_weight
from hornbeam.learn.tree.layout import (
    GAP_RANK,
    GAPS,
    HEAVIEST,
    J48_TOLERANCE,
    KNOWN,
    LEFT,
    NO_GAIN,
    RIGHT,
    SQUARED_ERROR,
    STEER,
    TOTAL,
    TWO_SETS,
    Gauge,
    Policy,
    Scratch,
    Search,
    Source,
)
from hornbeam.learn.tree.levels import best_prefix, two_sets
from hornbeam.learn.tree.scans import (
    case_of,
    ends_run,
    scan_classes,
    scan_residuals,
    scan_two_classes,
)
from hornbeam.model.nodes import DIVIDED


@phase
def find_candidates(
    policy: Policy,
    source: Source,
    search: Search,
    state: Record,
    node: Record,
    scratch: Scratch,
    share: tuple[int, int, int, int],
) -> None:
    """Search a range of the counted columns and a range of the sorted ones.

    Where the highest gain wins outright, a column that cannot beat an earlier one is given up.
    """
    if share[0] < share[1]:
        count_bins(source, search, state, node, share[0], share[1])
    gauge = Gauge(policy.criterion, state.width, state.tolerance, search.sums[STEER], source.logs)
    n_counted, cases = source.codes.shape[1], source.cases[node.start : node.start + node.size]
    best, leader = -state.impurity - state.tolerance, -1
    outright = not (policy.c45 or state.thorough) and policy.significance is None
    for step in range(share[1] - share[0] + share[3] - share[2]):
        index = share[0] + step
        index += n_counted + share[2] - share[1] if index >= share[1] else 0
        feature = source.features[index]
        found = search.candidates[feature.column]
        found.gain = NO_GAIN
        floor = best + (state.tolerance if feature.column > leader else -state.tolerance)
        if floor >= state.ceiling or not search.drawn[feature.column]:
            continue
        words = scratch.spare[:0]
        if index >= n_counted:
            words = source.words[index - n_counted, node.start : node.start + node.size]
            if words[0] >> 32 == words[-1] >> 32:
                continue
        n, gaps = _take_stock(policy, feature, words, cases, search, state, scratch)
        if n == 0:
            continue
        found.feature, found.gap = index, DIVIDED if policy.c45 else HEAVIEST
        found.averaged = not feature.nominal or feature.n_levels < policy.many_levels
        whole = 0.0 if policy.criterion == SQUARED_ERROR else state.impurity
        if policy.c45 and gaps:
            whole = impurity(scratch.sums[KNOWN], gauge)
        scores = (gaps, whole, floor)
        if feature.nominal:
            plan = search.plans[feature.offset :]
            _nominal_test(policy, n, scores, state, gauge, scratch, plan, found)
        else:
            two = node.unit and len(source.steer) == 2
            rows = (words, cases, search.places, two, len(source.steer))
            at = _ordered_test(policy, rows, n, scores, state, gauge, scratch, found)
            if found.gain > NO_GAIN:
                _note_cut(at, words, cases, source.witnesses[feature.offset :], scratch, n, found)
        if found.gain > NO_GAIN and outright:
            best, leader = found.gain, feature.column


@inline
def _take_stock(
    policy: Policy,
    feature: Record,
    words: Ints,
    cases: Records,
    search: Search,
    state: Record,
    scratch: Scratch,
) -> tuple[int, float]:
    """The number of levels in the table, or else of words with a value; and the weight of gaps.

    Fills the sums of the gaps, and of the cases that a test is scored on.
    """
    gap_sums, gaps, n = scratch.sums[GAPS], 0.0, len(words)
    if n and not feature.nominal:
        for place in range(state.width):
            gap_sums[place] = 0.0
        while words[unsigned(n - 1)] >> 32 == GAP_RANK:
            n -= 1
            case = case_of(words[unsigned(n)], cases)
            gaps += case.weight
            add_case(gap_sums, case, search.places, state)
    else:
        if n:
            n = tabulate_words(words, cases, search.places, state, scratch)
        else:
            n = tabulate_bins(feature, search, state.width, scratch)
        gaps = scratch.sizes[n]
        for place in range(state.width):
            gap_sums[place] = scratch.table[n, place]
    for place in range(state.width):
        scratch.sums[KNOWN, place] = search.sums[TOTAL, place] - policy.c45 * gap_sums[place]
    return n, gaps


@inline
def _start_sides(sums: Floats, width: int, gaps_on_left: bool) -> None:
    for place in range(width):
        sums[LEFT, place] = sums[GAPS, place] if gaps_on_left else 0.0
        sums[RIGHT, place] = sums[KNOWN, place] - sums[LEFT, place]


@inline
def least_beside_a_cut(min_leaf: float, known: float, n_classes: int) -> float:
    """C4.5 asks for more rows on each side of a cut as a node has more."""
    return max(min_leaf, min(0.1 * known / n_classes, 25.0) - J48_TOLERANCE)


@phase
def _ordered_test(
    policy: Policy,
    rows: tuple[Ints, Records, Ints, bool, int],
    n: int,
    scores: tuple[float, float, float],
    state: Record,
    gauge: Gauge,
    scratch: Scratch,
    found: Record,
) -> int:
    """The position of the best cut, trying the gaps on the right and then on the left."""
    gaps, whole, floor = scores
    least, weight, routed = policy.min_leaf, state.weight, gaps > 0 and not policy.c45
    if policy.c45:
        weight, floor = weight - gaps, gauge.tolerance
        least = least_beside_a_cut(least, weight, rows[4])
    best, steered, n_cuts = -1, 0.0, 0
    for gaps_on_left in range(1 + routed):
        _start_sides(scratch.sums, gauge.width, gaps_on_left == 1)
        head, tail = gaps * gaps_on_left, gaps * (routed - gaps_on_left)
        if len(rows[0]):
            cut = _scan(policy, rows, n, (head, tail, least), state, gauge, scratch, whole, floor)
        else:
            weights = (head, weight - head, least)
            cut = best_prefix(scratch, n - (tail == 0), weights, gauge, whole, floor)
        if cut[1] >= 0 and (cut[1] < best or cut[0] > found.gain + gauge.tolerance):
            found.gain, best, steered, n_cuts = cut
            found.gap = 1 - gaps_on_left if routed else found.gap
            floor = max(floor, found.gain - gauge.tolerance)
    found.n_children = 2
    if policy.c45 and best >= 0:
        found.gain -= math.log2(n_cuts) if policy.charge_for_cuts else 0.0
        found.gain = found.gain if found.gain >= gauge.tolerance else NO_GAIN
        above = steered_weight(scratch.sums[KNOWN], gauge) - steered
        terms = n_lg_n(steered, gauge.logs) + n_lg_n(above, gauge.logs)
        found.split_info = _unsplit(state, gauge, scratch) - terms
    return best


@phase
def _scan(
    policy: Policy,
    rows: tuple[Ints, Records, Ints, bool, int],
    n: int,
    weights: tuple[float, float, float],
    state: Record,
    gauge: Gauge,
    scratch: Scratch,
    whole: float,
    floor: float,
) -> tuple[float, int, float, int]:
    """Scan the cuts among `n` words that leave the least weight on both sides, and count them."""
    words, cases, places, two_classes, _ = rows
    on_left, on_right, least = weights
    first, last = 0, n - 1 - (on_right == 0)
    if least > 0:
        first, last = -1, n - 1
        while on_left < least and first < n - 1:
            first += 1
            on_left += case_of(words[first], cases).weight
        while on_right < least and last >= 0:
            on_right += case_of(words[last], cases).weight
            last -= 1
        first = max(first, 0) if on_left >= least else n
    if first > last:
        return NO_GAIN, -1, 0.0, 0
    if two_classes:
        cut = scan_two_classes(words, first, last, scratch.sums, gauge, whole, floor)
    elif policy.criterion == SQUARED_ERROR:
        cut = scan_residuals(words, cases, first, last, scratch.sums, state, floor)
    else:
        cut = scan_classes(words, cases, places, first, last, scratch.sums, gauge, whole, floor)
    n_cuts = 0
    if policy.charge_for_cuts and cut[1] >= 0:
        for at in range(first, last + 1):
            n_cuts += ends_run(words, at)
    return cut[0], cut[1], cut[2], n_cuts


@inline
def _note_cut(
    at: int, words: Ints, cases: Records, witnesses: Ints, scratch: Scratch, n: int, found: Record
) -> None:
    if len(words):
        found.rank, found.low_row = words[at] >> 32, case_of(words[at], cases).row
        found.high_row = case_of(words[at + 1], cases).row if at + 1 < n else -1
    else:
        found.rank, found.low_row = scratch.levels[at], witnesses[scratch.levels[at]]
        found.high_row = witnesses[scratch.levels[at + 1]]


@phase
def _nominal_test(
    policy: Policy,
    n_levels: int,
    scores: tuple[float, float, float],
    state: Record,
    gauge: Gauge,
    scratch: Scratch,
    plan: Records,
    found: Record,
) -> None:
    """Gaps are one more level, except in C4.5."""
    gaps, whole, floor = scores
    n, sides = n_levels + (gaps > 0 and not policy.c45), scratch.sides
    if n < 2:
        return
    if policy.nominal_test == TWO_SETS:
        _start_sides(scratch.sums, gauge.width, False)
        gain, n_children = (
            two_sets(scratch, n, state.weight, policy.min_leaf, gauge, whole, floor),
            2,
        )
    else:
        for at in range(n):
            sides[at] = at
        unsplit = _unsplit(state, gauge, scratch)
        n_children = merge_levels(scratch, n, policy.merged_least, gauge, whole, unsplit)
        gain, terms, n_large = score_branches(scratch, n_children, policy.min_leaf, gauge, whole)
        gain = gain if n_large >= (2 if policy.c45 else n) else NO_GAIN
        found.split_info = unsplit - terms
    if gain > floor:
        found.gain, found.n_children, found.n_routes = gain, n_children, n_levels
        for at in range(n_levels):  # the first level always takes branch 0
            plan[at].level, plan[at].branch = scratch.levels[at], sides[at] ^ sides[0]
        if n > n_levels:
            found.gap = sides[n_levels] ^ sides[0]


@inline
def _unsplit(state: Record, gauge: Gauge, scratch: Scratch) -> float:
    """Split information before the branches' n lg n are taken from it. Gaps count as a branch."""
    gaps = steered_weight(scratch.sums[GAPS], gauge)
    return n_lg_n(state.steered, gauge.logs) - n_lg_n(gaps, gauge.logs)
