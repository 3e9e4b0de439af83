"""The growing loop, and the memory in which it grows one tree or subtree."""

from typing import NamedTuple, TypeAlias

import numpy as np

from hornbeam.arrays import Array, Floats, Record, Records, enlarged
from hornbeam.jit import inline, kernel
from hornbeam.learn.tree.candidates import find_candidates
from hornbeam.learn.tree.cases import tally
from hornbeam.learn.tree.layout import (
    CANDIDATE,
    CASE,
    PENDING,
    SQUARED_ERROR,
    STATE,
    Growth,
    Moves,
    Policy,
    Scratch,
    Search,
    Source,
)
from hornbeam.learn.tree.opening import join_shared, open_node, worth_splitting
from hornbeam.learn.tree.splitting import partition, split
from hornbeam.model.nodes import LEAF, NODE, ROUTE

# Steps of the loop.
OPEN, SEARCH, SPLIT, PARTITION, ALL_STEPS = 1, 2, 4, 8, 15
# Why it returned.
DONE, PAUSED, BUSY, FULL = range(4)

# A range of the counted columns, and one of the sorted columns.
Share: TypeAlias = tuple[int, int, int, int]

_CELLS_PER_CALL = 20_000_000  # then Python gets a turn, for progress and Ctrl-C


class Grown(NamedTuple):
    """Nodes as the loop leaves them: cuts are not yet numbers, and no order is promised but that
    parents come first."""

    nodes: Records
    totals: Floats
    between: Array
    routes: Records


@inline
def _is_full(source: Source, growth: Growth, state: Record, node: Record, most: int) -> bool:
    joined_end = node.free + node.size + node.shared_size
    return bool(
        state.n_pending + most + 1 > len(growth.pending)
        or state.n_nodes + most > len(growth.nodes)
        or state.n_routes + most > len(growth.routes)
        or (node.shared_size > 0 and joined_end > len(source.cases))
    )


@kernel
def _loop(
    policy: Policy,
    source: Source,
    search: Search,
    growth: Growth,
    moves: Moves,
    states: Records,
    scratch: Scratch,
    share: Share,
    steps: int,
    pause_at: int,
) -> int:
    """Grow depth first, until a node of `pause_at` cases is open. Or take only some steps, on a
    share of the columns, so that threads can work on one large node together."""
    state, cells = states[0], 0
    while state.n_pending or steps == PARTITION:
        node = growth.pending[state.n_pending - 1]
        if steps & OPEN:
            if _is_full(source, growth, state, node, len(moves.lookup)):
                return FULL
            if cells > _CELLS_PER_CALL:
                return BUSY
            if state.n_nodes == 0:
                regression, cases = policy.criterion == SQUARED_ERROR, source.cases[: node.size]
                tally(cases, moves.groups, regression, growth.totals[:1], moves.bounds)
                state.n_nodes = 1
                state.n_pending = worth_splitting(policy, growth.totals[0], 0)
                continue
            if node.shared_size:
                join_shared(source, node, policy.quantum)
            open_node(policy, source, search, growth.totals[node.id], state, node)
            if node.size >= pause_at:
                return PAUSED
            cells += (node.size + 4 * state.width) * len(source.features)
        if steps & SEARCH:
            find_candidates(policy, source, search, state, node, scratch, share)
        if steps & SPLIT:
            split(policy, source, search, growth, moves, state, scratch.cursors)
        if steps & PARTITION:
            partition(source.words[share[2] : share[3]], moves, state, scratch)
        if steps != ALL_STEPS:
            return PAUSED
    return DONE


