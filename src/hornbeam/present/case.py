"""Follows one row through a model's table of steps, for a picture or for the report's form."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam.data.table import encode_table
from hornbeam.errors import DataError
from hornbeam.export.forms import Sum, lower
from hornbeam.export.program import Program
from hornbeam.model.base import Model
from hornbeam.model.conditions import as_text
from hornbeam.model.nodes import LEAF
from hornbeam.model.tree import Tree


class Walker:
    def __init__(self, model: Model) -> None:
        self._model, self._form = model, lower(model)
        self._program = program = Program(model.schema, self._form, len(model.verdicts))
        self._used = sorted({step.column for step in program.steps[program.n_ends :]})
        # The part of the model that each end stands for. A sum's last end is for no term.
        self._parts = list(range(program.n_ends))
        if isinstance(self._form, Sum) and isinstance(model, Tree):
            self._parts = _leaves_as_summed(model)

    def parts_reached(self, row: Any) -> set[int]:
        """Several, if C4.5 divides the row or several rules of a set match it."""
        table = encode_table(self._model.schema, _as_table(row), self._used)
        if table.n_rows != 1:
            raise DataError(f"a path is drawn for one row, but this has {table.n_rows:,}")
        values = {at: float(str(table.columns[at][0])) for at in self._used}  # as a float32 means
        ends = {self._end(start, values) for start in self._program.starts}
        if isinstance(self._form, Sum) and len(ends) > 1:
            ends.discard(len(self._form.terms))
        return {self._parts[end] for end in ends}

    def _end(self, at: int, values: dict[int, float]) -> int:
        while at >= self._program.n_ends:
            step = self._program.steps[at]
            value = values[step.column]
            if math.isnan(value):
                passes = step.share > 0
            elif step.levels >= 0:
                passes = self._program.levels[step.levels + int(value)]
            else:
                passes = step.low <= value <= step.high
            at = step.passed if passes else step.failed
        return at

    def script_data(self) -> dict[str, Any]:
        """All that the form needs. It names no column or value that the model does not test."""
        model, form, program = self._model, self._form, self._program
        data = {
            "steps": program.steps,
            "starts": program.starts,
            "nEnds": program.n_ends,
            "levels": "".join("01"[passes] for passes in program.levels),
            "parts": self._parts,
            "classes": list(map(as_text, model.schema.classes)),
        }
        if isinstance(form, Sum):
            return data | {"sum": _plain(form), "costs": _plain(form.costs(model))}
        return data | {"rates": model.rates.tolist() if model.gives_rates else None}

    def fields(self) -> list[dict[str, Any]]:
        columns = self._model.schema.columns
        return [
            {"at": at, "column": columns[at], "levels": list(map(as_text, columns[at].levels))}
            for at in self._used
        ]


def _plain(form: Sum) -> dict[str, Any]:
    otherwise = None if form.otherwise is None else form.otherwise.tolist()
    vectors = [vector.tolist() for _, vector in form.terms]
    return {"vectors": vectors, "base": form.base.tolist(), "otherwise": otherwise}


def _leaves_as_summed(tree: Tree) -> list[int]:
    """The leaves in the order of their terms: depth first, from the last branch."""
    leaves, waiting = [], [0]
    while waiting:
        node = tree.nodes[at := waiting.pop()]
        if node["column"] == LEAF:
            leaves.append(at)
        else:
            waiting += range(node["first_child"], node["first_child"] + node["n_children"])
    return leaves


def _as_table(row: Any) -> Any:
    """A row may be a dict, a pandas Series, a sequence of values, or a table already."""
    if getattr(row, "ndim", 0) == 1:
        row = row[None] if isinstance(row, np.ndarray) else row.to_dict()
    if isinstance(row, Mapping):
        return {name: [value] if np.ndim(value) == 0 else value for name, value in row.items()}
    flat = isinstance(row, list | tuple) and row and not isinstance(row[0], list | tuple | Mapping)
    return [row] if flat else row
