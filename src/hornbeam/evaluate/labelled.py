"""Judges a model by the true answers in a table or a file."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from hornbeam.arrays import Array
from hornbeam.data.columns import encode_column, match_levels
from hornbeam.data.examples import checked_weights
from hornbeam.data.frames import is_dask, open_series
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import encode_quietly
from hornbeam.data.values import as_levels
from hornbeam.errors import DataError
from hornbeam.evaluate.predictions import features, model_batches
from hornbeam.evaluate.scores import Evaluation, evaluation
from hornbeam.evaluate.tally import Tally, merge, tally
from hornbeam.model.base import Model
from hornbeam.model.file import model_of
from hornbeam.read.options import Reading
from hornbeam.read.source import Place


def assess(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Evaluation:
    """Judge a model or a fitted estimator. A label that it never saw counts as a mistake.

    A Dask DataFrame is judged by partition. Then `y` and the weights are Dask Series with the same
    partitions, or names of its columns.
    """
    model = model_of(model)
    if is_dask(X):
        from hornbeam.cluster.scoring import tally_partitions  # a layer above, so only on demand

        return evaluation(model, tally_partitions(model, X, y, sample_weight))
    return evaluation(model, tally_table(model, X, y, sample_weight, None))


def evaluate_file(
    model: Model, path: Place, reading: Reading, weight: str | None = None
) -> Evaluation:
    """`weight` names the column of the rows' weights."""
    return evaluation(model, tally_file(model, path, reading, weight, None))


def tally_table(model: Model, X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> Tally:
    table, unseen = encode_quietly(model.schema, X, model.used_columns)
    targets, n_rows = encode_targets(model.schema, y, table.n_rows), table.n_rows
    plain = sample_weight is None or n_rows == 0
    weights = np.ones(n_rows) if plain else checked_weights(sample_weight, n_rows)
    return tally(model, model.arrive_encoded(table, n_jobs), targets, weights, Counter(unseen))


def tally_file(
    model: Model, path: Place, reading: Reading, weight: str | None, n_jobs: int | None
) -> Tally:
    """A batch at a time. `weight` names the column of the rows' weights."""
    target, found = model.schema.target, empty_tally(model)
    for rows in model_batches(model, path, reading, [target]):
        labels, weights = _column(rows, target), None
        if weight is not None:
            weights = _column(rows, weight).cast(pl.Float64, strict=False).to_numpy()
        found = merge([found, tally_table(model, features(model, rows), labels, weights, n_jobs)])
    return found


def empty_tally(model: Model) -> Tally:
    return tally_table(model, np.empty((0, len(model.schema.columns))), [], None, 1)


def _column(rows: pl.DataFrame, name: str) -> pl.Series:
    if name not in rows.columns:
        raise DataError(f"to judge the model, the table needs the column {name!r}")
    return rows.get_column(name).alias("")  # polars takes a name such as * for a pattern


def encode_targets(schema: Schema, y: Any, n_rows: int) -> Array:
    """Positions in the classes: -1 is no label, and one past the last is a label never seen.

    For regression, numbers, with NaN for none.
    """
    if isinstance(y, str) or not hasattr(y, "__len__") or len(getattr(y, "shape", (0,))) != 1:
        raise DataError("y should be a 1d array, with one value for each row")
    if len(y) != n_rows:
        raise DataError(f"the table has {n_rows:,} rows, but y has {len(y):,} values")
    values = open_series(y, schema.target)
    if not schema.classes:
        numbers = encode_column(Column(schema.target, "number"), values)[0].astype(np.float64)
        if (np.abs(numbers) > 1e100).any():
            raise DataError(f"the target {schema.target!r} is infinite, or too large to square")
        return numbers
    labels = as_levels(values)
    positions = np.array([*match_levels(schema.classes, labels.levels), -1])
    positions[np.isnan(positions)] = len(schema.classes)
    return positions.astype(np.intp).take(labels.codes)
