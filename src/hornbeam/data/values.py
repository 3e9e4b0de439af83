"""One column's values, free of the library that held them: numbers, times or levels."""

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hornbeam.arrays import Array, Ints
from hornbeam.data.schema import Level
from hornbeam.errors import CellTypeError, DataError


class Times(NamedTuple):
    moments: Array  # datetime64
    utc: bool = False


class Levels(NamedTuple):
    codes: Ints  # positions in `levels`, or -1 for a gap
    levels: Sequence[Level]
    declared: bool = False  # the user gave the levels, in this order
    ordered: bool = False


Values: TypeAlias = Array | Times | Levels


def from_array(array: Array, name: str) -> Values:
    match array.dtype.kind:
        case "f" | "i" | "u":
            return array
        case "b":
            return Levels(array.astype(np.int8), (False, True))
        case "M":
            return Times(array)
        case "O" | "U" | "S" | "T":
            return from_objects(array.tolist(), name)
        case "c":
            raise DataError(f"Complex data not supported: {name!r} holds complex numbers")
    raise unsupported(name, array.dtype)


def from_objects(cells: Sequence[Any], name: str) -> Values:
    try:
        codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:
        odd = next((cell for cell in cells if cell.__hash__ is None), cells)
        raise unsupported(name, type(odd).__name__) from None
    return from_distinct(np.fromiter(map(codes.get, cells), np.int32, len(cells)), [*codes], name)


def from_distinct(codes: Ints, distinct: Sequence[Any], name: str) -> Values:
    """Make sense of Python objects, given each one once. A code of -1 is a gap."""
    if all(type(cell) is str for cell in distinct):
        return Levels(codes, distinct)
    cells = [_plain(cell, name) for cell in distinct]
    known = [cell for cell in cells if cell is not None]
    if all(type(cell) in (int, float) for cell in known):
        whole = all(type(cell) is int and abs(cell) < 2**63 for cell in known)
        if whole and len(known) == len(cells) and (codes >= 0).all():
            return np.array(cells, np.int64)[codes]
        refuse_merged([cell for cell in known if abs(cell) > 2**53], name)
        return np.array([*cells, None], np.float64)[codes]
    if all(isinstance(cell, dt.date) for cell in known):
        utc = any(getattr(cell, "tzinfo", None) for cell in known)
        return Times(np.array([*map(_naive, cells), None], "datetime64[us]")[codes], utc)
    levels = [str(cell) if isinstance(cell, dt.date) else cell for cell in known]
    is_known = np.array([cell is not None for cell in cells] + [False])
    return Levels(np.where(is_known, np.cumsum(is_known) - 1, -1)[codes], levels)


def from_categories(codes: Ints, categories: Sequence[Any], ordered: bool) -> Levels:
    levels = [cell if isinstance(cell, Level) else str(cell) for cell in categories]
    return Levels(codes, levels, declared=True, ordered=ordered)


def as_levels(values: Values) -> Levels:
    """Take each distinct number or time as a level."""
    if isinstance(values, Levels):
        return values
    array = values.moments if isinstance(values, Times) else values
    known = array == array
    distinct, inverse = np.unique(array[known], return_inverse=True)
    codes = np.full(len(array), -1, np.int32)
    codes[known] = inverse
    if isinstance(values, Times):
        return Levels(codes, np.datetime_as_string(distinct, unit="auto").tolist())
    if distinct.dtype.kind != "f":
        return Levels(codes, distinct.tolist())
    return Levels(codes, [_number_level(number) for number in distinct])


def tidy(values: Levels) -> Levels:
    """Sort the levels that occur, so that neither row order nor the library shows in a model."""
    if values.declared:
        return values
    occurs = np.zeros(len(values.levels) + 1, bool)
    occurs[values.codes] = True
    levels = values.levels
    order = np.flatnonzero(occurs[:-1]).tolist()
    order.sort(key=lambda code: (isinstance(levels[code], str), levels[code]))
    recode = np.full(len(occurs), -1, np.int32)
    recode[order] = np.arange(len(order))
    return Levels(recode.take(values.codes), [levels[code] for code in order])


def take(values: Values, rows: Ints) -> Values:
    if isinstance(values, Levels):
        return values._replace(codes=values.codes[rows])
    if isinstance(values, Times):
        return values._replace(moments=values.moments[rows])
    return values[rows]


def refuse_merged(numbers: Sequence[Any] | Array, name: str) -> None:
    """Refuse whole numbers that differ by less than a float64 can show."""
    distinct = np.unique(np.array(numbers, object) if isinstance(numbers, list) else numbers)
    if len(np.unique(distinct.astype(np.float64))) < len(distinct):
        raise DataError(
            f"column {name!r} has values that are too large and too close to tell apart as 64-bit "
            "floats: subtract a constant from it, declare it categorical, or leave it out"
        )


def unsupported(name: str, found: object) -> CellTypeError:
    return CellTypeError(
        f"column {name!r} holds {found}: each cell of the argument must be a string, a number, "
        "a boolean or a date"
    )


def _plain(cell: Any, name: str) -> Any:
    """The built-in value that a cell stands for, or None for a gap."""
    if cell is None or type(cell).__name__ == "NAType" or cell != cell:
        return None
    if isinstance(cell, np.datetime64):
        return cell.astype("datetime64[us]").item()
    if isinstance(cell, np.floating | Decimal):
        return float(str(cell))
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, bool | dt.date):
        return cell
    if isinstance(cell, Real):
        return int(cell) if isinstance(cell, int) else float(cell)
    raise unsupported(name, type(cell).__name__)


def _number_level(number: Any) -> Level:
    if np.isinf(number):
        return str(number)  # JSON has no infinity
    value = float(str(number))  # a float32 means its shortest decimal
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def _naive(moment: dt.date | None) -> dt.date | None:
    if isinstance(moment, dt.datetime) and moment.tzinfo:
        return moment.astimezone(dt.UTC).replace(tzinfo=None)
    return moment
