"""One column's values, free of the library that held them: numbers, times or levels."""

import datetime as dt
import math
import sys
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
    numeric: bool = False  # numbers too large for floats, kept exact in case they are categories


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
    if set(map(type, distinct)) <= {str}:
        refuse_surrogates(distinct, name)
        return Levels(codes, distinct)
    cells = [_plain(cell, name) for cell in distinct]
    known = [cell for cell in cells if cell is not None]
    if all(type(cell) in (int, float) for cell in known):
        whole = all(type(cell) is int and abs(cell) < 2**63 for cell in known)
        if whole and len(known) == len(cells) and (codes >= 0).all():
            return np.array(cells, np.int64)[codes]
        if any(type(cell) is int and abs(cell) > 2**53 for cell in known):
            return _levels(codes, cells, name)._replace(numeric=True)
        return np.array([*cells, None], np.float64)[codes]
    if all(isinstance(cell, dt.date) for cell in known):
        zoned = set(map(_is_zoned, known))
        if len(zoned) > 1:
            raise DataError(
                f"column {name!r} has a time zone in some rows: give one in all or none"
            )
        return Times(np.array([*map(_naive, cells), None], "datetime64[us]")[codes], any(zoned))
    return _levels(codes, cells, name)


def from_categories(codes: Ints, categories: Sequence[Any], ordered: bool, name: str) -> Levels:
    if set(map(type, categories)) <= {str}:
        refuse_surrogates(categories, name)
        return Levels(codes, categories, declared=True, ordered=ordered)
    plain = Level | dt.date | None
    cells = [_plain(cell, name) if isinstance(cell, plain) else str(cell) for cell in categories]
    return _levels(codes, cells, name)._replace(declared=True, ordered=ordered)


def _levels(codes: Ints, cells: Sequence[Any], name: str) -> Levels:
    """Spell each plain cell as a model file can hold it. Cells spelt alike are one level."""
    found: dict[Level, int] = {}
    recode = [-1 if cell is None else found.setdefault(_level(cell), len(found)) for cell in cells]
    refuse_surrogates([level for level in found if isinstance(level, str)], name)
    return Levels(np.array([*recode, -1], np.int32)[codes], [*found])


def _level(cell: Level | dt.date) -> Level:
    if isinstance(cell, dt.date):
        return _time_levels(np.array([_naive(cell)], "datetime64[us]"), _is_zoned(cell))[0]
    return str(cell) if cell in (math.inf, -math.inf) else cell


def _time_levels(moments: Array, utc: bool) -> list[str]:
    texts: list[str] = np.datetime_as_string(moments, unit="auto").tolist()
    return [text + ("Z" if "T" in text else "T00:00Z") for text in texts] if utc else texts


def as_amounts(values: Values, name: str) -> Values:
    """Large numbers that were kept exact become floats, now that they are no categories."""
    if not isinstance(values, Levels) or not values.numeric:
        return values
    found = tidy(values)
    refuse_merged([level for level in found.levels if not isinstance(level, str)], name)
    return np.array([*map(float, found.levels), np.nan])[found.codes]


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
        return Levels(codes, _time_levels(distinct, values.utc))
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


def refuse_surrogates(texts: Sequence[str], name: str | None = None) -> None:
    """Refuse text that could be neither printed nor saved: a column's cells, or else names."""
    try:
        "".join(texts).encode()
    except UnicodeEncodeError as error:
        raise DataError(
            f"{'a name' if name is None else f'column {name!r}'} holds a lone surrogate, "
            f"{error.object[error.start]!r}: read the text again in its right encoding"
        ) from None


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
        if not isinstance(cell, float) and abs(cell) > sys.float_info.max:  # type: ignore[operator]
            raise DataError(f"column {name!r} has a number too large for a 64-bit float")
        return int(cell) if isinstance(cell, int) else float(cell)
    raise unsupported(name, type(cell).__name__)


def _number_level(number: Any) -> Level:
    if np.isinf(number):
        return str(number)  # JSON has no infinity
    value = float(str(number))  # a float32 means its shortest decimal
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def _is_zoned(moment: dt.date) -> bool:
    return getattr(moment, "tzinfo", None) is not None


def _naive(moment: dt.date | None) -> dt.date | None:
    if isinstance(moment, dt.datetime) and moment.tzinfo:
        return moment.astimezone(dt.UTC).replace(tzinfo=None)
    return moment
