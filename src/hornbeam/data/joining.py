"""Widens encoded columns: by declared values, or by the rows of a later batch."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from hornbeam.arrays import Floats
from hornbeam.data.columns import as_decimals, match_levels
from hornbeam.data.schema import Column, Level
from hornbeam.errors import DataError

_MICROSECONDS_A_DAY = 86_400e6


def united(known: Sequence[Level], given: Sequence[Level]) -> tuple[Level, ...]:
    """The known levels, sorted in with any that are new."""
    places = match_levels(known, given)
    new = dict.fromkeys(level for level, at in zip(given, places, strict=True) if at != at)
    if not new:
        return tuple(known)
    return tuple(sorted([*known, *new], key=lambda level: (isinstance(level, str), level)))


def with_levels(column: Column, values: Floats, more: Sequence[Level]) -> tuple[Column, Floats]:
    wider = _with_more_levels(column, more)
    return wider, recoded(column, values, wider)


def joined(old: Column, before: Floats, new: Column, after: Floats) -> tuple[Column, Floats]:
    """One column that holds both batches."""
    column = common_column(old, new, (bool(np.isnan(before).all()), bool(np.isnan(after).all())))
    return column, np.concatenate([recoded(old, before, column), recoded(new, after, column)])


def common_column(old: Column, new: Column, blank: tuple[bool, bool]) -> Column:
    """A batch that is blank, with only gaps, says nothing of the column's kind."""
    if old.has_levels and new.has_levels:
        return _with_more_levels(old, new.levels)
    if blank[1]:
        return old
    if blank[0] and not old.levels:
        return replace(new, name=old.name)
    if old.kind == new.kind == "number":
        return replace(old, width=max(old.width, new.width))
    if {old.kind, new.kind} == {"date", "datetime"} and old.utc == new.utc:
        return replace(old, kind="datetime")
    if (old.kind, old.utc) != (new.kind, new.utc):
        was, now = (f"{'zoned ' * one.utc}{one.kind}" for one in (old, new))
        raise DataError(f"column {old.name!r} held {was} values before, but now has {now} values")
    return old


def recoded(column: Column, values: Floats, wider: Column) -> Floats:
    """A batch's values, as a column that holds other batches too would have them."""
    if (column.kind, column.levels, column.width) == (wider.kind, wider.levels, wider.width):
        return values
    if np.isnan(values).all():
        return values.astype(np.float32 if wider.has_levels or wider.width == 32 else np.float64)
    if column.has_levels:
        places = np.array([*match_levels(wider.levels, column.levels), np.nan], values.dtype)
        return np.asarray(places[np.nan_to_num(values, nan=-1).astype(np.intp)])
    return values * _MICROSECONDS_A_DAY if column.kind == "date" else as_decimals(values)


def _with_more_levels(column: Column, more: Sequence[Level]) -> Column:
    wider = replace(column, levels=united(column.levels, more))
    if column.kind == "ordinal" and wider != column:
        raise DataError(f"column {column.name!r} is ordered, so it cannot take on new categories")
    return wider
