"""Cells that can be read in two ways, such as 1,234 and 01/02/2024."""

from typing import NamedTuple

import polars as pl


class Readings(NamedTuple):
    """A column under each of two conventions, with nulls where a cell does not fit that one."""

    first: pl.Series
    second: pl.Series

    @property
    def evidence(self) -> set[int]:
        """The conventions, 0 or 1, that some cell must have been written in."""
        if self.first is self.second:
            return set()
        own = (self.first.is_not_null(), self.second.is_not_null())
        return {side for side in (0, 1) if (own[side] & ~own[1 - side]).any()}

    @property
    def doubtful(self) -> pl.Series:
        return (self.first != self.second).fill_null(False)

    @property
    def either(self) -> pl.Series:
        return self.first if self.first is self.second else self.first.fill_null(self.second)
