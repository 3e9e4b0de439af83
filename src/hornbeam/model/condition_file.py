"""Columns, bounds and selectors as they are saved: by name and by value, not by position."""

import math
import warnings

import msgspec
import numpy as np

from hornbeam.data.schema import Column, Level, Schema
from hornbeam.errors import ModelError
from hornbeam.model.conditions import Complex, Selector, time_text


class SavedSelector(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    column: str
    above: Level | None = None
    at_most: Level | None = None
    values: list[Level] | None = None
    gap: bool = False  # with no bound or values, this alone is the test


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ModelError(otherwise)


def write_bound(column: Column, bound: float | None) -> Level | None:
    if bound is None or bound == math.inf:
        return None
    if column.kind == "ordinal":
        return column.levels[int(bound)]
    if bound == -math.inf:
        return "-inf"  # JSON has no infinity
    return bound if column.kind == "number" else time_text(column, bound)


def write_complex(schema: Schema, complex_: Complex) -> list[SavedSelector]:
    saved = []
    for selector in complex_:
        column, levels = schema.columns[selector.column], selector.levels
        bounds = (write_bound(column, bound) for bound in (selector.above, selector.at_most))
        values = None if levels is None else [column.levels[level] for level in sorted(levels)]
        saved.append(SavedSelector(column.name, next(bounds), next(bounds), values, selector.gap))
    return saved


class ConditionReader:
    def __init__(self, schema: Schema) -> None:
        self._columns = {column.name: (at, column) for at, column in enumerate(schema.columns)}
        self._levels = {
            column.name: {level: at for at, level in enumerate(column.levels)}
            for column in schema.columns
        }

    def complex(self, saved: list[SavedSelector]) -> Complex:
        require(saved, "it has no selector")
        return tuple(map(self._selector, saved))

    def column(self, name: str) -> tuple[int, Column]:
        require(name in self._columns, f"it tests an unknown column, {name!r}")
        return self._columns[name]

    def level(self, column: Column, value: Level) -> int:
        levels = self._levels[column.name]
        require(value in levels, f"{value!r} is not a level of {column.name!r}")
        return levels[value]

    def bound(self, column: Column, cut: Level) -> float:
        if column.kind == "ordinal":
            return float(self.level(column, cut))
        if column.kind == "number":
            number = cut == "-inf" or type(cut) is float or (type(cut) is int and abs(cut) <= 2**53)
            require(number, f"its cut, {cut!r}, is not a number")
            return float(cut)
        try:
            with warnings.catch_warnings(action="error"):  # NumPy only warns of a time zone
                moment = np.datetime64(str(cut), "D" if column.kind == "date" else "us")
        except (ValueError, OverflowError, Warning):
            moment = np.datetime64("NaT", "D")
        ticks = float(moment.astype(np.int64))
        require(abs(ticks) < 2**62, f"its cut, {cut!r}, is not a {column.kind}")
        return ticks

    def _selector(self, saved: SavedSelector) -> Selector:
        index, column = self.column(saved.column)
        bounds = (saved.above, saved.at_most)
        if column.kind == "nominal":
            listed = saved.values is not None and (saved.values or saved.gap)
            require(listed and bounds == (None, None), "a nominal column takes a list of values")
            levels = frozenset(self.level(column, value) for value in saved.values or ())
            return Selector(index, levels=levels, gap=saved.gap)
        require(saved.values is None, "an ordered column takes bounds")
        if bounds == (None, None):
            return (
                Selector(index, math.inf, gap=True)
                if saved.gap
                else Selector(index, None, math.inf)
            )
        above, at_most = (None if cut is None else self.bound(column, cut) for cut in bounds)
        return Selector(index, above, at_most, gap=saved.gap)
