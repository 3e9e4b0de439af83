"""On a worker: which rows of a shard are at each node of a level, and sending them on."""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.cluster.bins import read_only
from hornbeam.data.examples import Examples
from hornbeam.data.table import group_positions
from hornbeam.jit import kernel, unsigned
from hornbeam.learn.tree.cases import part_of
from hornbeam.model.decision import row_sums
from hornbeam.model.nodes import DIVIDED, MEAN, SQUARES, WEIGHT, spans
from hornbeam.model.routing import branch_of


class Cases(NamedTuple):
    """A node's cases lie between two bounds. Its place in the level is its slot."""

    rows: Ints
    weights: Floats  # empty if all are 1
    bounds: Ints

    def weighing(self, positions: Ints) -> Floats:
        return self.weights[positions] if len(self.weights) else np.ones(len(positions))

    def at(self, slots: Ints) -> tuple[Ints, Ints]:
        """The positions of some nodes' cases, and how many each has."""
        sizes = np.diff(self.bounds)[slots]
        return spans(self.bounds[slots], sizes), sizes


class Tests(NamedTuple):
    """Those of some nodes of a level. Their children are the slots of the next."""

    slots: Ints
    nodes: Records  # each cut is the last value of branch 0
    routes: Records
    shares: Floats  # of a divided case, for each child


def at_the_root(shards: list[Examples], weights: list[Floats] | None) -> list[Cases]:
    """`weights` stand in for those of the shards."""
    found = []
    for own in weights or [shard.weights for shard in shards]:
        rows = np.arange(len(own), dtype=np.int32)
        if not own.all():
            rows, own = rows[own > 0], own[own > 0]
        own = np.empty(0) if (own == 1).all() else own.copy()
        found.append(Cases(rows, own, np.array([0, len(rows)])))
    return found


def send_on(shards: list[Examples], cases: list[Cases], tests: Tests) -> list[Cases]:
    branches = np.empty(max(len(own.rows) for own in cases), np.int32)
    return [_send_on(*each, tests, branches) for each in zip(shards, cases, strict=True)]


def _send_on(shard: Examples, cases: Cases, tests: Tests, branches: Ints) -> Cases:
    bounds, n_divided = np.zeros(len(tests.shares) + 1, np.int64), 0
    for column, chosen in group_positions(tests.nodes["column"]):
        values = read_only(shard.table.columns[column])
        n_divided += _branch(values, cases, tests, chosen, branches, bounds[1:])
    bounds = bounds.cumsum()
    weighted = n_divided > 0 or len(cases.weights) > 0
    moved = Cases(np.empty(bounds[-1], np.int32), np.empty(bounds[-1] * weighted), bounds)
    _move(cases, tests, branches, shard.quantum, bounds.copy(), moved)
    return moved


@kernel
def _branch(
    values: Floats, cases: Cases, tests: Tests, chosen: Ints, branches: Ints, sizes: Ints
) -> int:
    """Note each case's branch, count each child's cases, and return how many are divided."""
    all_divided = 0
    for test in chosen:
        node, slot, n_divided, n_second = tests.nodes[test], tests.slots[test], 0, 0
        start, stop, first = cases.bounds[slot], cases.bounds[slot + 1], node.first_child + 0
        for at in range(start, stop):
            branch = branch_of(node, tests.routes, values[unsigned(cases.rows[unsigned(at)])])
            branches[unsigned(at)] = branch
            n_divided, n_second = n_divided + (branch == DIVIDED), n_second + (branch == 1)
            if branch > 1:
                sizes[first + branch] += 1
        n_first = stop - start - n_divided - n_second
        for child in range(first + 2, first + node.n_children):
            n_first, sizes[child] = n_first - sizes[child], sizes[child] + n_divided
        sizes[first], sizes[first + 1] = n_first + n_divided, n_second + n_divided
        all_divided += n_divided
    return all_divided


@kernel
def _move(
    cases: Cases, tests: Tests, branches: Ints, quantum: float, cursors: Ints, moved: Cases
) -> None:
    for test in range(len(tests.slots)):
        first, n_children = tests.nodes[test].first_child, tests.nodes[test].n_children
        start, stop = cases.bounds[tests.slots[test]], cases.bounds[tests.slots[test] + 1]
        if n_children == 2 and len(moved.weights) == 0:  # the cursors stay in registers
            left, right = cursors[first], cursors[first + 1]
            for at in range(start, stop):
                side = branches[unsigned(at)]
                moved.rows[unsigned(left + side * (right - left))] = cases.rows[unsigned(at)]
                left, right = left + 1 - side, right + side
            continue
        for at in range(start, stop):
            divided, weight = (
                branches[at] == DIVIDED,
                cases.weights[at] if len(cases.weights) else 1,
            )
            child = first + max(branches[at], 0)
            for to in range(child, child + (n_children if divided else 1)):
                moved.rows[cursors[to]] = cases.rows[at]
                if len(moved.weights):
                    share = tests.shares[to] if divided else 1.0
                    moved.weights[cursors[to]] = part_of(weight, share, quantum)
                cursors[to] += 1


def count_cases(cases: list[Cases]) -> Ints:
    return np.asarray(sum(np.diff(own.bounds) for own in cases))


def total(shards: list[Examples], cases: list[Cases]) -> Floats:
    """Each node's totals."""
    n_classes = len(shards[0].schema.classes)
    found: list[Floats] = []
    for shard, own in zip(shards, cases, strict=True):
        sizes, targets = np.diff(own.bounds), shard.targets[own.rows]
        slots, weights = np.arange(len(sizes)).repeat(sizes), own.weighing(np.arange(len(targets)))
        if n_classes:
            counts = np.bincount(slots * n_classes + targets, weights, len(sizes) * n_classes)
            found.append(counts.reshape(-1, n_classes))
        else:
            found.append(_moments(slots, weights, targets, len(sizes)))
    return combine_totals(found, regression=not n_classes)


def combine_totals(parts: list[Floats], regression: bool) -> Floats:
    if not regression:
        return np.asarray(np.sum(parts, axis=0), np.float64)
    n_slots, rows = len(parts[0]), np.concatenate(parts)
    used = np.flatnonzero(rows[:, WEIGHT])
    totals = _moments(used % n_slots, rows[used, WEIGHT], rows[used, MEAN], n_slots)
    totals[:, SQUARES] += row_sums(rows[:, SQUARES].reshape(-1, n_slots).T)
    return totals


def _moments(slots: Ints, weights: Floats, targets: Floats, n_slots: int) -> Floats:
    """Measured from one of a node's own targets, so that equal ones have no error at all."""
    means, sizes = np.zeros(n_slots), np.bincount(slots, weights, n_slots)
    means[slots] = targets
    means += np.bincount(slots, weights * (targets - means[slots]), n_slots) / (
        sizes + (sizes == 0)
    )
    squares = np.bincount(slots, weights * (targets - means[slots]) ** 2, n_slots)
    return np.column_stack([sizes, means, squares])
