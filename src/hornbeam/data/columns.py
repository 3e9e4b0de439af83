"""Decides how a column is treated when learning, and encodes and decodes it so ever after."""

import datetime as dt
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from hornbeam.arrays import Array, Floats
from hornbeam.data.schema import Column, Level
from hornbeam.data.values import Levels, Times, Values, as_amounts, as_levels, refuse_merged, tidy
from hornbeam.errors import DataError

MOST_LEVELS = 1_000_000
# The first and last encoded values of the years 1 to 9999.
_CALENDAR: dict[str, tuple[int, int]] = {
    "date": (-719_162, 2_932_896),
    "datetime": (-62_135_596_800_000_000, 253_402_300_799_999_999),
}
_ZONED = re.compile(r":\d\d[.\d]* ?(Z|[+-]\d\d(:?\d\d)?)$")


def learn_column(name: str, values: Values, categorical: bool) -> tuple[Column, Floats]:
    values = values if categorical else as_amounts(values, name)
    if categorical or isinstance(values, Levels):
        found = tidy(as_levels(values))
        if len(found.levels) > MOST_LEVELS:
            raise DataError(
                f"column {name!r} has {len(found.levels):,} different values; the limit for "
                f"categories is {MOST_LEVELS:,}. Leave it out"
            )
        if not categorical and not found.declared:
            _refuse_mixed(name, found.levels)
        ordinal = found.ordered and not categorical
        column = Column(name, "ordinal" if ordinal else "nominal", tuple(found.levels))
        return column, _look_up(np.arange(len(found.levels)), found)
    if isinstance(values, Times):
        column = _time_column(name, values)
        return column, _encode_times(column, values.moments)
    if values.dtype.kind != "f" and max(-int(values.min()), int(values.max())) > 2**53:
        refuse_merged(values, name)
    single = values.dtype.kind == "f" and values.itemsize <= 4
    return Column(name, "number", width=32 if single else 64), _as_floats(values)


def encode_column(column: Column, values: Values) -> tuple[Floats, int]:
    """The encoded values, and how many were never seen in training. Those become gaps."""
    if column.has_levels:
        return _encode_levels(column, as_levels(values))
    if isinstance(values, Levels):
        return _parse_levels(column, values), 0
    if isinstance(values, Times):
        if column.kind == "number":
            raise DataError(f"column {column.name!r} held numbers in training, but now has dates")
        if values.utc != column.utc and not np.isnat(values.moments).all():
            raise _zone_mismatch(column)
        return _encode_times(column, values.moments), 0
    if column.kind != "number" and not np.isnan(values).all():
        raise DataError(f"column {column.name!r} held dates in training, but now has numbers")
    return _at_width(column, _as_floats(values)), 0


def decoded(column: Column, value: float) -> Any:
    """The plain value that an encoded one stands for; None for a gap."""
    if math.isnan(value):
        return None
    if column.has_levels:
        return column.levels[int(value)]
    if column.kind == "number":
        return as_number(column, value)
    unit: Any = "D" if column.kind == "date" else "us"
    if not on_calendar(column, value):
        return np.datetime64(int(value), unit)
    # As a float, the last microsecond of 9999 rounds up into the next year.
    moment: Any = np.datetime64(min(int(value), _CALENDAR[column.kind][1]), unit).item()
    return moment.replace(tzinfo=dt.UTC) if column.utc else moment


def on_calendar(column: Column, values: Any) -> Any:
    """False for times that Python cannot hold. Tables often use its last day for "never"."""
    first, last = _CALENDAR.get(column.kind, (-math.inf, math.inf))
    return (float(first) <= values) & (values <= float(last))


def as_number(column: Column, value: float) -> float:
    """An encoded value as it is printed and saved."""
    return float(str(np.float32(value))) if column.width == 32 else value


def comparable(column: Column, values: Floats) -> Floats:
    """Beside bounds that were learnt from float64, a float32 means its shortest decimal."""
    return as_decimals(values) if column.kind == "number" and column.width == 64 else values


def as_decimals(values: Floats) -> Floats:
    """As float64. A float32 means its shortest decimal."""
    if values.itemsize == 8:
        return values
    distinct, places = np.unique(values, return_inverse=True)
    return np.asarray(distinct.astype(str).astype(np.float64)[places])


def _as_floats(numbers: Array) -> Floats:
    single = numbers.dtype.kind == "f" and numbers.itemsize <= 4
    width: Any = np.float32 if single else np.float64
    return np.asarray(numbers, width)


def _at_width(column: Column, numbers: Floats) -> Floats:
    if column.width == 64:
        return numbers
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32, copy=False)


def _look_up(encoded: Sequence[float] | Array, values: Levels) -> Floats:
    """Give each row the number of its level. A code of -1 finds the NaN at the end."""
    table = np.full(len(encoded) + 1, np.nan, np.float32 if len(encoded) < 2**24 else np.float64)
    table[:-1] = encoded
    return np.asarray(table.take(values.codes))


