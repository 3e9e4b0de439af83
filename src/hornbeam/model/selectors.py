"""Selectors as sets of values: who passes one, and what two have in common."""

import math

import numpy as np

from hornbeam.arrays import Bools, Floats
from hornbeam.data.schema import Column
from hornbeam.model.conditions import Selector
from hornbeam.model.scoring import single_cuts


def passes(column: Column, selector: Selector, values: Floats) -> Bools:
    """For encoded values, at the width at which `predict` compares them."""
    if selector.levels is not None:
        table = np.zeros(len(column.levels) + 1, bool)
        table[list(selector.levels)], table[-1] = True, selector.gap
        return table.take(np.fmax(values, -1).astype(np.intp))
    above, at_most = (
        selector.above or 0.0,
        math.inf if selector.at_most is None else selector.at_most,
    )
    if values.itemsize == 4 and column.kind == "number":
        above, at_most = single_cuts(
            np.array([above, at_most]), np.arange(2 * (column.width == 64))
        )
    passed = values <= at_most
    if selector.above is not None:
        passed &= values > above
    return np.asarray(passed | np.isnan(values) if selector.gap else passed)


def meet(column: Column, one: Selector | None, other: Selector) -> Selector:
    """What passes both, in one form for each set of values. None passes everything."""
    one = one or other
    at, gap = other.column, one.gap and other.gap
    if column.kind == "nominal":
        return Selector(at, levels=_levels(column, one) & _levels(column, other), gap=gap)
    above, at_most = _common_bounds(one, other)
    if above is not None and above >= at_most:
        return Selector(at, above=math.inf, gap=gap)
    unbounded = at_most == math.inf and above is not None
    return Selector(at, above, None if unbounded else at_most, gap=gap)


def are_disjoint(column: Column, one: Selector, other: Selector) -> bool:
    if one.gap and other.gap:
        return False
    if column.kind == "nominal":
        return _levels(column, one).isdisjoint(_levels(column, other))
    above, at_most = _common_bounds(one, other)
    return above is not None and above >= at_most


def _common_bounds(one: Selector, other: Selector) -> tuple[float | None, float]:
    above, at_most = one.above, math.inf if one.at_most is None else one.at_most
    if other.above is not None and (above is None or other.above > above):
        above = other.above
    return above, at_most if other.at_most is None else min(at_most, other.at_most)


def _levels(column: Column, selector: Selector) -> frozenset[int]:
    if selector.levels is not None:
        return selector.levels
    return frozenset(() if selector.above == math.inf else range(len(column.levels)))
