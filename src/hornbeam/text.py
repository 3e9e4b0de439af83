"""Keeps users' text from acting on a terminal or a spreadsheet."""

import re
from collections.abc import Iterable, Sequence

_NUMBER_OR_SIGNS = re.compile(r"[+-]+|[+-]?(\d++\.?\d*+|\.\d+)([eE][+-]?\d+)?")


def printable(text: str) -> str:
    """Control codes are spelt out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def not_a_formula(cell: str) -> str:
    """A leading apostrophe makes a spreadsheet take the rest as text."""
    runs = cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER_OR_SIGNS.fullmatch(cell)
    return f"'{cell}" if runs else cell


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    """A table for a terminal."""
    grid = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]


def row_count(rows: float) -> str:
    """Rows may have weights, so the count need not be whole."""
    return f"{rows:,.1f}".removesuffix(".0")
