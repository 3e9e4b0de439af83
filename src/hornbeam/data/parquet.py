"""Read Parquet, with what pandas noted in the file about its columns."""

import io
import json
import re
import warnings
from typing import Any

import polars as pl

from hornbeam.data.delimited import POLARS_ERRORS
from hornbeam.errors import DataError, HornbeamWarning

_MONTHS_IN_PERIOD = {"M": 1, "Q-DEC": 3, "Y-DEC": 12, "A-DEC": 12}


def read_parquet(data: bytes) -> pl.DataFrame:
    """A named index comes first, as in pandas' CSV. An unnamed one is dropped."""
    try:
        table = pl.read_parquet(data, glob=False)
        index, notes = _pandas_notes(data)
        columns = sorted(table.get_columns(), key=lambda column: column.name not in index)
        return pl.DataFrame(
            [
                _restore(column.alias(""), notes.get(column.name, {}), data).alias(column.name)
                for column in columns
                if not re.fullmatch(r"__index_level_\d+__", column.name)
            ]
        )
    except (*POLARS_ERRORS, OSError):
        raise DataError("the Parquet file is damaged or cut short.") from None


def _pandas_notes(data: bytes) -> tuple[list[Any], dict[str, dict[str, Any]]]:
    try:
        notes = json.loads(pl.read_parquet_metadata(io.BytesIO(data))["pandas"])
        columns = {note["field_name"]: note | (note["metadata"] or {}) for note in notes["columns"]}
        return list(notes["index_columns"]), columns
    except (KeyError, TypeError, ValueError):
        return [], {}


def _restore(column: pl.Series, note: dict[str, Any], data: bytes) -> pl.Series:
    if period := re.fullmatch(r"period\[(.+)\]", str(note.get("numpy_type"))):
        return _first_days(column, period[1])
    if column.dtype == pl.Categorical and note.get("ordered"):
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


def _in_order(column: pl.Series, name: str, data: bytes) -> pl.Series:
    """The order is that of the file's dictionary, which polars does not hand over."""
    try:
        import pyarrow.parquet as pq
    except ImportError:
        message = f"column {name!r} is read without its order, which needs pyarrow installed"
        warnings.warn(message, HornbeamWarning, stacklevel=2)
        return column
    stored = pq.ParquetFile(io.BytesIO(data)).read([name], use_threads=False).column(name)
    order = stored.unify_dictionaries().combine_chunks().dictionary.to_pylist()
    return column.cast(pl.String).cast(pl.Enum(order))
