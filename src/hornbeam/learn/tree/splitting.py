"""Applies the chosen test: makes the children, and gives each its cases."""

from hornbeam.arrays import Floats, Ints, Record
from hornbeam.jit import inline, mix, phase, unsigned
from hornbeam.learn.tree.cases import part_of, regroup, tally, total_of
from hornbeam.learn.tree.choice import NO_COLUMN, choose, is_significant
from hornbeam.learn.tree.layout import (
    GAP_RANK,
    HEAVIEST,
    LOW_HALF,
    NO_GAIN,
    SQUARED_ERROR,
    Growth,
    Moves,
    Policy,
    Scratch,
    Search,
    Source,
)
from hornbeam.learn.tree.opening import weight_of, worth_splitting
from hornbeam.model.nodes import AS_GAP, LEAF

_NAN = float("nan")
_BLOCK = 256
_LOPSIDED = 20  # with a smaller share of the cases on one side, a branch is well predicted


@phase
def split(
    policy: Policy,
    source: Source,
    search: Search,
    growth: Growth,
    moves: Moves,
    state: Record,
    cursors: Ints,
) -> None:
    """Replace the open node, on the pending stack, by those of its children that may split."""
    node = growth.pending[state.n_pending - 1]
    cases, state.n_groups = source.cases[node.start : node.start + node.size], 0
    while True:
        column = choose(policy, search.candidates, state)
        if column == NO_COLUMN:
            node.retry = policy.max_features < len(search.candidates) and not node.retry
            node.counted_size = 0
            state.n_pending -= not node.retry
            return
        test = search.candidates[column]
        n = test.n_children
        _assign_groups(source, search, moves, node, test)
        children = growth.totals[state.n_nodes : state.n_nodes + n + 1]
        tally(cases, moves.groups, policy.criterion == SQUARED_ERROR, children, moves.bounds)
        parent, present = growth.totals[node.id], search.present[: state.width]
        if is_significant(children[:n], parent, present, policy.significance):
            break
        test.gain = NO_GAIN
    _record_test(policy, source, search, growth, state, node.id, test)
    state.start, state.size, waiting = node.start, node.size, state.n_pending - 1
    regroup(cases, moves.groups, moves.bounds[: n + 2], cursors, moves.spare, moves.tags)
    _push_children(policy, source, growth, moves.bounds, state, n)
    if state.n_pending > waiting:
        state.n_groups = n + (moves.bounds[n + 1] > moves.bounds[n])


@inline
def _assign_groups(
    source: Source, search: Search, moves: Moves, node: Record, test: Record
) -> None:
    """A case's group is its branch. Cases to be divided form one more group."""
    feature, n_counted = source.features[test.feature], source.codes.shape[1]
    gap_group, rank = test.gap if test.gap >= 0 else test.n_children, test.rank
    groups, lookup, nominal = moves.groups, moves.lookup, feature.nominal
    for at in range(test.n_routes if nominal else feature.n_levels):
        route = search.plans[feature.offset + at]
        lookup[route.level if nominal else at] = route.branch if nominal else at > rank
    lookup[feature.n_levels] = gap_group
    if test.feature < n_counted:
        cases, slot = source.cases[node.start :], unsigned(test.feature)
        for at in range(node.size):
            groups[at] = lookup[source.codes[unsigned(cases[at].row), slot]]
        return
    words = source.words[test.feature - n_counted, node.start :]
    for at in range(node.size):
        level = words[at] >> 32
        group = gap_group if level == GAP_RANK else lookup[level] if nominal else level > rank
        groups[(words[at] & LOW_HALF) >> 2] = group


@inline
def _record_test(
    policy: Policy,
    source: Source,
    search: Search,
    growth: Growth,
    state: Record,
    at: int,
    test: Record,
) -> None:
    feature, node, first = source.features[test.feature], growth.nodes[at], state.n_nodes
    node.column, node.first_child, node.n_children = feature.column, first, test.n_children
    node.cut, node.rest, node.route_start = _NAN if feature.nominal else 0.0, AS_GAP, state.n_routes
    growth.between[at, 0], growth.between[at, 1] = test.low_row, test.high_row
    for route in range(test.n_routes if feature.nominal else 0):
        growth.routes[state.n_routes] = search.plans[feature.offset + route]
        state.n_routes += 1
    node.route_stop = state.n_routes
    state.n_nodes += test.n_children
    for child in range(first, state.n_nodes):
        growth.nodes[child].column = LEAF
    heaviest = _heaviest(policy, growth.totals[first : state.n_nodes])
    node.gap = heaviest if test.gap == HEAVIEST else test.gap