class Workspace:
    """Grows the subtree of one pending node, whose totals are given unless it is the root."""

    def __init__(
        self, policy: Policy, source: Source, root: Records, totals: Floats | None
    ) -> None:
        self.policy, self.source = policy, source
        self._size = size = int(root["size"][0])
        self._width = len(source.steer) or 2
        self._most = most = int(source.features["n_levels"].max()) + 3  # levels, gaps and an end
        self._states = np.zeros(1, STATE)
        self.state = self._states[0]
        self.state["n_pending"], self.state["n_nodes"] = 1, totals is not None
        self.search = self._new_search()
        room = min(size // 4, 4096) + 2 * most
        self.growth = Growth(
            np.empty(2 * most + 32, PENDING),
            np.empty(room, NODE),
            np.empty((room, len(source.steer) or 3)),
            np.empty((room, 2), np.int32),
            np.empty(room, ROUTE),
        )
        self.growth.pending[:1], self.growth.nodes["column"][0] = root, LEAF
        if totals is not None:
            self.growth.totals[0] = totals
        self._moves = Moves(
            np.zeros(size, np.int32),
            np.empty(size, np.uint32),
            np.empty(most + 3, np.int64),
            np.empty(most, np.int64),
            np.empty(size, CASE),
        )
        self._scratches: dict[int, Scratch] = {}
        self.all_columns: Share = (0, source.codes.shape[1], 0, len(source.words))

    def run(self, pause_at: int) -> int:
        """Returns DONE, PAUSED with a large node open, or BUSY."""
        while (status := self.step(ALL_STEPS, self.all_columns, pause_at=pause_at)) == FULL:
            self._make_room()
        return status

    def step(self, steps: int, share: Share, thread: int = 0, pause_at: int = 0) -> int:
        if thread not in self._scratches:
            self._scratches[thread] = self._new_scratch()
        shared = self.policy, self.source, self.search, self.growth, self._moves, self._states
        return _loop(*shared, self._scratches[thread], share, steps, pause_at)

    def pending(self) -> Records:
        return self.growth.pending[: self.state["n_pending"]]

    def grown(self) -> Grown:
        n_nodes, (_, nodes, totals, between, routes) = self.state["n_nodes"], self.growth
        return Grown(
            nodes[:n_nodes], totals[:n_nodes], between[:n_nodes], routes[: self.state["n_routes"]]
        )

    def _new_search(self) -> Search:
        features, n_counted = self.source.features, self.source.codes.shape[1]
        n_bins = len(self.source.witnesses)
        return Search(
            np.zeros((2, self._width + 1)),
            np.arange(self._width + 1),
            np.zeros(self._width, np.int64),
            np.ones(len(features), np.int64),
            np.empty((self._width if n_counted else 0, n_bins)),
            np.empty(n_bins),
            np.zeros(len(features), CANDIDATE),
            np.empty(int(features[-1]["offset"]) + self._most, ROUTE),
        )

    def _new_scratch(self) -> Scratch:
        most, width = self._most + 8, self._width  # padded, so that threads share no cache line
        sizes, keys = np.empty((2, most))
        levels, order, sides, cursors = np.zeros((4, most), np.int64)
        sums, table = np.zeros((6, width + 8)), np.empty((most, width))
        spare = np.empty(self._size, np.int64)
        return Scratch(sums, table, sizes, keys, levels, order, sides, cursors, spare)

    def _make_room(self) -> None:
        (pending, *by_node, routes), state, most = self.growth, self.state, self._most
        pending = enlarged(pending, state["n_pending"] + most + 1)
        nodes, totals, between = (enlarged(array, state["n_nodes"] + most) for array in by_node)
        routes = enlarged(routes, state["n_routes"] + most)
        self.growth = Growth(pending, nodes, totals, between, routes)
        node, cases = self.pending()[-1], self.source.cases
        needed = node["free"] + node["size"] + node["shared_size"]
        if node["shared_size"] and needed > len(cases):
            used, cases = node["free"], enlarged(cases, needed)
            words = np.empty((len(self.source.words), len(cases)), np.int64)
            words[:, :used] = self.source.words[:, :used]
            self.source = self.source._replace(words=words, cases=cases)
