"""Grows a tree of complexes, greedily and from the root down."""

from typing import NamedTuple

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.jit import inline, kernel, mix, phase, unsigned
from hornbeam.learn.complexes.beam import best_complex
from hornbeam.learn.complexes.layout import REFERENCE, TOP, Bench, Codes, Goal
from hornbeam.learn.complexes.selectors import copy_selector, divide
from hornbeam.learn.polythetic.layout import Plant, Pupils
from hornbeam.learn.polythetic.leaves import settle
from hornbeam.learn.tree.impurity import n_lg_n


class Limits(NamedTuple):
    max_depth: int
    least_loss: float  # a node that gets no more than this wrong is left a leaf
    least_gain: float
    sample: int  # a larger node is searched on about this many cases
    n_drawn: int  # columns tried at each node
    seed: int
    effort: int  # cells between returns to Python
    shifts: Ints  # the coarsest that each column is searched at
    rows_per_weight: Floats  # by class


@kernel
def grow(
    codes: Codes,
    goal: Goal,
    limits: Limits,
    bench: Bench,
    pupils: Pupils,
    plant: Plant,
    state: Ints,
) -> bool:
    """`state` counts the nodes, those waiting and the selectors. Then it has the last node
    searched, and the classes there. False: call again, with room."""
    nodes, effort = plant.nodes, 0
    while state[1]:
        full = state[0] + 2 > len(nodes) or state[2] + goal.max_selectors > len(plant.selectors)
        if full or effort > limits.effort:
            return False
        state[1] -= 1
        node = nodes[plant.queue[state[1]]]
        settle(node, pupils)
        node.length = 0
        if node.leaf_loss <= limits.least_loss or node.depth >= limits.max_depth:
            continue
        cases = pupils.cases[node.start : node.start + node.size]
        key = mix(limits.seed + state[0])
        n_cases, width, share, entropy = _draw_cases(cases, limits, key, bench)
        state[3], state[4] = plant.queue[state[1]], width
        effort += n_cases * limits.n_drawn + node.size
        scaled = _for_a_sample(goal, share)
        n_columns, length = _draw_columns(bench.columns, limits.n_drawn, key), 0
        while length == 0 and n_columns:
            floor = limits.least_gain - entropy
            _zoom(codes, limits.shifts, bench, n_cases, n_columns)
            length, _ = best_complex(codes, scaled, bench, n_cases, width, n_columns, floor)
            n_columns = len(bench.columns) * (n_columns < len(bench.columns))
        if length == 0:
            continue
        node.length, node.first, node.passed, node.failed = length, state[2], state[0], state[0] + 1
        for at in range(length):
            copy_selector(bench.beams, at, plant.selectors, node.first + at)
        stop = node.first + length
        passed = divide(codes, plant.selectors, node.first, stop, cases, pupils.spare)
        for side in range(2):
            child, plant.queue[state[1] + side] = nodes[state[0] + side], state[0] + side
            child.start, child.depth = node.start + side * passed, node.depth + 1
            child.size = node.size - passed if side else passed
        state[0], state[1], state[2] = state[0] + 2, state[1] + 2, state[2] + goal.max_selectors
    return True


@phase
def _for_a_sample(goal: Goal, share: float) -> Goal:
    return Goal(
        goal.measure, goal.max_selectors, goal.beam_width, goal.least * share, goal.charge,
        goal.target, goal.imagined, goal.critical, goal.value_sets, goal.margin,
        goal.least_rows * share, goal.set_charge,
    )  # fmt: skip


@inline
def _draw_cases(
    cases: Records, limits: Limits, key: int, bench: Bench
) -> tuple[int, int, float, float]:
    """Put an even sample on the bench, with its classes numbered as they appear.

    Returns its size, its number of classes, its share of the cases, and its entropy.
    """
    sample, places, counts, width, weight = bench.cases[0], bench.places, bench.sums[0], 0, 0.0
    n = min(limits.sample, len(cases))
    for label in range(len(places)):
        places[label], counts[label] = -1, 0.0
    for at in range(n):
        low, high = at * len(cases) // n, (at + 1) * len(cases) // n
        sample[at] = cases[
            low + (mix(key + at) >> 32 & 2**31 - 1) % (high - low) if high > low + 1 else low
        ]
        case = sample[at]
        if places[case.label] < 0:
            bench.sums[REFERENCE, width] = limits.rows_per_weight[case.label]
            places[case.label], width = width, width + 1
        case.label = places[case.label]
        counts[case.label] += case.weight
        weight += case.weight
    entropy = n_lg_n(weight, bench.logs)
    for place in range(width):
        entropy -= n_lg_n(counts[place], bench.logs)
    return n, width, n / len(cases), entropy


@inline
def _draw_columns(columns: Ints, wanted: int, key: int) -> int:
    for at in range(wanted if wanted < len(columns) else 0):
        other = at + (mix(key - at) >> 32 & 2**31 - 1) % (len(columns) - at)
        columns[at], columns[other] = columns[other], columns[at]
    return min(wanted, len(columns))


@inline
def _zoom(codes: Codes, coarsest: Ints, bench: Bench, n_cases: int, n_columns: int) -> None:
    """Make each column's bins so fine that a few of the cases span at least eight."""
    for column in bench.columns[:n_columns]:
        low, high, shift = TOP, 0, coarsest[column]
        for at in range(0, n_cases if shift else 0, n_cases // 16 + 1):
            row = bench.cases[0, at].row
            code = codes.cells[unsigned(row * codes.row_step + column * codes.column_step)]
            low, high = min(low, code) if code else low, max(high, code)
        while shift and high - low >> shift < 8:
            shift -= 1
        bench.shifts[column] = shift
