"""A tree's nodes as they are saved: in reading order, each test followed by its branches.

Nodes do not refer to each other, so a change to one part of a tree changes only its own lines,
and no file can describe a loop.
"""

import math
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np

from hornbeam.arrays import Floats, Records
from hornbeam.data.schema import Column, Level, Schema
from hornbeam.errors import ModelError
from hornbeam.model.base import Model
from hornbeam.model.branches import routed_levels
from hornbeam.model.condition_file import (
    ConditionReader,
    SavedSelector,
    require,
    write_bound,
    write_complex,
)
from hornbeam.model.conditions import Complex
from hornbeam.model.decision import row_sums
from hornbeam.model.nodes import AS_GAP, COMPLEX, DIVIDED, LEAF, NODE, ROUTE, WEIGHT
from hornbeam.model.tree import Tree

Count: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1e200)]
_Branch: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]


class SavedNode(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    all: list[SavedSelector] | None = None
    column: str | None = None
    cut: Level | None = None  # with no values either, the test is whether the value is missing
    values: list[list[Level]] | None = None
    rest: _Branch | None = None
    gap: _Branch | Literal["divided"] | None = None
    counts: list[Count] | None = None
    rows: Count | None = None
    mean: float | None = None
    squares: Count | None = None


def write_totals(model: Model) -> list[Any]:
    totals = model.totals
    whole = model.schema.classes and (totals == np.rint(totals)).all() and totals.max() < 2**53
    return list((totals.astype(np.int64) if whole else totals).tolist())


def write_nodes(tree: Tree) -> list[SavedNode]:
    nodes, rows = tree.nodes.tolist(), write_totals(tree)
    saved, waiting = [], [0]
    while waiting:
        at = waiting.pop()
        cut, index, first_child, n_children, gap, rest, *_ = nodes[at]
        node = SavedNode()
        saved.append(node)
        if tree.schema.classes:
            node.counts = rows[at]
        else:
            node.rows, node.mean, node.squares = rows[at]
        waiting.extend(range(first_child + n_children - 1, first_child - 1, -1))
        if index == COMPLEX:
            node.all = write_complex(tree.schema, tree.complexes[at])
        if index in (LEAF, COMPLEX):
            continue
        column = tree.schema.columns[index]
        node.column, node.gap = column.name, "divided" if gap == DIVIDED else gap
        if math.isnan(cut):
            groups = routed_levels(tree.nodes[at], tree.routes)
            node.values = [[column.levels[level] for level in group] for group in groups]
            node.rest = None if rest == AS_GAP else rest
        else:
            node.cut = write_bound(column, cut)
    return saved


def read_nodes(schema: Schema, saved: list[SavedNode], smoothed: bool) -> dict[str, Any]:
    """Kernels trust these arrays, so every index in them is checked or made here."""
    reader = _TestReader(schema)
    nodes: list[Any] = [None]
    totals: list[Any] = [None]
    complexes: dict[int, Complex] = {}
    waiting = [(0, 0)]
    for number, node in enumerate(saved, 1):
        require(waiting, f"node {number} lies past the end of the tree")
        at, parent = waiting.pop()
        try:
            totals[at] = _read_totals(schema, node)
            cut, column, n_children, *test = reader.read(node)
            if node.all is not None:
                complexes[at] = reader.complex(node.all)
        except ModelError as error:
            raise ModelError(f"node {number}: {error}") from None
        first = len(nodes) if n_children else 0
        nodes[at] = (cut, column, first, n_children, *test, parent)
        nodes += [None] * n_children
        totals += [None] * n_children
        waiting.extend((first + branch, at) for branch in reversed(range(n_children)))
    require(not waiting, "the tree ends before all of its branches do")
    flat, sums = np.array(nodes, NODE), np.array(totals, np.float64)
    _check_weights(schema, flat, sums, smoothed)
    require(not complexes or flat["column"].max() < 0, "it mixes complexes with other tests")
    return {
        "nodes": flat,
        "routes": np.array(reader.routes, ROUTE),
        "totals": sums,
        "complexes": tuple(complexes.get(at, ()) for at in range(len(flat) if complexes else 0)),
    }


def _read_totals(schema: Schema, node: SavedNode) -> Any:
    if schema.classes:
        require(len(node.counts or ()) == len(schema.classes), "it needs a count for each class")
        return node.counts
    totals = (node.rows, node.mean, node.squares)
    require(None not in totals, "it needs rows, a mean and squares")
    return totals


def _check_weights(schema: Schema, nodes: Records, totals: Floats, smoothed: bool) -> None:
    weights = row_sums(totals) if schema.classes else totals[:, WEIGHT]
    tests = nodes["column"] != LEAF
    may_be_empty = bool(schema.classes) and not smoothed
    require(weights[0] > 0 and (weights[tests] > 0).all(), "a test has no rows")
    require(may_be_empty or (weights > 0).all(), "a leaf has no rows")
    below = np.bincount(nodes["parent"][1:], weights[1:], len(nodes))
    balanced = np.allclose(below[tests], weights[tests], rtol=1e-3, atol=1e-3)
    require(balanced and below[tests].all(), "a node's rows are not the sum of its branches'")
    require(schema.classes or not (nodes["gap"] == DIVIDED).any(), "regression divides no row")


class _TestReader(ConditionReader):
    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self.routes: list[tuple[int, int]] = []

    def read(self, node: SavedNode) -> tuple[Any, ...]:
        """The cut, column, number of children, gap, rest and range of routes."""
        if node.column is None:
            test = (node.cut, node.values, node.rest, node.gap)
            require(test == (None,) * 4, "its test names no column")
            return (0.0, LEAF, 0, 0, 0, 0, 0) if node.all is None else (0.0, COMPLEX, 2, 0, 0, 0, 0)
        require(node.all is None, "it has two tests")
        index, column = self.column(node.column)
        n_children = 2 if node.values is None else len(node.values)
        gap = DIVIDED if node.gap == "divided" else node.gap
        rest = AS_GAP if node.rest is None else node.rest
        require(isinstance(gap, int) and max(gap, rest) < n_children, "a gap or rest has no branch")
        if column.kind != "nominal":
            require(node.values is None and node.rest is None, "an ordered column takes a cut")
            require(node.cut is not None or gap == 1, "it has no cut")
            cut = math.inf if node.cut is None else self.bound(column, node.cut)
            return cut, index, 2, gap, AS_GAP, 0, 0
        require(node.cut is None and node.values and n_children > 1, "it needs lists of values")
        start = len(self.routes)
        self._add_routes(column, node.values or [], (gap, rest))
        require(rest == AS_GAP or len(self.routes) - start < len(column.levels), "no level is left")
        return math.nan, index, n_children, gap, rest, start, len(self.routes)

    def _add_routes(self, column: Column, groups: list[list[Level]], others: Any) -> None:
        routes = sorted(
            (self.level(column, value), branch)
            for branch, group in enumerate(groups)
            for value in group
        )
        require(0 < len(dict(routes)) == len(routes), "a value needs exactly one branch")
        reached = all(group or branch in others for branch, group in enumerate(groups))
        require(reached, "a branch takes no value")
        self.routes += routes
