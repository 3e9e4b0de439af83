"""Grows a tree on a cluster: a level for each pass while nodes are large, and then by the local
engine, on workers."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.cluster import cases
from hornbeam.cluster.cases import Cases, Tests
from hornbeam.cluster.level import Level, Node
from hornbeam.cluster.parcels import Parcels, Pick
from hornbeam.cluster.search import Search, Split
from hornbeam.cluster.session import Remote
from hornbeam.cluster.shards import add
from hornbeam.data.examples import Examples
from hornbeam.learn.learner import Job
from hornbeam.learn.tree import counted
from hornbeam.learn.tree.drafting import with_values
from hornbeam.learn.tree.grower import graft, grow, plant
from hornbeam.learn.tree.layout import Policy
from hornbeam.learn.tree.ranking import rank_columns
from hornbeam.learn.tree.workspace import Grown
from hornbeam.model.decision import Stakes, row_sums
from hornbeam.model.nodes import AS_GAP, LEAF, NODE, ROUTE, WEIGHT
from hornbeam.progress import Progress, silent
from hornbeam.threads import Team

_MOST_BYTES_OF_COUNTS = 1 << 24  # for one pass
_CELLS_LIKE_A_NODE = 50_000  # a worker gathers and sorts as many while the client searches a node
_NODES_LIKE_A_GATHERING = 200


class _Parent(NamedTuple):
    node: Node
    split: Split
    sums: Floats | None  # in coarse bins, if a child's follow from them and its siblings'


class Growth:
    """Nodes are numbered as they are made. `top` lacks the subtrees that are in the `parcels`."""

    def __init__(self, root: Level, totals: Floats | None, progress: Progress) -> None:
        self._root, self._progress, self.exact = root, progress, True
        self._totals: list[Floats] = []
        self._splits: dict[int, Split] = {}
        self._first_children: list[int] = []
        self._small: dict[int, Node] = {}
        self._picks: list[list[Remote[list[Pick]]]] = [[] for _ in root.cases]
        self._waiting: list[tuple[Level, list[_Parent]]] = []
        self._grow_the_top(totals)
        sizes = {at: node.size for at, node in self._small.items()}
        self.top = self._as_grown()
        self.parcels = Parcels(root.shards, self._picks, sizes) if sizes else None

    def finished(self) -> Grown:
        subtrees, finish = [], partial(_finish, self._root.policy, self._root.steer)
        for at, subtree in self.parcels.each(finish, self._small) if self.parcels else ():
            subtrees.append((at, subtree))
            self._advance(self._small[at], 0.5)
        return graft(Grown(*(each.copy() for each in self.top)), subtrees)

    def _grow_the_top(self, known: Floats | None) -> None:
        level = self._root
        sizes, totals = _measured(level, known)
        self._totals.append(totals[0])
        self._take_up(level, [([Node(0, 0, 0, level.policy.seed, sizes[0], totals[0])], None)])
        while self._waiting:
            self._descend(*self._waiting.pop())

    def _descend(self, level: Level, parents: list[_Parent]) -> None:
        tests = _tests_of(level, parents)
        divides = any(parent.split.divides for parent in parents)
        moved = level.shards.map(cases.send_on, level.cases, tests=tests)
        level = replace(level, cases=moved, unit=level.unit and not divides)
        known = not (level.regression or divides)
        sums = np.concatenate([parent.split.children for parent in parents]) if known else None
        sizes, totals = _measured(level, sums)
        families = []
        for parent, first in zip(parents, tests.nodes["first_child"].tolist(), strict=True):
            own = slice(first, first + len(parent.split.children))
            children = self._add(parent.node, parent.split, first, sizes[own], totals[own])
            families.append((children, parent.sums))
        self._take_up(level, families)

    def _add(
        self, parent: Node, split: Split, slot: int, sizes: list[int], totals: Floats
    ) -> list[Node]:
        first, self._splits[parent.id] = len(self._totals), split
        self._first_children.append(first)
        self._totals.extend(totals)
        return [
            Node(
                first + at, slot + at, parent.depth + 1, counted.key_of_child(parent.key, at), *own
            )
            for at, own in enumerate(zip(sizes, totals, strict=True))
        ]

    def _take_up(self, level: Level, families: list[tuple[list[Node], Floats | None]]) -> None:
        growing = []
        for node in (node for children, _ in families for node in children):
            if counted.may_split(level.policy, node.totals, node.depth):
                growing.append(node)
            else:
                self._advance(node, 1.0)
        self._set_aside(level, _for_workers(level, growing))
        large, most = [node for node in growing if node.id not in self._small], _nodes_a_pass(level)
        for start in range(0, len(large), most):
            nodes = large[start : start + most]
            self._search(level, nodes, _counts(level, nodes, families))

    def _search(self, level: Level, nodes: list[Node], sums: Floats) -> None:
        search, parents = Search(level, nodes, sums), []
        self.exact &= search.exact
        for node, split, own in zip(nodes, search.splits, sums, strict=True):
            plain = split is not None and not (level.regression or split.divides)
            if split is None:
                self._advance(node, 1.0)
            elif plain and node.depth + 1 == level.policy.max_depth:  # no row need move
                self._add(node, split, 0, [0] * len(split.children), split.children)
                self._advance(node, 1.0)
            else:
                parents.append(_Parent(node, split, own if plain else None))
        self._progress(0.0)
        step = max(_nodes_a_pass(level) // 2, 1)
        self._waiting += [(level, parents[at : at + step]) for at in range(0, len(parents), step)]

    def _set_aside(self, level: Level, nodes: list[Node]) -> None:
        if not nodes:
            return
        slots, ids = np.array([(node.slot, node.id) for node in nodes]).T
        picked = level.shards.cluster.map(_pick, level.cases, slots=slots, ids=ids)
        for picks, own in zip(self._picks, picked, strict=True):
            picks.append(own)
        for node in nodes:
            self._small[node.id] = node
            self._advance(node, 0.5)

    def _advance(self, node: Node, share: float) -> None:
        whole = self._root.weight(node._replace(totals=self._totals[0]))
        self._progress(share * self._root.weight(node) / whole)

    def _as_grown(self) -> Grown:
        nodes, between = np.zeros(len(self._totals), NODE), np.zeros((len(self._totals), 2))
        at, splits = list(self._splits), list(self._splits.values())
        nodes["column"] = LEAF
        nodes[at], routes = _records(splits, self._first_children)
        between[at] = np.reshape([split.between for split in splits], (-1, 2))
        nodes["cut"][~np.isnan(nodes["cut"])] = 0.0
        return Grown(nodes, np.array(self._totals), between, routes)


def _records(splits: list[Split], firsts: list[int]) -> tuple[Records, Records]:
    rows, start = [], 0
    for split, first in zip(splits, firsts, strict=True):
        stop, n_children = start + len(split.routes), len(split.children)
        rows.append(
            (split.between[0], split.column, first, n_children, split.gap, AS_GAP, start, stop, 0)
        )
        start = stop
    routes = np.concatenate([np.empty(0, ROUTE), *(split.routes for split in splits)], dtype=ROUTE)
    return np.array(rows, NODE), routes


def _tests_of(level: Level, parents: list[_Parent]) -> Tests:
    splits, slots = [each.split for each in parents], [each.node.slot for each in parents]
    firsts = np.cumsum([0, *(len(split.children) for split in splits)])[:-1].tolist()
    weights = [np.ones(2) if level.regression else row_sums(split.children) for split in splits]
    shares = np.concatenate([each / each.sum() for each in weights])
    return Tests(np.array(slots), *_records(splits, firsts), shares)


def _measured(level: Level, totals: Floats | None) -> tuple[list[int], Floats]:
    """Each node's number of cases, and its totals unless they are known."""
    cluster = level.shards.cluster
    sizes = [] if level.unit else cluster.map(cases.count_cases, level.cases)
    if totals is None:
        combine = partial(cases.combine_totals, regression=level.regression)
        totals = cluster.reduce(combine, level.shards.map(cases.total, level.cases))
    weights = totals[:, WEIGHT] if level.regression else row_sums(totals)
    return (weights.astype(np.int64) if level.unit else cluster.reduce(add, sizes)).tolist(), totals


