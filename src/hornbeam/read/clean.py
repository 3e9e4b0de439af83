"""A short cut for a large, clean CSV file: its top says which columns are plain numbers, and polars
parses those as it reads. At any surprise the careful reader takes over."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import polars as pl

from hornbeam.errors import DataError
from hornbeam.read import delimited, layout, numbers, words
from hornbeam.read.cells import each_column
from hornbeam.read.options import Reading, Sheet
from hornbeam.read.source import POLARS_ERRORS, decode

TargetOf: TypeAlias = Callable[[list[str]], str]  # picks it from the names

_TOP_BYTES = 1 << 17
_SMALLEST = 1 << 20


def read_clean(path: Path, reading: Reading, target_of: TargetOf | None = None) -> Sheet | None:
    odd = reading.skip_lines or reading.skip_rows or reading.decimal or reading.header is False
    if odd or path.stat().st_size < _SMALLEST:
        return None
    with path.open("rb") as file:
        top = file.read(_TOP_BYTES) + file.readline(_SMALLEST * 8) + file.readline(_SMALLEST * 8)
    try:
        return _read(path, decode(top).rstrip("\n"), reading, target_of)
    except (DataError, *POLARS_ERRORS):
        return None


def _read(path: Path, top: str, reading: Reading, target_of: TargetOf | None) -> Sheet | None:
    separator, quote = dialect = delimited.sniff(top)
    if (sample := _sample(top, dialect, reading)) is None:
        return None
    target = target_of and target_of(sample.columns)
    as_text = {*reading.categorical, *(sample.columns if "all" in reading.categorical else ())}
    types = [
        pl.String if column.name in as_text else _type(column, separator, column.name == target)
        for column in sample
    ]
    cells = pl.read_csv(
        path, has_header=False, skip_rows=1, separator=separator, quote_char=quote, glob=False,
        schema={f"c{at}": kind for at, kind in enumerate(types)},
    )  # fmt: skip
    in_header = top.partition("\n")[0].count(separator)
    if not delimited.is_regular(cells, separator, lambda: _count(path, separator) - in_header):
        return None
    columns = each_column(lambda column: _trimmed(column, quote), cells)
    table = pl.DataFrame(dict(zip(sample.columns, columns, strict=True)))
    return None if _has_other_rows(table) else Sheet(table, separator=separator)


def _sample(top: str, dialect: delimited.Dialect, reading: Reading) -> pl.DataFrame | None:
    """The first rows, if they are a header and a plain table."""
    notices: list[str] = []
    grid = delimited.split(top, dialect)
    sample = layout.find_table(grid, replace(reading, notify=notices.append, skip_rows=()))
    whole = grid.lengths is None and sample.shape == (grid.cells.height - 1, grid.cells.width)
    if notices or not whole or dialect.separator == " ":
        return None
    in_cells = "," in top and (dialect.separator != "," or dialect.quote in top)
    return None if in_cells and any(_has_decimal_comma(c.alias("")) for c in sample) else sample


def _trimmed(column: pl.Series, quote: str) -> pl.Series:
    if column.dtype != pl.String:
        return numbers.without_nan(column)
    distinct = words.shortened(column)
    delimited.refuse_long_cells(distinct.to_frame())
    if distinct.str.contains(f"^ +{quote}").any():
        raise DataError("polars keeps quotes that follow a space as part of the value")
    if not distinct.str.contains(r"^\s|\s$|^$").any():
        return column
    return column.str.strip_chars().replace("", None)


def _has_other_rows(table: pl.DataFrame) -> bool:
    """Repeats of the header, blank rows or totals."""
    repeats = all(column.dtype == pl.String and (column == column.name).any() for column in table)
    blank = layout.blank_rows(delimited.Grid(table)).any()
    return bool(repeats or blank or layout.total_column(table) is not None)


def _has_decimal_comma(column: pl.Series) -> bool:
    """Then a dot in another column may separate thousands."""
    commas = column.str.contains(",", literal=True).any()
    return commas and 1 in numbers.readings(column, ";").evidence


def _type(column: pl.Series, separator: str, is_target: bool) -> type[pl.DataType]:
    """Labels keep their spelling, so a target of few values is text unless they are integers."""
    column = column.alias("")
    whole = column.cast(pl.Int64, strict=False)
    if 0 < column.count() == whole.count() and whole.cast(pl.String).eq_missing(column).all():
        return pl.Int64
    found = numbers.readings(column, separator)
    plain = numbers.plain(column).count() == column.count() > whole.count()
    if not plain or not (found.first is found.second or found.evidence == {0}):
        return pl.String
    if not is_target:
        return pl.Float64
    amounts = numbers.has_fractions(found.first) and column.n_unique() > min(30, len(column) // 2)
    return pl.Float64 if amounts else pl.String


def _count(path: Path, separator: str) -> int:
    with path.open("rb") as file:
        return sum(
            block.count(separator.encode()) for block in iter(lambda: file.read(1 << 22), b"")
        )
