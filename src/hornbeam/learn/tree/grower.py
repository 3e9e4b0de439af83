"""Grows one tree on a team of threads. Any number of them gives the same tree.

Threads share the columns of each large node. The nodes below are then handed out whole.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.learn.tree.draft import Draft, arrange
from hornbeam.learn.tree.layout import PENDING, UNLIMITED, Policy, Source
from hornbeam.learn.tree.workspace import (
    BUSY,
    DONE,
    PARTITION,
    SEARCH,
    SPLIT,
    Grown,
    Share,
    Workspace,
)
from hornbeam.progress import Progress
from hornbeam.threads import Team

_SMALLEST_TASK = 10_000  # cells
_SMALLEST_SHARED_NODE = 200_000


class _Task(NamedTuple):
    node: int
    source: Source
    root: Records
    totals: Floats


def plant(policy: Policy, source: Source) -> Workspace:
    """A root that waits to be split. Growing it reorders the source's words and cases."""
    size, root = len(source.cases), np.zeros(1, PENDING)
    root[["size", "free", "key", "unit"]] = (
        size,
        size,
        policy.seed,
        (source.cases["weight"] == 1).all(),
    )
    return Workspace(policy, source, root, None)


def grow(work: Workspace, team: Team, progress: Progress) -> Grown:
    size = len(work.source.cases)
    if team.size == 1:
        return _finish(work, team, progress, size)
    return _grow_together(work, team, progress, size)


def _finish(work: Workspace, team: Team, progress: Progress, all_cases: int) -> Grown:
    left = int(work.pending()["size"][0])
    while work.run(UNLIMITED) != DONE:
        team.check()
        waiting = min(int(work.pending()["size"].sum()), left)
        progress((left - waiting) / all_cases)
        left = waiting
    progress(left / all_cases)
    return work.grown()


def _grow_together(work: Workspace, team: Team, progress: Progress, size: int) -> Grown:
    n_columns = len(work.source.features)
    largest_task = max(size // (4 * team.size), _SMALLEST_SHARED_NODE // n_columns)
    shares = _shares(work.all_columns, min(team.size, n_columns))
    tasks: list[_Task] = []
    subtrees: list[tuple[int, Grown]] = []

    def finish(task: _Task) -> tuple[int, Grown]:
        own = Workspace(work.policy, task.source, task.root, task.totals)
        return task.node, _finish(own, team, progress, size)

    def hand_out() -> None:
        tasks.sort(key=lambda task: -task.root["size"][0])
        subtrees.extend(team.map(finish, tasks))
        tasks.clear()

    held = 0
    while (status := work.run(max(_SMALLEST_TASK // n_columns, 2))) != DONE:
        progress(0.0)  # a sign of life
        if status == BUSY:
            continue
        if work.pending()[-1]["size"] > largest_task:
            team.map(lambda thread: work.step(SEARCH, shares[thread], thread), range(len(shares)))
            work.step(SPLIT, work.all_columns)
            team.map(
                lambda thread: work.step(PARTITION, shares[thread], thread), range(len(shares))
            )
            continue
        tasks.append(_detach(work))
        held += tasks[-1].root["size"][0]
        if held > size:  # divided rows multiply, and their copies should not pile up
            hand_out()
            held = 0
    hand_out()
    return graft(work.grown(), subtrees)


def _shares(columns: Share, n_threads: int) -> list[Share]:
    """The first thread gets the fewest counted columns and the most sorted ones."""
    counted = [columns[1] * thread // n_threads for thread in range(n_threads + 1)]
    ordered = [-(-columns[3] * thread // n_threads) for thread in range(n_threads + 1)]
    return [(counted[i], counted[i + 1], ordered[i], ordered[i + 1]) for i in range(n_threads)]


def _detach(work: Workspace) -> _Task:
    root, source = work.pending()[-1:].copy(), work.source
    work.state["n_pending"] -= 1
    node, start, size = (int(root[field][0]) for field in ("id", "start", "size"))
    root[["id", "counted_size"]] = 0
    if work.policy.c45:  # divided rows write outside a node's own slice
        own = slice(start, start + size)
        source = source._replace(words=source.words[:, own].copy(), cases=source.cases[own].copy())
        root[["start", "free"]] = 0, size
    return _Task(node, source, root, work.growth.totals[node].copy())


def graft(top: Grown, subtrees: list[tuple[int, Grown]]) -> Grown:
    """Each subtree's root is copied to its place, and the original is left unreachable."""
    n_nodes, n_routes = len(top.nodes), len(top.routes)
    for node, subtree in subtrees:
        subtree.nodes["first_child"] += n_nodes
        subtree.nodes["route_start"] += n_routes
        subtree.nodes["route_stop"] += n_routes
        top.nodes[node], top.between[node] = subtree.nodes[0], subtree.between[0]
        n_nodes, n_routes = n_nodes + len(subtree.nodes), n_routes + len(subtree.routes)
    parts = zip(top, *(subtree for _, subtree in subtrees), strict=True)
    return Grown(*(np.concatenate(arrays, dtype=arrays[0].dtype) for arrays in parts))


def grafted(top: Draft, subtrees: list[tuple[int, Draft]]) -> tuple[Draft, Ints]:
    """Also returns where each node was, among those of the top and then of each subtree."""
    drafts, parts, start = [top, *(subtree for _, subtree in subtrees)], [], 0
    for nodes, routes, totals in drafts:
        parts.append(Grown(nodes.copy(), totals, np.arange(start, start + len(nodes)), routes))
        start += len(nodes)
    whole = graft(parts[0], list(zip((at for at, _ in subtrees), parts[1:], strict=True)))
    nodes, routes, order = arrange(whole.nodes, whole.routes, np.ones(start, bool))
    return Draft(nodes, routes, whole.totals.take(order, axis=0)), whole.between[order]
