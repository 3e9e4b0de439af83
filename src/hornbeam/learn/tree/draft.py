"""A tree between growth and the finished model, and the ways to reshape it."""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints, Records
from hornbeam.data.schema import Schema
from hornbeam.jit import kernel
from hornbeam.model.decision import Stakes, row_sums
from hornbeam.model.nodes import AS_GAP, LEAF, NODE, ROUTE, spans

# Past this many empty branches in a tree, each test's empty branches share one leaf.
MOST_EMPTY_BRANCHES = 200_000


class Draft(NamedTuple):
    nodes: Records
    routes: Records
    totals: Floats

    @property
    def tests(self) -> Bools:
        return np.asarray(self.nodes["column"] != LEAF)

    def keeping(self, tests: Bools) -> "Draft":
        """The tree that is left when all other nodes become leaves."""
        nodes, routes, order = arrange(self.nodes, self.routes, tests)
        return Draft(nodes, routes, self.totals.take(order, axis=0))

    def below(self, amounts: Floats) -> Floats:
        """For each node, the sum over its children."""
        return np.bincount(self.nodes["parent"][1:], amounts[1:], len(amounts))

    def savings(self, risks: Floats) -> Floats:
        """For each node, its risk less its children's; 0 if that is mere rounding."""
        saved = risks - self.below(risks)
        saved[saved <= 1e-12 * risks] = 0
        return saved

    def at_leaves(self, amounts: Floats) -> Floats:
        """For each node, the sum of the rows of `amounts` over the leaves under it."""
        sums = amounts * ~self.tests[:, None]
        _sum_upward(self.nodes, sums)
        return sums

    def subtrees(self, roots: Iterable[int]) -> Iterator["Draft"]:
        sizes = np.ones((len(self.nodes), 1))
        _sum_upward(self.nodes, sizes)
        for root in roots:  # in the standard order, a node's descendants lie together
            first = int(self.nodes["first_child"][root])
            own = np.append(root, np.arange(first, first + int(sizes[root, 0]) - 1))
            subtree = Draft(self.nodes[own], self.routes, self.totals[own])
            subtree.nodes["first_child"] -= first - 1
            yield subtree.keeping(subtree.tests)

    def without_idle_tests(self, stakes: Stakes) -> "Draft":
        """Without the subtrees whose leaves all decide as their root does."""
        decided, parents = stakes.decide(self.totals), self.nodes["parent"]
        turns = ((decided != decided[parents]) & (row_sums(self.totals) > 0))[:, None] * 1.0
        within = turns.copy()
        _sum_upward(self.nodes, within)
        return self.keeping((within > turns)[:, 0])


def arrange(nodes: Records, routes: Records, tests: Bools) -> tuple[Records, Records, Ints]:
    """Number the reachable nodes in the one standard order. Also returns where each was."""
    arranged, new_routes = np.zeros(len(nodes), NODE), np.empty(len(routes), ROUTE)
    order, waiting = np.empty(len(nodes), np.int32), np.empty(len(nodes), np.int32)
    n_nodes, n_routes = _arrange(nodes, routes, tests, arranged, new_routes, order, waiting)
    if 2 * n_nodes < len(nodes):  # a view would keep the whole array alive
        return arranged[:n_nodes].copy(), new_routes[:n_routes].copy(), order[:n_nodes]
    return arranged[:n_nodes], new_routes[:n_routes], order[:n_nodes]


@kernel
def _arrange(
    nodes: Records,
    routes: Records,
    tests: Bools,
    arranged: Records,
    new_routes: Records,
    order: Ints,
    waiting: Ints,
) -> tuple[int, int]:
    order[0], waiting[0], n_waiting, n_nodes, n_routes = 0, 0, 1, 1, 0
    while n_waiting:
        n_waiting -= 1
        at = waiting[n_waiting]
        old, new = nodes[order[at]], arranged[at]
        if old.column == LEAF or not tests[order[at]]:
            new.column = LEAF
            continue
        new.cut, new.column, new.gap, new.rest = old.cut, old.column, old.gap, old.rest
        new.first_child, new.n_children = n_nodes, old.n_children
        for branch in range(old.n_children):
            order[n_nodes + branch], arranged[n_nodes + branch].parent = (
                old.first_child + branch,
                at,
            )
            waiting[n_waiting + old.n_children - 1 - branch] = n_nodes + branch
        n_waiting, n_nodes = n_waiting + old.n_children, n_nodes + old.n_children
        if old.route_stop > old.route_start:
            new.route_start = n_routes
            for route in range(old.route_start, old.route_stop):
                new_routes[n_routes] = routes[route]
                n_routes += 1
            new.route_stop = n_routes
    return n_nodes, n_routes


