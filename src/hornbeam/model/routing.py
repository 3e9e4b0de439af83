"""Kernels that send rows down a tree. They read values as `Table.flat` lays them out."""

from hornbeam.arrays import Floats, Ints, Record, Records
from hornbeam.jit import inline, kernel, unsigned
from hornbeam.model.nodes import AS_GAP, DIVIDED, LEAF


@inline
def branch_of(node: Record, routes: Records, value: float) -> int:
    """The branch that a value takes, or DIVIDED."""
    branch: int = node.gap
    if node.cut == node.cut:
        return int(value > node.cut) if value == value else branch
    if value != value:
        return branch
    level = int(value)
    at, count = node.route_start + 0, node.route_stop - node.route_start
    while count > 1:
        half = count >> 1
        at += half if routes[unsigned(at + half)].level <= level else 0
        count -= half
    other = branch if node.rest == AS_GAP else node.rest
    route = routes[unsigned(at)]
    return route.branch if route.level == level else other  # type: ignore[no-any-return]


@kernel
def descend(
    nodes: Records,
    routes: Records,
    cells: Floats,
    offsets: Ints,
    stride: int,
    moving: Ints,
    reached: Ints,
) -> None:
    """Take each row from the root to its leaf, or to the node that would divide it.

    As many rows as `moving` holds take each step together, so their waits for memory overlap.
    """
    first = 0
    while first < len(reached):
        n_moving = min(len(moving), len(reached) - first)
        for lane in range(n_moving):
            moving[lane] = first + lane
            reached[first + lane] = 0
        first += n_moving
        while n_moving and nodes[0].column != LEAF:
            still = 0
            for lane in range(n_moving):
                row = moving[unsigned(lane)]
                node = nodes[unsigned(reached[unsigned(row)])]
                value = cells[unsigned(offsets[unsigned(node.column)] + row * stride)]
                branch = branch_of(node, routes, value)
                if branch != DIVIDED:
                    child = node.first_child + branch
                    reached[unsigned(row)] = child
                    moving[unsigned(still)] = row
                    still += nodes[unsigned(child)].column != LEAF
            n_moving = still


@kernel
def spread(
    nodes: Records,
    routes: Records,
    cells: Floats,
    offsets: Ints,
    stride: int,
    shares: Floats,
    rates: Floats,
    rows: Ints,
    reached: Ints,
    waiting: Ints,
    parts: Floats,
    mixed: Floats,
) -> None:
    """Finish the divided rows: sum each leaf's rates times the part of the row that gets there.

    `reached` becomes the leaf with the largest part. `waiting` and `parts` are scratch.
    """
    for index in range(len(rows)):
        row = rows[index]
        waiting[0], parts[0], n_waiting, largest = reached[row], 1.0, 1, -1.0
        while n_waiting:
            n_waiting -= 1
            at, part = waiting[n_waiting], parts[n_waiting]
            node = nodes[at]
            if node.column == LEAF:
                for label in range(rates.shape[1]):
                    mixed[index, label] += part * rates[at, label]
                if part > largest:
                    reached[row], largest = at, part
                continue
            branch = branch_of(node, routes, cells[offsets[node.column] + row * stride])
            if branch != DIVIDED:
                waiting[n_waiting] = node.first_child + branch
                n_waiting += 1
                continue
            for child in range(node.first_child + node.n_children - 1, node.first_child - 1, -1):
                waiting[n_waiting], parts[n_waiting] = child, part * shares[child]
                n_waiting += shares[child] > 0
