"""Widens encoded columns: by declared values, or by the rows of a later batch."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from hornbeam.arrays import Floats
from hornbeam.data.columns import match_levels
from hornbeam.data.schema import Column, Level
from hornbeam.errors import DataError

_MICROSECONDS_A_DAY = 86_400e6


def as_decimals(values: Floats) -> Floats:
    """As float64. A float32 means its shortest decimal."""
    if values.itemsize == 8:
        return values
    distinct, places = np.unique(values, return_inverse=True)
    return np.asarray(distinct.astype(str).astype(np.float64)[places])


def united(known: Sequence[Level], given: Sequence[Level]) -> tuple[Level, ...]:
    """The known levels, sorted in with any that are new."""
    places = match_levels(known, given)
    new = dict.fromkeys(level for level, at in zip(given, places, strict=True) if at != at)
    if not new:
        return tuple(known)
    return tuple(sorted([*known, *new], key=lambda level: (isinstance(level, str), level)))


def with_levels(column: Column, values: Floats, more: Sequence[Level]) -> tuple[Column, Floats]:
    wider = replace(column, levels=united(column.levels, more))
    if column.kind == "ordinal" and wider != column:
        raise DataError(f"column {column.name!r} is ordered, so it cannot take on new categories")
    return wider, _recoded(column, values, wider)


def joined(old: Column, before: Floats, new: Column, after: Floats) -> tuple[Column, Floats]:
    """One column that holds both batches. A batch of gaps says nothing of the column's kind."""
    if old.has_levels and new.has_levels:
        old, before = with_levels(old, before, new.levels)
        after = _recoded(new, after, old)
    elif np.isnan(after).all():
        after = after.astype(before.dtype)
    elif np.isnan(before).all() and not old.levels:
        old, before = replace(new, name=old.name), before.astype(after.dtype)
    elif old.kind == new.kind == "number" and old.width != new.width:
        old, before, after = replace(old, width=64), as_decimals(before), as_decimals(after)
    elif {old.kind, new.kind} == {"date", "datetime"} and old.utc == new.utc:
        before = before * (_MICROSECONDS_A_DAY if old.kind == "date" else 1)
        after = after * (_MICROSECONDS_A_DAY if new.kind == "date" else 1)
        old = replace(old, kind="datetime")
    elif (old.kind, old.utc) != (new.kind, new.utc):
        was, now = (f"{'zoned ' * one.utc}{one.kind}" for one in (old, new))
        raise DataError(f"column {old.name!r} held {was} values before, but now has {now} values")
    return old, np.concatenate([before, after])


def _recoded(column: Column, values: Floats, wider: Column) -> Floats:
    if column.levels == wider.levels:
        return values
    places = np.array([*match_levels(wider.levels, column.levels), np.nan], values.dtype)
    return np.asarray(places[np.nan_to_num(values, nan=-1).astype(np.intp)])