@kernel
def _sum_upward(nodes: Records, sums: Floats) -> None:
    for at in range(len(nodes) - 1, 0, -1):
        for column in range(sums.shape[1]):
            sums[nodes[at].parent, column] += sums[at, column]


def rounded(amounts: Floats) -> Floats:
    """So that those that tie are equal, in whatever order their terms were added."""
    fraction, exponent = np.frexp(amounts)
    return np.asarray(np.ldexp(np.rint(fraction * 2**36), exponent - 36))


def best_first(draft: Draft, impurities: Floats, max_conditions: int) -> Draft:
    """The tree that taking the test of greatest gain, while it fits the budget, would build."""
    gains, tests = rounded(draft.savings(impurities)), draft.tests
    kept, frontier = np.zeros(len(gains), bool), [(0.0, 0)] if tests[0] else []
    while frontier and max_conditions:
        _, at = heapq.heappop(frontier)
        first, n_children = int(draft.nodes[at]["first_child"]), int(draft.nodes[at]["n_children"])
        if n_children - 1 <= max_conditions:
            kept[at], max_conditions = True, max_conditions - (n_children - 1)
            for child in range(first, first + n_children):
                if tests[child]:
                    heapq.heappush(frontier, (-gains[child], child))
    return draft.keeping(kept)


def with_empty_branches(draft: Draft, schema: Schema, *, shared: bool = False) -> Draft:
    """Give the levels that a test's node did not see a leaf each, or one that they share."""
    tests = np.flatnonzero(np.isnan(draft.nodes["cut"]))
    old = draft.nodes[tests]
    n_levels = np.array([len(column.levels) for column in schema.columns])[old["column"]]
    n_routes = old["route_stop"] - old["route_start"]
    n_absent = n_levels - n_routes
    if not n_absent.any():
        return draft
    new, routes = old.copy(), draft.routes
    branches = spans(np.zeros_like(tests), old["n_children"])
    if shared or n_absent.sum() > MOST_EMPTY_BRANCHES:
        new["rest"] = np.where(n_absent > 0, old["n_children"], AS_GAP)
        new["n_children"] += n_absent > 0
    else:  # a level's branch is now its own number, and a branch for gaps comes last
        owner = np.arange(len(old)).repeat(old["n_children"])
        has_route = branches < n_routes[owner]
        route = old["route_start"][owner] + branches * has_route
        branches = np.where(has_route, routes["level"][route], n_levels[owner])
        gap_child = old["n_children"].cumsum() - old["n_children"] + old["gap"]
        new["gap"] = np.where(old["gap"] < 0, old["gap"], branches[gap_child])
        new["n_children"] += n_absent
        new["route_stop"] = n_levels.cumsum()
        new["route_start"] = new["route_stop"] - n_levels
        routes = np.empty(n_levels.sum(), ROUTE)
        routes["level"] = routes["branch"] = spans(np.zeros_like(tests), n_levels)
    new["first_child"] = len(draft.nodes) + new["n_children"].cumsum() - new["n_children"]
    places = new["first_child"].repeat(old["n_children"]) + branches
    return _rehouse(draft._replace(routes=routes), tests, new, places)


def _rehouse(draft: Draft, tests: Ints, widened: Records, places: Ints) -> Draft:
    """Move the tests' children to new places past the end, among empty leaves."""
    size, old = len(draft.nodes), draft.nodes[tests]
    children = spans(old["first_child"], old["n_children"])
    nodes = np.zeros(size + widened["n_children"].sum(), NODE)
    totals = np.zeros((len(nodes), draft.totals.shape[1]))
    nodes["column"] = LEAF
    nodes[:size], totals[:size] = draft.nodes, draft.totals
    nodes[tests] = widened
    nodes[places], totals[places] = nodes[children], totals[children]
    wide = Draft(nodes, draft.routes, totals)
    return wide.keeping(wide.tests)
