"""Turns the selectors that were found on codes into a model's."""

import math
from collections.abc import Sequence

import numpy as np

from hornbeam.arrays import Ints
from hornbeam.data.table import Table
from hornbeam.learn.complexes.coding import Coded
from hornbeam.learn.complexes.layout import BITS, COLUMN, GAP, HIGH, LOW, SET
from hornbeam.learn.tree.thresholds import between
from hornbeam.model.conditions import Complex, Selector


def decode(coded: Coded, table: Table, complexes: Sequence[Ints]) -> list[Complex]:
    """Selectors on one column become one. Every training row passes or fails as it did."""
    merged = [merge_columns(complex_) for complex_ in complexes]
    cuts = _cuts(coded, table, [selector for complex_ in merged for selector in complex_])
    return [tuple(_selector(coded, cuts, one) for one in complex_) for complex_ in merged]


def merge_columns(complex_: Ints) -> list[Ints]:
    by_column: dict[int, Ints] = {}
    for selector in complex_:
        both = by_column.setdefault(selector[COLUMN], selector.copy())
        both[LOW], both[HIGH] = max(both[LOW], selector[LOW]), min(both[HIGH], selector[HIGH])
        both[GAP:] &= selector[GAP:]
    return list(by_column.values())


def send_unseen_with_gaps(selector: Ints, codes: Ints) -> None:
    """Make a set pass the levels that are not among some codes just if it passes a gap."""
    seen = np.zeros(64 * (len(selector) - BITS), bool)
    seen[codes] = True
    words = np.packbits(seen, bitorder="little").view("<i8")
    selector[BITS:] = selector[BITS:] & words | ~words * selector[GAP]


def passing_levels(selector: Ints, n_levels: int) -> Ints:
    bits = np.unpackbits(selector[BITS:].astype("<i8").view(np.uint8), bitorder="little")
    return np.flatnonzero(bits[1 : n_levels + 1])


def _cuts(coded: Coded, table: Table, selectors: list[Ints]) -> dict[tuple[int, int], float]:
    """The threshold after each code that a bound ends at, by column and code."""
    places = [
        (column, code)
        for column, low, high, *_ in (selector[:BITS].tolist() for selector in selectors)
        for code in (low - 1, high)
        if low != SET and 0 < code < coded.n_levels[column]
    ]
    if not places:
        return {}
    columns = np.array([column for column, _ in places])
    rows = np.array([coded.holders[column][code - 1 : code + 1] for column, code in places])
    cuts = between(coded.schema, columns, *table.cells(columns, rows.T))
    return dict(zip(places, cuts.tolist(), strict=True))


def _selector(coded: Coded, cuts: dict[tuple[int, int], float], found: Ints) -> Selector:
    column, low, high, gap = found[:BITS].tolist()
    n_levels = int(coded.n_levels[column])
    if low == SET:
        levels = frozenset(passing_levels(found, n_levels).tolist())
        return Selector(column, levels=levels, gap=bool(gap))
    if low > min(high, n_levels):
        return Selector(column, above=math.inf, gap=True)
    above, at_most = cuts.get((column, low - 1)), cuts.get((column, high))
    if above is None and at_most is None:
        return Selector(column, at_most=math.inf)
    return Selector(column, above, at_most, gap=bool(gap))
