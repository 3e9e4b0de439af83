"""Turns a table into codes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints
from hornbeam.data.examples import Examples
from hornbeam.data.schema import Schema
from hornbeam.learn.complexes.layout import Codes
from hornbeam.threads import Team

_MANY_LEVELS = 32


class Coded(NamedTuple):
    schema: Schema
    matrix: Ints  # rows x columns, in either order
    n_levels: Ints
    holders: list[Ints]  # for each ordered column, a row that holds each code from 1 on

    def codes(self, matrix: Ints | None = None) -> Codes:
        matrix = self.matrix if matrix is None else matrix
        row_step, step = (1, len(matrix)) if matrix.flags.f_contiguous else (matrix.shape[1], 1)
        nominal = np.array([column.kind == "nominal" for column in self.schema.columns])
        return Codes(matrix.ravel("K"), row_step, step, self.n_levels, nominal)


def code_table(examples: Examples, team: Team) -> Coded:
    schema, table = examples.schema, examples.table
    matrix = np.empty((table.n_rows, len(schema.columns)), np.int32, order="F")

    def code(at: int) -> Ints:
        values: Floats = table.columns[at]
        if schema.columns[at].kind == "nominal":
            matrix[:, at] = np.fmax(values + 1, 0)
            return np.empty(0, np.int32)
        order = values.argsort()
        ranked = values[order]
        known = len(values) - int(np.isnan(ranked).sum())
        begins = np.ones(len(values), bool)
        np.not_equal(ranked[1:], ranked[:-1], out=begins[1:])
        begins[known:] = False
        matrix[order, at] = begins.cumsum() * (np.arange(len(values)) < known)
        return order[begins].astype(np.int32)

    holders = team.map(code, range(len(schema.columns)))
    n_levels = [
        len(column.levels if column.kind == "nominal" else rows)
        for column, rows in zip(schema.columns, holders, strict=True)
    ]
    return Coded(schema, matrix, np.array(n_levels), holders)


def pool_rare_levels(coded: Coded, are_rare: Callable[[Ints], Bools]) -> list[int]:
    """In a column of many levels, the rare ones go with the gaps, as a list of them would only name
    the rows. `are_rare` is given the column, and answers for each code. Returns those columns."""
    pooled = []
    for at, column in enumerate(coded.schema.columns):
        if column.kind == "nominal" and len(column.levels) >= _MANY_LEVELS:
            codes = coded.matrix[:, at]
            codes *= ~are_rare(codes)[codes]
            pooled.append(at)
    return pooled


def line_up(matrix: Ints, labels: Ints, seed: int) -> tuple[Ints, Bools, Ints]:
    """Shuffle the rows in place by their content, so that their order does not matter, nor whether
    one is repeated or weighted.

    Returns where each row was, which differ from the one before, and where each run of equal rows
    with one label starts.
    """
    keys = np.full(len(matrix), seed, np.uint64)
    for column in matrix.T:
        keys += column.astype(np.uint64)
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(31)
    order, differs = np.lexsort((labels, keys)), np.arange(len(matrix)) == 0
    for column in matrix.T:
        column[:] = column.take(order)
        differs[1:] |= column[1:] != column[:-1]
    return order, differs, np.flatnonzero(differs | (np.diff(labels[order], prepend=0) != 0))