def _for_workers(level: Level, nodes: list[Node]) -> list[Node]:
    """Those to finish by the local engine. Near a limit on depth, counting costs less than
    gathering their rows, unless C4.5 will need those for pruning."""
    shards, small = level.shards, [node for node in nodes if node.size <= level.shards.capacity]
    if level.policy.c45 or not small:
        return small
    below = 2 ** min(level.policy.max_depth - small[0].depth, 40)  # nodes, at most
    cheap = below * shards.cluster.n_threads * _CELLS_LIKE_A_NODE / len(shards.schema.names)
    small = [node for node in small if node.size < cheap]
    return small if below * len(small) > _NODES_LIKE_A_GATHERING else []


def _nodes_a_pass(level: Level) -> int:
    return max(
        int(_MOST_BYTES_OF_COUNTS // (8 * level.bins.offsets[-1] * (len(level.steer) or 3))), 1
    )


def _counts(
    level: Level, nodes: list[Node], families: list[tuple[list[Node], Floats | None]]
) -> Floats:
    """The largest child's sums are its parent's, less its siblings', where that counts less."""
    wanted, derived = {node.id: node for node in nodes}, []
    for children, sums in families:
        largest = max(children, key=lambda node: node.size)
        others = [node for node in children if node is not largest]
        unwanted = [node for node in others if node.id not in wanted]
        if sums is None or largest.id not in wanted or len(unwanted) > 1:
            continue
        if sum(node.size for node in unwanted) <= largest.size:
            wanted |= {node.id: node for node in unwanted}
            derived.append((wanted.pop(largest.id), sums, others))
    found = dict(zip(wanted, level.count(list(wanted.values())), strict=True))
    for node, sums, others in derived:
        found[node.id] = sums - add([found[other.id] for other in others])
    return np.array([found[node.id] for node in nodes])


def _pick(cases: list[Cases], slots: Ints, ids: Ints) -> list[Pick]:
    found = []
    for own in cases:
        positions, sizes = own.at(slots)
        found.append(Pick(own.rows[positions], own.weighing(positions), ids.repeat(sizes)))
    return found


def _finish(policy: Policy, steer: Floats, examples: Examples, node: Node) -> Grown:
    policy = policy._replace(max_depth=policy.max_depth - node.depth, seed=node.key)
    work = plant(policy, rank_columns(Job(examples, Stakes(), steer, Team(), silent)))
    return Grown(*(each.copy() for each in with_values(grow(work, Team(), silent), examples.table)))
