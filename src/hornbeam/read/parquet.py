"""Read Parquet, with what pandas noted in the file about its columns."""

import io
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from hornbeam.errors import DataError, HornbeamWarning
from hornbeam.read.limits import MOST_PARQUET_CELLS, refuse_above
from hornbeam.read.source import POLARS_ERRORS, Source

_Notes: TypeAlias = tuple[list[Any], dict[str, dict[str, Any]]]  # the index, and each column
_PART_CELLS = 4_000_000
_MONTHS_IN_PERIOD = {"M": 1, "Q-DEC": 3, "Y-DEC": 12, "A-DEC": 12}


def is_parquet(source: Source) -> bool:
    # A header may begin with "PAR1" too, but no text holds a NUL or the code that comes next here.
    signed = source.start.startswith(b"PAR1") and any(byte in source.start for byte in b"\0\x15")
    return signed or (bool(source.start) and source.suffix == ".parquet")


def shape(data: Path | bytes) -> tuple[int, int]:
    with _readable():
        scan = pl.scan_parquet(data, glob=False)
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def read_parquet(data: Path | bytes, rows: range | None = None) -> pl.DataFrame:
    n_rows, n_columns = shape(data)
    rows = range(n_rows) if rows is None else rows
    refuse_above(MOST_PARQUET_CELLS, len(rows) * n_columns, "cells")
    with _readable():
        scan = pl.scan_parquet(data, glob=False).slice(rows.start, len(rows))
        return _as_noted(scan.collect(), _pandas_notes(data), data)


def read_parts(data: Path | bytes, rows: range | None = None) -> Iterator[pl.DataFrame]:
    """For scoring, which needs no category's order."""
    n_rows, n_columns = shape(data)
    rows, step = range(n_rows) if rows is None else rows, max(_PART_CELLS // max(n_columns, 8), 1)
    with _readable():
        scan, notes = pl.scan_parquet(data, glob=False), _pandas_notes(data)
        for start in rows[::step]:
            yield _as_noted(scan.slice(start, min(step, rows.stop - start)).collect(), notes, None)


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (*POLARS_ERRORS, OSError):
        raise DataError("the Parquet file is damaged or cut short.") from None


def _stream(data: Path | bytes) -> Path | io.BytesIO:
    return io.BytesIO(data) if isinstance(data, bytes) else data


def _pandas_notes(data: Path | bytes) -> _Notes:
    try:
        with data.open("rb") if isinstance(data, Path) else io.BytesIO(data) as file:
            notes = json.loads(pl.read_parquet_metadata(file)["pandas"])
        columns = {note["field_name"]: note | (note["metadata"] or {}) for note in notes["columns"]}
        return list(notes["index_columns"]), columns
    except (KeyError, TypeError, ValueError):
        return [], {}


def _as_noted(table: pl.DataFrame, notes: _Notes, data: Path | bytes | None) -> pl.DataFrame:
    """A named index comes first, as in pandas' CSV. An unnamed one is dropped."""
    index, by_name = notes
    return pl.DataFrame(
        [
            _restore(column.alias(""), by_name.get(column.name, {}), data).alias(column.name)
            for column in sorted(table.get_columns(), key=lambda column: column.name not in index)
            if not re.fullmatch(r"__index_level_\d+__", column.name)
        ]
    )


def _restore(column: pl.Series, note: dict[str, Any], data: Path | bytes | None) -> pl.Series:
    if period := re.fullmatch(r"period\[(.+)\]", str(note.get("numpy_type"))):
        return _first_days(column, period[1])
    if column.dtype == pl.Categorical and note.get("ordered") and data is not None:
        column = _in_order(column, note["field_name"], data)
    elif note.get("pandas_type") == "categorical" and not note.get("ordered"):
        coded = column.dtype.is_integer()  # Parquet stores these as plain numbers.
        column = column.cast(pl.String).cast(pl.Categorical) if coded else column
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        # CSV has no way to tell blank text from a gap.
        blank = column.cast(pl.String).str.contains(r"^\s*$")
        return column.clone().scatter(blank.arg_true(), None) if blank.any() else column
    return column


def _first_days(periods: pl.Series, frequency: str) -> pl.Series:
    if isinstance(periods.dtype, pl.BaseExtension):
        periods = periods.ext.storage()
    if frequency == "D":
        return periods.cast(pl.Date)
    if frequency not in _MONTHS_IN_PERIOD:
        unusable = pl.Extension(f"period[{frequency}]", pl.Int64)  # for the gate to refuse
        return periods.ext.to(unusable)
    months = pl.lit(periods) * _MONTHS_IN_PERIOD[frequency]
    return pl.select(pl.date(months // 12 + 1970, months % 12 + 1, 1)).to_series()


def _in_order(column: pl.Series, name: str, data: Path | bytes) -> pl.Series:
    """The order is that of the file's dictionary, which polars does not hand over."""
    try:
        import pyarrow.parquet as pq
    except ImportError:
        message = f"column {name!r} is read without its order, which needs pyarrow installed"
        warnings.warn(message, HornbeamWarning, stacklevel=2)
        return column
    stored = pq.ParquetFile(_stream(data)).read([name], use_threads=False).column(name)
    order = stored.unify_dictionaries().combine_chunks().dictionary.to_pylist()
    return column.cast(pl.String).cast(pl.Enum(order))
