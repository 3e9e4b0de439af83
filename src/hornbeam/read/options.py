"""The options that override what a reader would guess, and the table that a format yields."""

import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import polars as pl

from hornbeam.errors import DataError, HornbeamWarning, OptionError

Kind: TypeAlias = Literal["number", "text", "boolean", "date", "datetime"]


def warn(message: str) -> None:
    warnings.warn(message, HornbeamWarning, stacklevel=2)


@dataclass(frozen=True, kw_only=True)
class Reading:
    header: bool | None = None
    sheet: str | int | None = None
    skip_lines: int | None = None
    skip_rows: Collection[int] | None = None
    pad_rows: bool = False
    categorical: Collection[str] = ()
    numeric: Collection[str] = ()
    missing: Collection[str] = ()
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    merge_spellings: bool = True
    notify: Callable[[str], None] = warn

    def __post_init__(self) -> None:
        for name in ("categorical", "numeric", "missing"):
            if isinstance(given := getattr(self, name), str):
                object.__setattr__(self, name, (given,))
        if isinstance(self.skip_rows, int):
            object.__setattr__(self, "skip_rows", (self.skip_rows,))
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.dates not in (None, "day-first", "month-first"):
            raise OptionError(f"dates must be day-first or month-first, not {self.dates!r}")
        if not isinstance(self.skip_lines or 0, int) or (self.skip_lines or 0) < 0:
            raise OptionError(f"skip_lines must be a count of lines, not {self.skip_lines!r}")
        if both := set(self.numeric).intersection(self.categorical):
            raise OptionError(f"column {min(both)!r} cannot be both numeric and categorical")


@dataclass(frozen=True)
class Sheet:
    """Named columns, as trimmed text unless they are `typed`, and what the file says of them."""

    cells: pl.DataFrame
    typed: bool = False
    separator: str = ""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    levels: Mapping[str, list[str]] = field(default_factory=dict)
    target: str | None = None
    weight: str | None = None
    aside: Collection[str] = ()  # columns that are not for learning


class CellError(DataError):
    """Its row counts from the start of the cells in hand, which may be one part of a file."""

    def __init__(self, row: int, rest: str) -> None:
        super().__init__(row, rest)
        self.row, self.rest = row, rest

    def __str__(self) -> str:
        return f"row {self.row}{self.rest}"


def cell_error(column: pl.Series, where: pl.Series, complaint: str) -> CellError:
    row = where.arg_true()[0]
    cell = str(column[row])[:60]
    return CellError(row + 1, f", column {column.name.removeprefix(' ')!r}: {cell!r} {complaint}")
