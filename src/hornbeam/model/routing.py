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
    return route.branch if route.level == level else other


@kernel
def descend(
    nodes: Records,
    routes: Records,
    cells: Floats,
    offsets: Ints,
    stride: int,
    lanes: Ints,
    reached: Ints,
) -> None:
    """Take each row from the root to its leaf, or to the node that would divide it.

    A row for each lane takes each step together. The step is three short loops in which no lane
    depends on another, so that their waits for memory overlap.
    """
    rows, places, columns, first = lanes[0], lanes[1], lanes[2], 0
    while first < len(reached):
        n_moving = min(len(rows), len(reached) - first)
        for lane in range(n_moving):
            rows[lane], places[lane], columns[lane] = first + lane, 0, nodes[0].column
        first += n_moving
        while n_moving:
            still = 0
            for lane in range(n_moving):
                row, at, column, to = rows[lane], places[lane], columns[lane], unsigned(still)
                rows[to], places[to], columns[to], reached[unsigned(row)] = row, at, column, at
                still += column != LEAF
            n_moving = still
            for lane in range(n_moving):
                node = nodes[unsigned(places[lane])]
                value = cells[unsigned(offsets[unsigned(columns[lane])] + rows[lane] * stride)]
                branch = int(value > node.cut) + int(value != value) * node.gap  # with no jump
                if branch == DIVIDED or node.cut != node.cut:
                    branch = branch_of(node, routes, value)
                    if branch == DIVIDED:
                        columns[lane] = LEAF
                        continue
                places[lane] = node.first_child + branch
            for lane in range(n_moving):  # LEAF has all bits set, so a stopped row stays stopped
                columns[lane] = nodes[unsigned(places[lane])].column | columns[lane] >> 31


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
