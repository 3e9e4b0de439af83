"""Runs an encoded table through a tree's nodes, a block of rows at a time."""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.model.nodes import LEAF, tested_columns
from hornbeam.threads import Team

_BLOCK_CELLS = 1 << 18
_LANES = 64


class Arrivals(NamedTuple):
    leaves: Ints  # for a divided row, the leaf that gets the largest part
    divided: Ints  # the rows that several parts of the model answer together
    mixed: Floats  # their class rates


class Scorer:
    """`mixture` has each node's share of its parent and its class rates, if rows are divided.

    `parts` says which part of the model each node stands for, if not the one of its own number.
    """

    def __init__(
        self,
        schema: Schema,
        nodes: Records,
        routes: Records,
        mixture: tuple[Floats, Floats] | None = None,
        parts: Ints | None = None,
    ) -> None:
        nodes, routes = nodes.view(), routes.view()
        for array in (nodes, routes):  # one compiled variant serves drafts and models
            array.setflags(write=False)
        self.used = tested_columns(nodes)
        self._schema, self._nodes, self._routes = schema, nodes, routes
        self._mixture, self._parts = mixture, parts
        self._at_widths: dict[tuple[int, ...], Records] = {(): nodes}

    def run(self, table: Table, team: Team) -> Arrivals:
        leaves: Ints = np.empty(table.n_rows, np.int32)
        nodes = self._nodes_for(table)
        size = max(_BLOCK_CELLS // max(len(self.used), 16), 1024)

        def score(start: int) -> tuple[Ints, Floats] | None:
            reached = leaves[start : start + size]
            found = self._score(nodes, table.flat(self.used, start, len(reached)), reached)
            return found and (found[0] + start, found[1])

        divided = [found for found in team.map(score, range(0, table.n_rows, size)) if found]
        if self._parts is not None:
            leaves = self._parts.take(leaves)
        if not divided:
            return Arrivals(leaves, leaves[:0], np.empty(0))
        return Arrivals(leaves, *map(np.concatenate, zip(*divided, strict=True)))

    def _score(
        self, nodes: Records, cells: tuple[Floats, Ints, int], reached: Ints
    ) -> tuple[Ints, Floats] | None:
        from hornbeam.model import routing  # showing a model should not wait for Numba

        routing.descend(nodes, self._routes, *cells, np.empty((3, _LANES), np.int32), reached)
        if self._mixture is None:
            return None
        rows = np.flatnonzero(nodes["column"][reached] != LEAF)
        if len(rows) == 0:
            return None
        mixed = np.zeros((len(rows), self._mixture[1].shape[1]))
        scratch = np.empty(len(nodes), np.int32), np.empty(len(nodes))
        routing.spread(nodes, self._routes, *cells, *self._mixture, rows, reached, *scratch, mixed)
        return rows, mixed

    def _nodes_for(self, table: Table) -> Records:
        if isinstance(table.columns, np.ndarray):
            single = tuple(self.used) if table.columns.itemsize == 4 else ()
        else:
            single = tuple(column for column in self.used if table.columns[column].itemsize == 4)
        if single not in self._at_widths:
            self._at_widths[single] = with_single_cuts(self._schema, self._nodes, single)
        return self._at_widths[single]


def with_single_cuts(schema: Schema, nodes: Records, single: tuple[int, ...]) -> Records:
    """The nodes to compare with columns that hold float32 values.

    Such a value means its shortest decimal, so a cut moves to the last float32 that passes it.
    """
    width = np.zeros(len(schema.columns) + 1, np.int8)  # the last entry is for leaves
    for index in single:
        column = schema.columns[index]
        width[index] = column.width if column.kind == "number" else 0
    if not width.any():
        return nodes
    moved, width = nodes.copy(), width[nodes["column"]]
    cuts = moved["cut"]
    np.copyto(cuts, single_cuts(cuts, np.flatnonzero(width == 64)), where=width > 0)
    moved.setflags(write=False)
    return moved


def single_cuts(cuts: Floats, wide: Ints) -> Floats:
    """`wide` are those learnt from float64. The others are a float32's shortest decimal already."""
    with np.errstate(over="ignore"):
        nearest = cuts.astype(np.float32)
    beyond = wide[nearest[wide].astype(str).astype(np.float64) > cuts[wide]]
    nearest[beyond] = np.nextafter(nearest[beyond], np.float32(-np.inf))
    return nearest
