"""Weakest-link pruning: the nested trees that minimise risk + alpha * leaves."""

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.jit import inline, kernel
from hornbeam.learn.tree.draft import Draft, rounded
from hornbeam.model.nodes import LEAF

_NONE = -1


def collapse_points(draft: Draft, risks: Floats) -> Floats:
    """For each node, the alpha from which it is no longer a test. Never above its parent's."""
    saved, alphas = draft.savings(risks), np.zeros(len(risks))
    _weakest_links(draft.nodes, saved, np.empty(len(risks)), alphas, np.empty((3, len(risks)), int))
    return rounded(alphas)


def sequence(draft: Draft, alphas: Floats) -> tuple[Floats, Ints]:
    """The alphas from 0 up at which the tree shrinks, and its number of conditions from there."""
    steps = np.unique(alphas)
    lost = np.bincount(steps.searchsorted(alphas), draft.tests).astype(np.int64)
    return steps, lost.sum() - lost.cumsum()


def sum_over_leaves(draft: Draft, alphas: Floats, points: Floats, *amounts: Floats) -> Floats:
    """At each of some rising values of alpha, the sum of each amount over that tree's leaves."""
    begins, size, linked = np.zeros(len(alphas), np.int64), len(points) + 1, alphas > 0
    begins[linked] = points.searchsorted(alphas[linked])
    ends = begins[draft.nodes["parent"]]
    ends[0] = len(points)
    leaves = np.flatnonzero(begins < ends)
    begins, ends = begins[leaves], ends[leaves]
    changes = [
        np.bincount(begins, row[leaves], size) - np.bincount(ends, row[leaves], size)
        for row in amounts
    ]
    return np.asarray(np.cumsum(changes, axis=1)[:, :-1])


@kernel
def _weakest_links(
    nodes: Records, saved: Floats, sizes: Floats, alphas: Floats, links: Ints
) -> None:
    """Bottom up, a test absorbs the groups of tests below that save more for each leaf than it
    does, since it would be cut before them. Each subtree keeps its groups in a skew heap."""
    heaps, lefts, rights = links[0], links[1], links[2]
    for at in range(len(nodes) - 1, -1, -1):
        heaps[at], node = _NONE, nodes[at]
        if node.column == LEAF:
            continue
        heap, sizes[at] = heaps[node.first_child], 1.0
        other = heaps[node.first_child + 1]
        while True:
            heap = _meld(heap, other, alphas, lefts, rights)
            alphas[at] = saved[at] / sizes[at]
            if heap == _NONE or alphas[heap] < alphas[at]:
                break
            saved[at], sizes[at] = saved[at] + saved[heap], sizes[at] + sizes[heap]
            heap, other = lefts[heap], rights[heap]
        heaps[at], lefts[at], rights[at] = at, heap, _NONE
    for at in range(1, len(nodes)):
        alphas[at] = min(alphas[at], alphas[nodes[at].parent])


@inline
def _meld(one: int, other: int, keys: Floats, lefts: Ints, rights: Ints) -> int:
    root = last = _NONE
    while one != _NONE or other != _NONE:
        if one == _NONE or (other != _NONE and keys[other] > keys[one]):
            one, other = other, one
        if last == _NONE:
            root = one
        else:
            lefts[last] = one
        if other == _NONE:
            break
        last, one = one, rights[one]
        rights[last] = lefts[last]
    return root
