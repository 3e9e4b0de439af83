"""Sends the cases down a tree, and clears it of what the real rows do not bear out."""

from hornbeam.arrays import Ints, Record, Records
from hornbeam.jit import inline, kernel, unsigned
from hornbeam.learn.complexes.layout import Codes
from hornbeam.learn.complexes.selectors import copy_selector, divide, passes
from hornbeam.learn.polythetic.layout import Plant, Pupils
from hornbeam.learn.polythetic.leaves import settle


@kernel
def route(codes: Codes, pupils: Pupils, plant: Plant, least: float) -> int:
    """Queue the nodes, and count them. A test that leaves one side no more than `least` real rows
    gives way to its other side."""
    nodes, queue, index, n_nodes = plant.nodes, plant.queue, 0, 1
    queue[0], nodes[0].start, nodes[0].size = 0, 0, len(pupils.cases)
    settle(nodes[0], pupils)
    while index < n_nodes:
        node = nodes[queue[index]]
        if node.length == 0:
            index += 1
            continue
        cases = pupils.cases[node.start : node.start + node.size]
        _drop_redundant(codes, pupils, plant.selectors, node, cases)
        stop, passed, failed = node.first + node.length, nodes[node.passed], nodes[node.failed]
        passed.size = divide(codes, plant.selectors, node.first, stop, cases, pupils.spare)
        passed.start, failed.start = node.start, node.start + passed.size
        failed.size = node.size - passed.size
        n_passed, n_failed = settle(passed, pupils), settle(failed, pupils)
        if min(n_passed, n_failed) <= least:
            hoist(node, passed if n_passed > n_failed else failed)
            continue
        queue[n_nodes], queue[n_nodes + 1] = node.passed, node.failed
        index, n_nodes = index + 1, n_nodes + 2
    return n_nodes


@inline
def hoist(node: Record, child: Record) -> None:
    node.length, node.first = child.length, child.first
    node.passed, node.failed = child.passed, child.failed


@inline
def drop_selector(selectors: Ints, node: Record, at: int) -> None:
    node.length -= 1
    for later in range(at, node.first + node.length):
        copy_selector(selectors, later + 1, selectors, later)


@inline
def _drop_redundant(
    codes: Codes, pupils: Pupils, selectors: Ints, node: Record, cases: Records
) -> None:
    """A selector is needed if it alone stops some real row."""
    for at in range(node.first + node.length - 1, node.first - 1, -1):
        needed, index = node.length == 1, len(cases)
        while index and not needed:
            index -= 1
            row, misses = cases[index].row, 0
            for other in range(node.first, node.first + node.length):
                misses += passes(codes, selectors, other, row) == (other == at)
            needed = misses == 0 and pupils.observed[unsigned(row)] > 0
        if not needed:
            drop_selector(selectors, node, at)
