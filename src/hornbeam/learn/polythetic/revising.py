"""Improves a whole tree, one test at a time, for the least loss + price * conditions.

With the rest of the tree fixed, a test matters only to the cases that fare better on one of its
sides than on the other. Fitting its complex to those is a problem of two classes.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Ints, Record, Records
from hornbeam.jit import inline, kernel, phase
from hornbeam.learn.complexes.beam import best_complex
from hornbeam.learn.complexes.layout import COLUMN, Bench, Codes, Goal
from hornbeam.learn.complexes.selectors import copy_selector, passes, passes_all
from hornbeam.learn.polythetic.layout import Plant, Pupils
from hornbeam.learn.polythetic.leaves import answer, cost_of
from hornbeam.learn.polythetic.routing import drop_selector, hoist

# How far selectors are searched for anew.
NO_SEARCH, OWN_COLUMN, ALL_COLUMNS = range(3)


class Terms(NamedTuple):
    price: float  # of a condition
    search: int
    max_selectors: int
    largest: int  # a node of more cases is left as it is
    least: float  # a new selector must leave more real rows than this on both sides
    goal: Goal  # for one selector, by its net weight


@kernel
def revise(
    codes: Codes, terms: Terms, bench: Bench, pupils: Pupils, plant: Plant, span: Ints
) -> float:
    """Work up from the end of the queue, for a while. Returns the least price at which more would
    be pruned. `span` counts the nodes that are left, and the conditions that may still go."""
    weakest, effort = np.inf, 0
    while span[0] and effort < 1_000_000:
        span[0] -= 1
        node = plant.nodes[plant.queue[span[0]]]
        effort += node.size * (1 + len(bench.columns) // 8)
        if node.length:
            below = plant.nodes[node.passed].conditions + plant.nodes[node.failed].conditions
            before = node.length + below
            if node.size > terms.largest:
                node.conditions, weakest = before, min(weakest, terms.price)
                continue
            worth = _revise_test(codes, terms, bench, pupils, plant, node, span[1])
            weakest, span[1] = min(weakest, worth), span[1] - (before - node.conditions)
        if node.length == 0:
            node.loss, node.conditions = node.leaf_loss, 0
            for at in range(node.start, node.start + node.size):
                pupils.answers[pupils.cases[at].row] = node.verdict
    return weakest


@phase
def _revise_test(
    codes: Codes,
    terms: Terms,
    bench: Bench,
    pupils: Pupils,
    plant: Plant,
    node: Record,
    may_go: int,
) -> float:
    """Refit the complex. Then keep it, or put a child or a leaf in its place."""
    passed, failed = plant.nodes[node.passed], plant.nodes[node.failed]
    below = passed.conditions + failed.conditions
    fewest = node.length + below - may_go
    n_care, if_all_pass, if_all_fail = _cases_that_care(codes, pupils, plant, node)
    net, weakest, changed = _fit_within_limit(
        codes, terms, bench, pupils, plant.selectors, node, n_care, may_go
    )
    node.loss, node.conditions = if_all_fail - net, node.length + below
    choice, least = -1, node.loss + terms.price * node.conditions
    options = (
        (if_all_pass, passed.conditions),
        (if_all_fail, failed.conditions),
        (node.leaf_loss, 0),
    )
    for option in range(3):
        loss, conditions = options[option]
        if conditions >= fewest:
            weakest = min(weakest, (loss - node.loss) / (node.conditions - conditions))
            if loss + terms.price * conditions <= least:
                choice, least = option, loss + terms.price * conditions
    for index in range(node.size if changed or choice >= 0 else 0):
        stop, row = node.first + node.length, pupils.cases[node.start + index].row
        passing = passes_all(codes, plant.selectors, node.first, stop, row)
        if (passing if choice < 0 else 1 - choice) != (index < passed.size):
            pupils.answers[row] = pupils.others[index]
    if choice < 0:
        return weakest
    node.loss, node.conditions = options[choice]
    hoist(node, failed if choice else passed)
    node.length *= node.conditions > 0
    return terms.price if node.length else np.inf


@inline
def _cases_that_care(
    codes: Codes, pupils: Pupils, plant: Plant, node: Record
) -> tuple[int, float, float]:
    """Put them in `spare`, labelled 1 if they should pass, and weighted by what is at stake.

    Returns their number, and the node's loss if all of its cases passed, and if all failed.
    """
    care, n_passed = pupils.spare, plant.nodes[node.passed].size
    n_care, if_all_pass, if_all_fail = 0, 0.0, 0.0
    for index in range(node.size):
        case, passing = pupils.cases[node.start + index], index < n_passed
        other = answer(codes, plant, node.failed if passing else node.passed, case.row)
        pupils.others[index], own = other, pupils.answers[case.row]
        if_passed = cost_of(pupils, case.label, own if passing else other) * case.weight
        if_failed = cost_of(pupils, case.label, other if passing else own) * case.weight
        if_all_pass, if_all_fail = if_all_pass + if_passed, if_all_fail + if_failed
        stake = care[n_care]
        stake.row, stake.label, stake.weight = (
            case.row,
            if_failed > if_passed,
            abs(if_failed - if_passed),
        )
        n_care += if_passed != if_failed
    return n_care, if_all_pass, if_all_fail


@phase
def _fit_within_limit(
    codes: Codes,
    terms: Terms,
    bench: Bench,
    pupils: Pupils,
    selectors: Ints,
    node: Record,
    n_care: int,
    may_go: int,
) -> tuple[float, float, bool]:
    """Keep to the old selectors if new ones leave a side too small, which would lose the test."""
    care, length = pupils.spare[:n_care], node.length + 0
    saved = len(bench.beams) - length  # a search for one selector does not reach so far
    for at in range(length):
        copy_selector(selectors, node.first + at, bench.beams, saved + at)
    while True:
        found = _fit_complex(codes, terms, bench, care, pupils.misses, selectors, node, may_go)
        at_risk = found[2] and terms.least > 0 and terms.search != NO_SEARCH
        if not at_risk or _smaller_side(codes, pupils, selectors, node) > terms.least:
            return found
        node.length = length
        for at in range(length):
            copy_selector(bench.beams, saved + at, selectors, node.first + at)
        terms = Terms(
            terms.price, NO_SEARCH, terms.max_selectors, terms.largest, terms.least, terms.goal
        )


@inline
def _smaller_side(codes: Codes, pupils: Pupils, selectors: Ints, node: Record) -> float:
    passed, total = 0.0, 0.0
    for at in range(node.start, node.start + node.size):
        row = pupils.cases[at].row
        passing = passes_all(codes, selectors, node.first, node.first + node.length, row)
        passed, total = passed + passing * pupils.observed[row], total + pupils.observed[row]
    return min(passed, total - passed)


@phase
def _fit_complex(
    codes: Codes,
    terms: Terms,
    bench: Bench,
    care: Records,
    misses: Ints,
    selectors: Ints,
    node: Record,
    may_go: int,
) -> tuple[float, float, bool]:
    """Replace or drop each selector in turn, and then try one more.

    Returns the net weight that rightly passes, the least that any selector is worth, and whether
    anything changed.
    """
    for index in range(len(care)):
        misses[index] = 0
        for at in range(node.length):
            misses[index] |= 1 - passes(codes, selectors, node.first + at, care[index].row) << at
    bit, at, net, weakest, changed, n_old = 0, node.first + 0, 0.0, np.inf, False, node.length + 0
    shortest = max(n_old - may_go, 1)
    while bit < n_old + (terms.search == ALL_COLUMNS and node.length < terms.max_selectors):
        old, n, net, without = bit < n_old, 0, 0.0, 0.0
        for index in range(len(care)):
            signed = care[index].weight * (2 * care[index].label - 1)
            bench.cases[0, n], others_pass = care[index], misses[index] & ~(1 << bit) == 0
            n += others_pass
            net, without = net + signed * (misses[index] == 0), without + signed * others_pass
        may_drop = old and node.length > shortest
        floor = max(net, without + terms.price) if may_drop or not old else net
        best = _search(codes, terms, bench, n, selectors, at, old, floor)
        replaced = best > floor
        dropped = may_drop and not replaced and net - without <= terms.price
        for index in range(len(care) if replaced or dropped else 0):
            miss = replaced and not passes(codes, selectors, at, care[index].row)
            misses[index] = misses[index] & ~(1 << bit) | miss << bit
        net = best if replaced else without if dropped else net
        node.length += replaced and not old
        if dropped:
            drop_selector(selectors, node, at)
        elif may_drop:
            weakest = min(weakest, net - without)
        bit, at, changed = bit + 1, at + 1 - dropped, changed or replaced or dropped
    return net, weakest, changed


@phase
def _search(
    codes: Codes,
    terms: Terms,
    bench: Bench,
    n: int,
    selectors: Ints,
    at: int,
    old: bool,
    floor: float,
) -> float:
    """Put a selector that beats the floor at `at`, and return its merit or else the floor.

    All columns are searched in bins, and the selector's own at every value.
    """
    for step in range(2 - terms.search, 2):
        if step == 1 and not old:
            break
        column = selectors[at, COLUMN] if step else 0
        shift, bench.columns[0] = bench.shifts[column], column
        bench.shifts[column] *= 1 - step
        length, merit = best_complex(
            codes, terms.goal, bench, n, 2, 1 if step else len(bench.columns), floor
        )
        bench.shifts[column] = shift
        if length:
            floor, old = merit, True
            copy_selector(bench.beams, 0, selectors, at)
    return floor
