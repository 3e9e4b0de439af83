"""A short cut for a large, clean CSV file: its top says which columns are plain numbers, and polars
parses those as it reads. At any surprise the careful reader takes over."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from hornbeam.errors import DataError
from hornbeam.read import delimited, layout, numbers
from hornbeam.read.options import Reading, Sheet
from hornbeam.read.source import POLARS_ERRORS, decode

_TOP_BYTES = 1 << 17
_SMALLEST = 1 << 20


def read_clean(path: Path, reading: Reading) -> Sheet | None:
    odd = reading.skip_lines or reading.skip_rows or reading.decimal or reading.header is False
    if odd or path.stat().st_size < _SMALLEST:
        return None
    with path.open("rb") as file:
        top = file.read(_TOP_BYTES) + file.readline(_SMALLEST * 8) + file.readline(_SMALLEST * 8)
    try:
        return _read(path, decode(top).rstrip("\n"), reading)
    except (DataError, *POLARS_ERRORS):
        return None


def _read(path: Path, top: str, reading: Reading) -> Sheet | None:
    notices: list[str] = []
    separator, quote = dialect = delimited.sniff(top)
    grid = delimited.split(top, dialect)
    sample = layout.find_table(grid, replace(reading, notify=notices.append, skip_rows=()))
    if (
        notices
        or separator == " "
        or grid.lengths is not None
        or sample.shape != (grid.cells.height - 1, grid.cells.width)
    ):
        return None
    if any(_has_decimal_comma(column.alias("")) for column in sample):
        return None
    as_text = {*reading.categorical, *(sample.columns if "all" in reading.categorical else ())}
    types = [pl.String if column.name in as_text else _type(column, separator) for column in sample]
    cells = pl.read_csv(
        path, has_header=False, skip_rows=1, separator=separator, quote_char=quote, glob=False,
        schema={f"c{at}": kind for at, kind in enumerate(types)},
    )  # fmt: skip
    in_header = top.partition("\n")[0].count(separator)
    if not delimited.is_regular(cells, separator, lambda: _count(path, separator) - in_header):
        return None
    text = pl.col(pl.String)
    if (
        pl.String in types
        and cells.select(pl.any_horizontal(text.str.contains(f"^ +{quote}").any())).item()
    ):
        return None
    cells = cells.with_columns(
        text.str.strip_chars().replace("", None), pl.col(pl.Float64).fill_nan(None)
    )
    delimited.refuse_long_cells(cells)
    table = pl.DataFrame(dict(zip(sample.columns, cells, strict=True)))
    repeats = all(column.dtype == pl.String and (column == column.name).any() for column in table)
    if (
        repeats
        or layout.blank_rows(delimited.Grid(cells)).any()
        or layout.total_column(table) is not None
    ):
        return None
    return Sheet(table, separator=separator)


def _has_decimal_comma(column: pl.Series) -> bool:
    """Then a dot in another column may separate thousands."""
    commas = column.str.contains(",", literal=True).any()
    return commas and 1 in numbers.readings(column, ";").evidence


def _type(column: pl.Series, separator: str) -> type[pl.DataType]:
    """A column of few values stays text unless they are plain integers: it may be the labels."""
    column = column.alias("")
    whole = column.cast(pl.Int64, strict=False)
    if column.count() and whole.cast(pl.String).eq_missing(column).all():
        return pl.Int64
    found = numbers.readings(column, separator)
    plain = numbers.plain(column).count() == column.count() > whole.count()
    sure = found.first is found.second or found.evidence == {0}
    fractions = plain and (found.first % 1 != 0).any()
    return (
        pl.Float64
        if fractions and sure and column.n_unique() > min(30, len(column) // 2)
        else pl.String
    )


def _count(path: Path, separator: str) -> int:
    with path.open("rb") as file:
        return sum(
            block.count(separator.encode()) for block in iter(lambda: file.read(1 << 22), b"")
        )
