"""Reads the true answers and the weights of the rows that a model is judged on."""

from typing import Any

import numpy as np

from hornbeam.arrays import Array, Floats
from hornbeam.data.columns import encode_column, match_levels
from hornbeam.data.examples import gather_examples
from hornbeam.data.frames import open_series
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import as_levels
from hornbeam.errors import DataError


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


def read_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Checked and scaled as they are for training."""
    if sample_weight is None or n_rows == 0:
        return np.ones(n_rows)
    weights = np.zeros(n_rows)
    found = gather_examples(weights[:, None], weights, sample_weight, regression=True)
    weights[slice(None) if found.kept is None else found.kept] = found.weights
    return weights
