"""Improves a whole tree, one test at a time, for the least loss + price * conditions.

With the rest of the tree fixed, a test matters only to the cases that are right on one of its
sides and wrong on the other. Fitting its complex to those is a problem of two classes.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Ints, Record, Records
from hornbeam.jit import inline, kernel, subroutine, unsigned
from hornbeam.learn.complexes.beam import best_complex
from hornbeam.learn.complexes.layout import COLUMN, NET, Bench, Codes, Goal
from hornbeam.learn.complexes.selectors import copy_selector, divide, passes, passes_all
from hornbeam.learn.polythetic.growing import settle
from hornbeam.learn.polythetic.layout import Plant, Pupils


class Terms(NamedTuple):
    price: float  # of a condition
    refit: bool  # whether selectors are searched for anew, or only dropped
    inertia: float  # what a selector must save to replace one on another column
    max_selectors: int


@inline
def answer(codes: Codes, plant: Plant, at: int, row: int) -> int:
    node = plant.nodes[unsigned(at)]
    while node.length:
        passed = passes_all(codes, plant.selectors, node.first, node.first + node.length, row)
        node = plant.nodes[unsigned(node.passed if passed else node.failed)]
    return int(node.verdict)


@kernel
def answer_all(codes: Codes, plant: Plant, rows: Ints, answers: Ints) -> None:
    for at in range(len(rows)):
        answers[at] = answer(codes, plant, 0, rows[at])


@kernel
def revise(codes: Codes, terms: Terms, bench: Bench, pupils: Pupils, plant: Plant) -> float:
    """One pass from the leaves up. Returns the least price at which more would be pruned."""
    nodes, queue, n_nodes, weakest = plant.nodes, plant.queue, 1, np.inf
    queue[0], nodes[0].start, nodes[0].size = 0, 0, len(pupils.cases)
    index = 0
    while index < n_nodes:
        node = nodes[queue[index]]
        index += 1
        settle(node, pupils)
        if node.length:
            cases = pupils.cases[node.start : node.start + node.size]
            stop = node.first + node.length
            passed = divide(codes, plant.selectors, node.first, stop, cases, pupils.spare)
            nodes[node.passed].start, nodes[node.passed].size = node.start, passed
            nodes[node.failed].start, nodes[node.failed].size = (
                node.start + passed,
                node.size - passed,
            )
            queue[n_nodes], queue[n_nodes + 1] = node.passed, node.failed
            n_nodes += 2
    for index in range(n_nodes - 1, -1, -1):
        node = nodes[queue[index]]
        if node.length:
            weakest = min(weakest, _revise_test(codes, terms, bench, pupils, plant, queue[index]))
        if node.length == 0:
            node.loss, node.conditions = node.leaf_loss, 0
            for at in range(node.start, node.start + node.size):
                pupils.answers[pupils.cases[at].row] = node.verdict
    return weakest


@inline
def _revise_test(
    codes: Codes, terms: Terms, bench: Bench, pupils: Pupils, plant: Plant, at: int
) -> float:
    node = plant.nodes[at]
    passed, failed = plant.nodes[node.passed], plant.nodes[node.failed]
    cases, care = pupils.cases[node.start : node.start + node.size], pupils.spare
    n_care, if_all_pass, if_all_fail = 0, 0.0, 0.0
    for index in range(len(cases)):
        case, passing = cases[index], index < passed.size
        other = answer(codes, plant, node.failed if passing else node.passed, case.row)
        pupils.others[index], own = other, pupils.answers[case.row]
        wrong_if_passed = (own if passing else other) != case.label
        wrong_if_failed = (other if passing else own) != case.label
        if_all_pass += wrong_if_passed * case.weight
        if_all_fail += wrong_if_failed * case.weight
        care[n_care] = case
        care[n_care].label = wrong_if_failed
        n_care += wrong_if_passed != wrong_if_failed
    net, weakest, changed = _fit_complex(
        codes, terms, bench, care[:n_care], pupils.misses, plant.selectors, node
    )
    node.loss, node.conditions = (
        if_all_fail - net,
        node.length + passed.conditions + failed.conditions,
    )
    choice, least = -1, node.loss + terms.price * node.conditions
    options = (
        (if_all_pass, passed.conditions),
        (if_all_fail, failed.conditions),
        (node.leaf_loss, 0),
    )
    for option in range(3):
        loss, conditions = options[option]
        weakest = min(weakest, (loss - node.loss) / (node.conditions - conditions))
        if loss + terms.price * conditions <= least:
            choice, least = option, loss + terms.price * conditions
    if choice == 2 or (choice >= 0 and options[choice][1] == 0):
        node.length = 0
        return np.inf
    for index in range(len(cases) if changed or choice >= 0 else 0):
        stop, row = node.first + node.length, cases[index].row
        passing = (
            passes_all(codes, plant.selectors, node.first, stop, row) if choice < 0 else 1 - choice
        )
        if passing != (index < passed.size):
            pupils.answers[row] = pupils.others[index]
    if choice >= 0:
        child = failed if choice else passed
        node.length, node.first, node.loss = child.length, child.first, options[choice][0]
        node.conditions, node.passed, node.failed = child.conditions, child.passed, child.failed
        return terms.price
    return weakest


@subroutine
def _fit_complex(
    codes: Codes,
    terms: Terms,
    bench: Bench,
    care: Records,
    misses: Ints,
    selectors: Ints,
    node: Record,
) -> tuple[float, float, bool]:
    """Replace or drop each selector in turn, and then try one more.

    Returns the net weight that rightly passes, the least that any selector is worth, and whether
    anything changed.
    """
    for index in range(len(care)):
        misses[index] = 0
        for at in range(node.length):
            misses[index] |= 1 - passes(codes, selectors, node.first + at, care[index].row) << at
    goal = Goal(NET, 1, 1, 1e-300, 0.0, -1, 0.0, 0.0, True)
    bit, at, net, weakest, changed, n_old = 0, 0, 0.0, np.inf, False, node.length
    while bit < n_old + (terms.refit and node.length < terms.max_selectors):
        old, n, net, without = bit < n_old, 0, 0.0, 0.0
        for index in range(len(care)):
            signed = care[index].weight * (2 * care[index].label - 1)
            bench.cases[0, n], others_pass = care[index], misses[index] & ~(1 << bit) == 0
            n, net, without = (
                n + others_pass,
                net + signed * (misses[index] == 0),
                without + signed * others_pass,
            )
        best, replaced = net, False
        for attempt in range(1 - old, 2 if terms.refit else 0):  # its own column exactly, then all
            column = selectors[node.first + at, COLUMN] if attempt == 0 else 0
            shift, bench.columns[0] = bench.shifts[column], column
            bench.shifts[column] *= attempt
            floor = max(best + attempt * terms.inertia, without + terms.price)
            length, merit = best_complex(
                codes, goal, bench, n, 2, len(bench.columns) if attempt else 1, floor
            )
            bench.shifts[column] = shift
            if length:
                best, replaced = merit, True
                copy_selector(bench.beams, 0, selectors, node.first + at)
        dropped = old and not replaced and net - without <= terms.price and node.length > 1
        for index in range(len(care) if replaced or dropped else 0):
            miss = replaced and not passes(codes, selectors, node.first + at, care[index].row)
            misses[index] = misses[index] & ~(1 << bit) | miss << bit
        node.length += (replaced and not old) - dropped
        for later in range(at, node.length if dropped else 0):
            copy_selector(selectors, node.first + later + 1, selectors, node.first + later)
        if (old or replaced) and not dropped and node.length > 1:
            weakest = min(weakest, best - without)
        net, changed = without if dropped else best, changed or replaced or dropped
        bit, at = bit + 1, at + 1 - dropped
    return net, weakest, changed
