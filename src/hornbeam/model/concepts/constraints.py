"""The language of hypotheses: a value or an interval for some columns, and `?` for the others.

A gap satisfies only `?`. So does a value never seen, which is encoded as a gap.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hornbeam.arrays import Bools, Ints
from hornbeam.data.columns import as_number, comparable
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Table
from hornbeam.model.conditions import Selector


class Constraint(NamedTuple):
    """An interval of a column's encoded values. That of a nominal column holds one level."""

    column: int
    low: float
    high: float
    low_open: bool = False
    high_open: bool = False

    def accepts(self, values: Any) -> Any:
        if self.low == self.high and not self.is_empty:
            return values == self.low
        above = values > self.low if self.low_open else values >= self.low
        return above & (values < self.high if self.high_open else values <= self.high)

    def meet(self, other: "Constraint") -> "Constraint":
        low, low_open = max((one.low, one.low_open) for one in (self, other))
        high, closed = min((one.high, not one.high_open) for one in (self, other))
        return Constraint(self.column, low, high, low_open, not closed)

    @property
    def is_empty(self) -> bool:
        return self.low >= self.high if self.low_open or self.high_open else self.low > self.high


# Constraints in column order. None is ∅, which accepts nothing.
Conjunct: TypeAlias = tuple[Constraint, ...] | None


def is_within(narrow: Conjunct, wide: Conjunct) -> bool:
    """Whether `wide` is at least as general as `narrow`."""
    if narrow is None or wide is None:
        return narrow is None
    own = {one.column: one for one in narrow}
    return all(one.column in own and one.meet(own[one.column]) == own[one.column] for one in wide)


def accepted_rows(
    schema: Schema, hypothesis: Conjunct, table: Table, among: Bools | bool = True
) -> Ints:
    accepted = np.full(table.n_rows, hypothesis is not None) & among
    for one in hypothesis or ():
        accepted &= one.accepts(comparable(schema.columns[one.column], table.columns[one.column]))
        if not accepted.any():
            break
    return np.flatnonzero(accepted)


def any_known(at: int, column: Column) -> Constraint:
    if column.has_levels:
        return Constraint(at, 0.0, len(column.levels) - 1.0)
    return Constraint(at, -math.inf, math.inf)


def over(at: int, column: Column, value: float) -> Constraint:
    whole = any_known(at, column)
    if column.kind in ("ordinal", "date"):  # one form for each set of values
        return whole._replace(low=value + 1)
    return whole._replace(low=value, low_open=True)


def under(at: int, column: Column, value: float) -> Constraint:
    whole = any_known(at, column)
    if column.kind in ("ordinal", "date"):
        return whole._replace(high=value - 1)
    return whole._replace(high=value, high_open=True)


def as_selector(column: Column, closed: Constraint) -> Selector:
    """A selector's lower bound is open, so it stands at the value just before the interval."""
    if column.kind == "nominal":
        return Selector(closed.column, levels=frozenset({int(closed.low)}))
    whole = any_known(closed.column, column)
    if closed == whole:
        return Selector(closed.column, at_most=math.inf)
    above = None if closed.low == whole.low else _before(column, closed.low)
    at_most = None if closed.high == whole.high else as_number(column, closed.high)
    return Selector(closed.column, above, at_most)


def _before(column: Column, value: float) -> float:
    if column.width == 32:
        with np.errstate(over="ignore"):
            return as_number(column, float(np.nextafter(np.float32(value), np.float32(-np.inf))))
    before = math.nextafter(value, -math.inf)
    return before if column.kind == "number" else float(math.floor(before))