def _refuse_mixed(name: str, levels: Sequence[Level]) -> None:
    if levels and isinstance(levels[-1], str) and type(levels[0]) in (int, float):
        raise DataError(
            f"column {name!r} mixes numbers, such as {levels[0]!r}, with text, such as "
            f"{levels[-1]!r}: make the text a gap, or declare the column categorical"
        )


def _time_column(name: str, times: Times) -> Column:
    known = times.moments[~np.isnat(times.moments)]
    if not times.utc and (known.astype("datetime64[D]") == known).all():
        return Column(name, "date")
    column = Column(name, "datetime", utc=times.utc)
    encoded = _encode_times(column, known)
    exact = encoded.astype(np.int64).view("datetime64[us]") == known
    if not exact.all() and len(np.unique(encoded)) < len(np.unique(known)):
        raise DataError(
            f"column {name!r} has times that are too close to tell apart: round them to "
            "microseconds, or to milliseconds if they lie centuries from 1970"
        )
    return column


def _encode_times(column: Column, moments: Array) -> Floats:
    ticks = moments.astype("datetime64[D]" if column.kind == "date" else "datetime64[us]")
    return np.where(np.isnat(ticks), np.nan, ticks.view(np.int64))


def _zone_mismatch(column: Column) -> DataError:
    was, now = ("a", "none: add the zone") if column.utc else ("no", "one: give local times")
    return DataError(f"column {column.name!r} had {was} time zone in training, but now has {now}")


def _parse_time(column: Column, text: str) -> np.datetime64:
    if _ZONED.search(text):
        if not column.utc:
            raise _zone_mismatch(column)
        return np.datetime64(
            dt.datetime.fromisoformat(text).astimezone(dt.UTC).replace(tzinfo=None)
        )
    moment = np.datetime64(text, "us")
    if column.utc and not np.isnat(moment):
        raise _zone_mismatch(column)
    return moment


def _parse_levels(column: Column, values: Levels) -> Floats:
    """Read numbers or dates that arrive as text or as categories."""
    parse: Callable[[Level], object] = float
    if column.kind != "number":
        parse = lambda level: _parse_time(column, str(level))  # noqa: E731
    parsed = []
    values = tidy(values._replace(declared=False))
    for level in values.levels:
        try:
            parsed.append(parse(level))
        except DataError:
            raise
        except (ValueError, OverflowError):
            raise DataError(
                f"column {column.name!r} held {column.kind}s in training, but now has {level!r}"
            ) from None
    if column.kind == "number":
        return _at_width(column, np.array([*parsed, np.nan]).take(values.codes))
    return _encode_times(column, np.array([*parsed, None], "datetime64[us]")).take(values.codes)


def _encode_levels(column: Column, values: Levels) -> tuple[Floats, int]:
    if len(values.levels) == len(column.levels) and tuple(values.levels) == column.levels:
        return _look_up(np.arange(len(column.levels)), values), 0
    positions = match_levels(column.levels, values.levels)
    encoded = _look_up(positions, values)
    if not np.isnan(positions).any():
        return encoded, 0
    return encoded, int(np.isnan(encoded).sum() - (values.codes < 0).sum())


def match_levels(known: Sequence[Level], given: Sequence[Level]) -> list[float]:
    """Each given level's position among the known ones, or NaN.

    A file or another library may hand back 7 as "7", 7.0 or "7.0", True as "true", and a time in
    several ways. A level that could be either of two known ones is neither.
    """
    position: dict[Level, float] = {level: at for at, level in enumerate(known)}
    if all(level in position for level in given):
        return [position[level] for level in given]
    spelt = _by_key([_spelling(level) for level in known])
    meant = _by_key([_meaning(level) for level in known])

    def find(level: Level) -> float:
        if not isinstance(level, str):
            return spelt.get(_spelling(level), meant.get(level, np.nan))
        # Text that is known as text must be spelt alike: "01" and "1" may be two codes.
        at = meant.get(_meaning(level), np.nan)
        typed = at == at and not isinstance(known[int(at)], str)
        return spelt.get(_spelling(level), at if typed else np.nan)

    return [position[level] if level in position else find(level) for level in given]


def _by_key(keys: Sequence[object]) -> dict[object, float]:
    found: dict[object, float] = {}
    for at, key in enumerate(keys):
        found[key] = np.nan if key in found else at
    return found


def _spelling(level: Level) -> object:
    """The text, less what differs only from one writer of files to another."""
    text = str(level)
    if text.endswith(".0") and text[:-2].lstrip("-").isdigit():
        return text[:-2]
    if text[4:5] == text[7:8] == "-":
        with suppress(ValueError):
            return dt.datetime.fromisoformat(text)
    return text.lower() if text.lower() in ("true", "false") else text


def _meaning(level: Level) -> Level:
    if not isinstance(level, str):
        return level
    for parse in (int, float):
        with suppress(ValueError):
            return parse(level)
    return {"true": True, "false": False}.get(level.lower(), level)
