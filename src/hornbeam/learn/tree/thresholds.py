"""Where a cut lies between two neighbouring values. It is stored just as it is printed."""

from collections.abc import Callable

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints
from hornbeam.data.columns import as_decimals
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table, group_positions

# Powers of ten are exact in a float64 up to here, so one multiplication or division by one of
# them rounds just as reading the decimal would.
_EXACT_POWERS = np.array([float(10**exponent) for exponent in range(23)])
_MICROSECONDS = (1.0, 1e3, 1e6, 60e6, 3600e6, 86400e6)
_LARGEST = np.finfo(np.float64).max


def between(schema: Schema, columns: Ints, low: Floats, high: Floats) -> Floats:
    """The plainest value in the middle half between each low and high value."""
    if schema.number_width:
        return shortest_decimals(low, high, np.full(len(low), schema.number_width == 32))
    kinds = np.array([column.kind for column in schema.columns])
    with np.errstate(invalid="ignore"):
        cuts = np.floor(low / 2 + high / 2)  # right for days and for levels
    at = np.flatnonzero((kinds == "number")[columns])
    cuts[at] = shortest_decimals(low[at], high[at], schema.singles[columns[at]])
    at = np.flatnonzero((kinds == "datetime")[columns])
    cuts[at] = _round_times(low[at], high[at])
    return cuts


def from_the_data(
    schema: Schema,
    largest: Callable[[Ints, Floats], Floats],
    columns: Ints,
    low: Floats,
    high: Floats,
) -> Floats:
    """C4.5's cut: the largest value in the whole table that is not above the midpoint."""
    with np.errstate(invalid="ignore", over="ignore"):
        reach = low / 2 + high / 2
        # A value that is the midpoint in decimal may be a hair above it in binary.
        reach += _rounding(low, high, schema.singles[columns])
        reach = np.minimum(np.fmax(reach, low), np.nextafter(high, -np.inf))
    cuts = largest(columns, reach)
    endless = np.flatnonzero(np.isinf(cuts))
    cuts[endless] = between(schema, columns[endless], low[endless], high[endless])
    return cuts


def largest_up_to(table: Table, columns: Ints, limits: Floats) -> Floats:
    found = np.empty(len(limits))
    for column, at in group_positions(columns):
        values = np.append(-np.inf, np.sort(table.columns[column]))
        found[at] = values[values.searchsorted(limits[at], "right") - 1]
    return found + 0.0


def as_printed(schema: Schema, columns: Ints, values: Floats) -> Floats:
    """Values of float32 columns, as the shortest decimals that they mean."""
    single, decimals = schema.singles[columns] & (columns >= 0), values.copy()
    decimals[single] = _meaning(values[single])
    return decimals


def shortest_decimals(low: Floats, high: Floats, single: Bools) -> Floats:
    """Some multiple of the largest power of ten that fits in the middle half lies in it. At most
    one multiple of the next power does, and if so it is the shortest."""
    with np.errstate(all="ignore"):
        bottom, top = _finite(low, high, single)
        middle, reach = bottom / 2 + top / 2, top / 4 - bottom / 4
        slack = np.minimum(_rounding(bottom, top, single), reach / 8)
        exponent = np.floor(np.log10(2 * reach)).clip(-323, 307).astype(np.int64)
        coarse, fine = _nearest_multiples(middle - slack, np.array([exponent + 1, exponent]))
        cuts = np.where(np.abs(coarse - middle) <= reach + slack, coarse, fine) + 0.0
        # Only a long decimal can differ from the shortest one that rounds to its float32.
        crowded = np.flatnonzero(single & ((reach < 1e-4 * np.abs(middle)) | (exponent < -36)))
        tested = np.where(single, cuts.astype(np.float32), cuts)
        stray = np.flatnonzero(~((low <= tested) & (tested < high)))
    if len(crowded) or len(stray):  # neighbouring floats have nothing between them
        cuts[stray] = tested[stray] = bottom[stray]
        redo = np.union1d(crowded, stray[single[stray]])
        cuts[redo] = _meaning(tested[redo])
    return np.asarray(cuts)


def _finite(low: Floats, high: Floats, single: Bools) -> tuple[Floats, Floats]:
    """An infinite neighbour is replaced by a value a little beyond the other."""
    if np.isfinite(high - low).all():
        return low, high
    limit = np.where(single, np.finfo(np.float32).max, _LARGEST)
    top = np.where(high < np.inf, high, np.where(low > -np.inf, low + np.abs(low) + 2, 1))
    bottom = np.where(low > -np.inf, low, top - np.abs(top) - 2)
    return np.maximum(bottom, -limit), np.minimum(top, limit)


def _nearest_multiples(values: Floats, exponents: Ints) -> Floats:
    powers, fractional = _EXACT_POWERS.take(np.abs(exponents), mode="clip"), exponents < 0
    digits = np.rint(values * 10.0**-exponents)
    multiples = np.where(fractional, digits / powers, digits * powers)
    for at in zip(*np.nonzero(np.abs(exponents) >= len(_EXACT_POWERS)), strict=True):
        if np.isfinite(digits[at]):
            multiples[at] = float(f"{digits[at]:.0f}e{exponents[at]}")
    return np.asarray(multiples)


def _round_times(low: Floats, high: Floats) -> Floats:
    middle, reach, cuts = low / 2 + high / 2, (high - low) / 4, low
    for unit in _MICROSECONDS:
        nearest = np.rint(middle / unit) * unit
        cuts = np.where((np.abs(nearest - middle) <= reach) & (nearest < high), nearest, cuts)
    return cuts


def _rounding(low: Floats, high: Floats, single: Bools) -> Floats:
    """How far the midpoint may be from that of the decimals that the values mean."""
    return np.asarray(np.maximum(np.abs(low), np.abs(high)) * np.where(single, 2.0**-23, 2.0**-51))


def _meaning(singles: Floats) -> Floats:
    return as_decimals(singles.astype(np.float32))
