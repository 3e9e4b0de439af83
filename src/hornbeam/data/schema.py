"""What a model knows about the table that it was learnt from."""

from functools import cached_property
from typing import Literal, TypeAlias

import msgspec
import numpy as np

from hornbeam.arrays import Bools

Level: TypeAlias = str | bool | int | float
Kind: TypeAlias = Literal["number", "date", "datetime", "nominal", "ordinal"]


class Column(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One column. Its encoded values are floats, and NaN is a gap.

    A date is held as days since 1970, a datetime as microseconds, and a level as its position in
    `levels`.
    """

    name: str
    kind: Kind
    levels: tuple[Level, ...] = ()
    width: Literal[32, 64] = 64  # the float width at which numbers are compared
    utc: bool = False  # the datetimes came with a time zone

    @property
    def has_levels(self) -> bool:
        return self.kind in ("nominal", "ordinal")


class Spelling(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How the training file wrote the cells that can be read in two ways, if it had any."""

    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    missing: tuple[str, ...] = ()
    units: tuple[tuple[str, str], ...] = ()  # each column that was forced to numbers, with its unit


class Schema(msgspec.Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """The columns and the target. A numeric target has no classes."""

    columns: tuple[Column, ...]
    named: bool  # if not, columns are matched by position
    target: str
    classes: tuple[Level, ...]
    spelling: Spelling = Spelling()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def singles(self) -> Bools:
        """Which columns are float32."""
        return np.array([column.width == 32 for column in self.columns])

    @cached_property
    def number_width(self) -> int | None:
        """The width of all columns, if they are all numbers of one width."""
        widths = {column.width if column.kind == "number" else None for column in self.columns}
        return widths.pop() if len(widths) == 1 else None
