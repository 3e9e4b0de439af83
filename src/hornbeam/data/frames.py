"""Opens any table or series that a user passes: pandas, polars, Arrow, NumPy, SciPy or lists.

pandas and polars are read natively, because their own codes for categories are the fast way in.
Every other dataframe goes through narwhals to polars.
"""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Array
from hornbeam.data import values as v
from hornbeam.errors import DataError

_MOST_SPARSE_CELLS = 200_000_000
_SHORT_TABLE = 10_000
_ONE_FLOAT_TYPE = ({np.dtype(np.float64)}, {np.dtype(np.float32)})


class Frame(NamedTuple):
    names: tuple[str, ...] | None
    n_rows: int
    n_columns: int
    values: Callable[[int], v.Values]  # of the column at a position
    matrix: Array | None = None  # all cells, if they are floats of one width
    numbered: bool = False  # pandas' labels 0, 1, 2 ... stand where names would


def default_name(position: int) -> str:
    return f"x{position}"


def open_frame(table: Any) -> Frame:
    if isinstance(table, np.ndarray):
        return _array_frame(table)
    if _is(table, "pandas", "DataFrame"):
        return _pandas_frame(table)
    if _is(table, "polars", "DataFrame"):
        return _polars_frame(table)
    if isinstance(table, Mapping):
        return _columns_frame(table)
    if isinstance(table, list | tuple):
        return _rows_frame(table)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(table):
        if np.prod(table.shape, dtype=float) > _MOST_SPARSE_CELLS:
            raise DataError(f"a sparse table may have up to {_MOST_SPARSE_CELLS:,} cells")
        return _array_frame(table.toarray())
    return _other_frame(table)


def open_series(series: Any, name: str) -> v.Values:
    if isinstance(series, v.Levels):
        return series
    if isinstance(series, np.ndarray):
        return v.from_array(_unmasked(series), name)
    if _is(series, "pandas", "Series"):
        return _pandas_values(series, name)
    if _is(series, "polars", "Series"):
        return _polars_values(series, name)
    if isinstance(series, list | tuple):
        return v.from_objects(series, name)
    if _is(series, "pyarrow", "Array") or _is(series, "pyarrow", "ChunkedArray"):
        return _other_frame(sys.modules["pyarrow"].table({name: series})).values(0)
    if _is(series, "pandas", "Index") or _is(series, "pandas.api.extensions", "ExtensionArray"):
        return _pandas_values(sys.modules["pandas"].Series(series, copy=False), name)
    if isinstance(series, Mapping | Set):
        raise DataError(
            f"{name!r} is a {type(series).__name__}, not a column: give its values in a list, as "
            "pandas' to_dict('list') does"
        )
    return v.from_array(_unmasked(series), name)


def is_dask(thing: object) -> bool:
    return _is(thing, "dask.dataframe", "DataFrame")


def _is(thing: object, module: str, name: str) -> bool:
    """Nothing can be a library's type unless the user has imported that library."""
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], name))


def _unmasked(array: Any) -> Array:
    if type(array).__name__ == "MaskedArray":
        gap: Any = np.nan if array.dtype.kind == "f" else None
        return np.asarray(np.where(array.mask, gap, array.data))
    return np.asarray(array)


def _array_frame(
    array: Array, names: tuple[str, ...] | None = None, numbered: bool = False
) -> Frame:
    if array.dtype.names and array.ndim == 1:
        return _columns_frame({name: array[name] for name in array.dtype.names})
    array = _unmasked(array)
    if array.ndim != 2:
        raise DataError(
            f"expected a table of rows and columns, not {array.ndim}-dimensional data. Reshape "
            "your data: reshape(-1, 1) for one column, or reshape(1, -1) for one row"
        )

    def values(i: int) -> v.Values:
        return v.from_array(array[:, i], names[i] if names else default_name(i))

    floats = array.dtype == np.float64 or array.dtype == np.float32
    return Frame(names, len(array), array.shape[1], values, array if floats else None, numbered)


def _rows_frame(rows: Any) -> Frame:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = dict.fromkeys(key for row in rows for key in row)
        return _columns_frame({key: [row.get(key) for row in rows] for key in keys})
    if not all(hasattr(row, "__len__") and not isinstance(row, str) for row in rows):
        return _array_frame(np.empty(len(rows)))
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise DataError(f"row {number} has {len(row)} values, but row 1 has {len(rows[0])}")
    columns = list(zip(*rows, strict=True))
    return Frame(
        None, len(rows), len(columns), lambda i: v.from_objects(columns[i], default_name(i))
    )


def _columns_frame(table: Mapping[Any, Any]) -> Frame:
    names, columns = _distinct_names(list(table)), list(table.values())
    cells = [column.codes if isinstance(column, v.Levels) else column for column in columns]
    for name, column in zip(names, cells, strict=True):
        if isinstance(column, str) or not hasattr(column, "__len__"):
            raise DataError(f"{name!r} is one value, not a column: put a single row in a list")
        if len(column) != len(cells[0]):
            raise DataError(f"columns {names[0]!r} and {name!r} differ in length")
    n_rows = len(cells[0]) if columns else 0
    return Frame(names, n_rows, len(names), lambda i: open_series(columns[i], names[i]))


