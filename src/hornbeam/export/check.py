"""Runs an export in its own runtime, and finds the rows on which it differs from the model."""

import sqlite3
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from hornbeam.data.schema import Column
from hornbeam.data.table import encode_table
from hornbeam.errors import HornbeamError
from hornbeam.evaluate.predictions import scored_batches
from hornbeam.model.base import Model
from hornbeam.read.options import Reading
from hornbeam.read.source import Place

# Gives an answer for each row of a table that has the model's columns.
Runner: TypeAlias = Callable[[pl.DataFrame], list[Any]]


def differences(
    model: Model, run: Runner, path: Place, reading: Reading
) -> Iterator[tuple[int, list[tuple[int, Any, Any]]]]:
    """For each part of a file, its rows; and for those that differ, the number and both answers."""
    n_rows = 0
    for rows, arrivals in scored_batches(model, path, reading, None):
        answers = model.answers(arrivals)
        own = (model.classes.take(answers) if model.schema.classes else answers).tolist()
        pairs = enumerate(zip(own, run(as_stored(model, rows)), strict=True), n_rows + 1)
        yield rows.height, [(row, *pair) for row, pair in pairs if pair[0] != pair[1]]
        n_rows += rows.height


def as_stored(model: Model, rows: pl.DataFrame) -> pl.DataFrame:
    """The model's columns, typed as in training. Those that it does not test are empty."""
    with warnings.catch_warnings(action="ignore"):
        encoded = encode_table(model.schema, rows, model.used_columns).columns
    columns = {
        name: pl.Series([None] * rows.height, dtype=pl.Float64) for name in model.schema.names
    }
    for at in model.used_columns:
        column = model.schema.columns[at]
        given = rows.get_column(column.name) if model.schema.named else rows[:, at]
        if column.has_levels:  # a value never seen stays as it is, if its type allows
            texts = any(isinstance(level, str) for level in column.levels)
            levels = pl.Series([*map(str, column.levels)] if texts else column.levels, strict=False)
            known = levels.gather(pl.Series(encoded[at]).fill_nan(None).cast(pl.UInt32))
            given = known.fill_null(given.alias("").cast(pl.String)) if texts else known
        columns[column.name] = given
    return pl.DataFrame(columns)


def _runtime(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise HornbeamError(f"checking this export needs {name}: pip install {name}") from None


def python_runner(source: str) -> Runner:
    module: dict[str, Any] = {}
    exec(source, module)
    return lambda rows: list(map(module["predict"], rows.iter_rows(named=True)))


def sql_runner(model: Model, dialect: str) -> Runner:
    from hornbeam.export.sql import to_sql

    if dialect not in ("duckdb", "sqlite"):
        raise HornbeamError(
            f"--check runs duckdb and sqlite, and has no {dialect} server at hand. Check with "
            f"--dialect sqlite, which tests the same conditions, and export {dialect} without it"
        )
    query = to_sql(model, "data", dialect)

    def run(rows: pl.DataFrame) -> list[Any]:
        # A database may refuse the other columns, for their names or their number.
        tested = {model.schema.names[at]: rows.to_series(at) for at in model.used_columns}
        rows = pl.DataFrame(tested or {"row": range(rows.height)})
        if dialect == "duckdb":
            # With more threads, rows may come back in another order.
            with _runtime("duckdb").connect(config={"threads": 1}) as database:
                database.register("data", _Stream(rows))
                return [row[-1] for row in database.execute(query).fetchall()]
        with closing(sqlite3.connect(":memory:")) as database:
            load_sqlite(database, rows)
            return [row[-1] for row in database.execute(query)]

    return run


class _Stream:
    """Hands a frame over by Arrow's C interface, which needs no pyarrow."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.__arrow_c_stream__ = rows.__arrow_c_stream__


def load_sqlite(database: sqlite3.Connection, rows: pl.DataFrame) -> None:
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in rows.columns)
    columns = [
        each.alias("").cast(pl.String) if each.dtype.is_temporal() else each for each in rows
    ]
    database.execute(f"CREATE TABLE data ({names})")
    database.executemany(
        f"INSERT INTO data VALUES ({', '.join('?' * rows.width)})", zip(*columns, strict=True)
    )


def onnx_runner(model: Model, content: bytes) -> Runner:
    session = _runtime("onnxruntime").InferenceSession(content)
    return lambda rows: list(session.run(None, onnx_inputs(model, rows))[0].tolist())


def onnx_inputs(model: Model, rows: pl.DataFrame) -> dict[str, Any]:
    from hornbeam.export.onnx import input_names

    return {
        name: _onnx_input(column, rows.get_column(column.name).alias(""))
        for name, column in zip(input_names(model.schema), model.schema.columns, strict=True)
    }


def _onnx_input(column: Column, values: pl.Series) -> Any:
    from hornbeam.export.onnx import input_type

    if input_type(column) is object:
        gap = (
            "?" * (1 + max(len(str(level)) for level in column.levels))
            if "" in column.levels
            else ""
        )
        return values.cast(pl.String).fill_null(gap).to_numpy()
    if values.dtype.is_temporal():
        values = values.dt.epoch("d" if column.kind == "date" else "us")
    if values.dtype == pl.Float32 and column.width == 64:  # it means its shortest decimal
        values = values.cast(pl.String)
    with np.errstate(over="ignore"):
        return values.cast(pl.Float64).to_numpy().astype(input_type(column))