@inline
def _heaviest(policy: Policy, totals: Floats) -> int:
    heaviest, most = 0, 0.0
    for at in range(len(totals)):
        weight = weight_of(policy, totals[at])
        if weight > most:
            heaviest, most = at, weight
    return heaviest


@inline
def _push_children(
    policy: Policy, source: Source, growth: Growth, bounds: Ints, state: Record, n: int
) -> None:
    """The largest child is opened next, while the bins still hold its parent's counts.

    If cases are divided it is opened last instead, when it can take its parent's place.
    """
    pending, first = growth.pending, state.n_nodes - n
    pending[len(pending) - 1] = pending[state.n_pending - 1]
    parent = pending[len(pending) - 1]
    state.n_pending -= 1
    shared = source.cases[parent.start + bounds[n] : parent.start + bounds[n + 1]]
    known = state.weight - total_of(growth.totals[first + n]) if len(shared) else state.weight
    largest = 0
    for branch in range(n):
        if bounds[branch + 1] - bounds[branch] > bounds[largest + 1] - bounds[largest]:
            largest = branch
    for step in range(n):
        branch = (largest + step + (len(shared) == 0)) % n
        totals, child = growth.totals[first + branch], pending[state.n_pending]
        pending[state.n_pending] = parent
        child.share = weight_of(policy, totals) / known
        for at in range(len(shared)):
            totals[shared[at].label] += part_of(shared[at].weight, child.share, policy.quantum)
        child.id, child.depth, child.retry = first + branch, parent.depth + 1, False
        child.start, child.size = parent.start + bounds[branch], bounds[branch + 1] - bounds[branch]
        child.key, child.unit = mix(parent.key + branch), parent.unit and len(shared) == 0
        child.shared_start, child.shared_size = parent.start + bounds[n], len(shared)
        child.home = parent.start if branch == largest else parent.free
        inherits = 2 * child.size > parent.size and len(shared) == 0 and len(source.steer) > 0
        child.counted_start, child.counted_size = parent.start, parent.size * inherits
        state.n_pending += worth_splitting(policy, totals, child.depth)


@inline
def partition(words: Ints, moves: Moves, state: Record, scratch: Scratch) -> None:
    """Split the last node's slice of some sorted columns, keeping each group in order."""
    tags, spare, cursors = moves.tags, scratch.spare, scratch.cursors
    lopsided = _LOPSIDED * min(moves.bounds[1], state.size - moves.bounds[1]) < state.size
    for column in range(len(words) if state.n_groups else 0):
        own, kept = words[column, state.start : state.start + state.size], 0
        if state.n_groups == 2:
            kept = _sift(own, tags, spare) if lopsided else _deal(own, tags, spare)
        else:
            for group in range(state.n_groups):
                cursors[group] = moves.bounds[group]
            for at in range(len(own)):
                group = unsigned(moves.groups[(own[at] & LOW_HALF) >> 2])
                spare[unsigned(cursors[group])] = _retagged(own[at], tags)
                cursors[group] += 1
        rest = own[kept:]
        for at in range(len(rest)):
            rest[at] = spare[at]


@inline
def _retagged(word: int, tags: Ints) -> int:
    return word & ~LOW_HALF | tags[(word & LOW_HALF) >> 2]  # type: ignore[no-any-return]


@inline
def _sift(own: Ints, tags: Ints, spare: Ints) -> int:
    """Move the second of two groups to `spare`, and return the size of the first."""
    kept, moved = 0, 0
    for at in range(len(own)):
        word = _retagged(own[at], tags)
        if word & 1:
            spare[unsigned(moved)] = word
            moved += 1
        else:
            own[unsigned(kept)] = word
            kept += 1
    return kept


@inline
def _deal(own: Ints, tags: Ints, spare: Ints) -> int:
    """The same with no branch to mispredict. Tags are fetched first, so that the waits overlap."""
    moved = 0
    for start in range(0, len(own), _BLOCK):
        block = own[start : start + _BLOCK]
        for at in range(len(block)):
            block[at] = _retagged(block[at], tags)
        for at in range(len(block)):
            own[unsigned(start + at - moved)] = spare[unsigned(moved)] = word = block[at]
            moved += word & 1
    return len(own) - moved