def _distinct_names(labels: list[Any]) -> tuple[str, ...]:
    names = tuple(map(str, labels))
    v.refuse_surrogates(names)
    if len(set(names)) < len(names):
        raise DataError(f"more than one column is named {Counter(names).most_common(1)[0][0]!r}")
    return names


def _pandas_frame(table: Any) -> Frame:
    labels = table.columns.tolist()
    names = None if labels == list(range(len(labels))) else _distinct_names(labels)
    # In a short table, making a series of each column costs more than copying all cells.
    if len(table) < _SHORT_TABLE and set(table.dtypes.array) in _ONE_FLOAT_TYPE:
        return _array_frame(table.to_numpy(), names, names is None)

    def values(i: int) -> v.Values:
        return _pandas_values(table[labels[i]], names[i] if names else default_name(i))

    return Frame(names, len(table), len(labels), values, numbered=names is None)


def _pandas_values(series: Any, name: str) -> v.Values:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return v.from_array(series.to_numpy(), name)
    if dtype.name == "category":
        return v.from_categories(series.array.codes, dtype.categories.tolist(), dtype.ordered, name)
    if dtype.name.startswith("dictionary<"):
        return _dictionary_values(series.array.__arrow_array__(), name)
    if dtype.kind == "M":
        utc = "timestamp" in dtype.name or hasattr(dtype, "tz")
        utc = utc and series.dt.tz is not None
        naive = series.dt.tz_convert("UTC").dt.tz_localize(None) if utc else series
        return v.Times(naive.astype("datetime64[us]").to_numpy(), utc)
    if dtype.kind == "f":
        single = getattr(dtype, "itemsize", 8) == 4
        return np.asarray(series.to_numpy(np.float32 if single else np.float64, na_value=np.nan))
    if dtype.kind in "iu" and not series.hasnans:
        return np.asarray(series.to_numpy(f"{dtype.kind}8"))
    codes, distinct = series.array.factorize()
    return v.from_distinct(codes, distinct.tolist(), name)


def _polars_frame(table: Any) -> Frame:
    names = tuple(table.columns)
    return Frame(
        names, len(table), len(names), lambda i: _polars_values(table.to_series(i), names[i])
    )


def _polars_values(series: Any, name: str) -> v.Values:
    pl = sys.modules["polars"]
    series, dtype = series.alias(""), series.dtype  # polars takes a name such as * for a pattern
    if dtype == pl.Enum:
        return v.from_categories(_polars_codes(series), dtype.categories.to_list(), True, name)
    if dtype == pl.String or dtype == pl.Categorical:
        levels = series.unique().drop_nulls().cast(pl.String)
        return v.Levels(_polars_codes(series.cast(pl.Enum(levels))), levels.to_list())
    if dtype == pl.Boolean:
        return v.Levels(_polars_codes(series), (False, True))
    if dtype == pl.Date or dtype == pl.Datetime:
        return v.Times(series.to_numpy(), getattr(dtype, "time_zone", None) is not None)
    if dtype.is_float() or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)):
        if dtype.is_integer() and series.has_nulls():
            if max(-(series.min() or 0), series.max() or 0) > 2**53:
                return v.from_objects(series.to_list(), name)
            series = series.cast(pl.Float64)
        return np.asarray(series.to_numpy())
    if isinstance(dtype, pl.BaseExtension):  # its storage is not its meaning
        raise v.unsupported(name, dtype.ext_name())
    return v.from_objects(series.to_list(), name)


def _polars_codes(series: Any) -> Array:
    return np.asarray(series.to_physical().cast(sys.modules["polars"].Int32).fill_null(-1))


def _dictionary_values(chunks: Any, name: str) -> v.Levels:
    """polars would forget an Arrow dictionary's order, and that its numbers are categories."""
    array, ordered = chunks.unify_dictionaries().combine_chunks(), chunks.type.ordered
    codes = array.indices.cast("int32").fill_null(-1).to_numpy()
    found = v.from_categories(codes, array.dictionary.to_pylist(), ordered, name)
    return found._replace(declared=ordered)


def _other_frame(table: Any) -> Frame:
    import narwhals.stable.v2 as nw

    frame = nw.from_native(table, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        if not hasattr(table, "__array__"):
            raise DataError(f"expected a dataframe, an array or a list, not {type(table).__name__}")
        return _array_frame(np.asarray(table))
    names = _distinct_names(frame.columns)

    def values(i: int) -> v.Values:
        series = frame.get_column(frame.columns[i])
        if series.dtype == nw.Categorical and _is(series.to_native(), "pyarrow", "ChunkedArray"):
            return _dictionary_values(series.to_native(), names[i])
        native = series.to_polars()
        if nw.is_ordered_categorical(series):  # polars would forget the order
            order = series.cat.get_categories().cast(nw.String).to_list()
            pl = sys.modules["polars"]
            native = native.cast(pl.String).cast(pl.Enum(order))
        return _polars_values(native, names[i])

    return Frame(names, len(frame), len(names), values)
