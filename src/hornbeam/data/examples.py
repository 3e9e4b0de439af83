"""A training set: an encoded table with its labels and weights."""

import math
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Array, Bools, Floats, Ints
from hornbeam.data.frames import is_dask, open_frame, open_series
from hornbeam.data.schema import Level, Schema
from hornbeam.data.table import Categorical, Table, learn_table
from hornbeam.data.values import (
    Levels,
    Times,
    Values,
    as_amounts,
    as_levels,
    refuse_surrogates,
    take,
    tidy,
)
from hornbeam.errors import DataError

MOST_ROWS = 2**30 - 1
MOST_CLASSES = 10_000


class Examples(NamedTuple):
    """Every weight is positive and a multiple of `quantum`.

    Any sum of such weights is exact in a float64, so it does not depend on the order of adding.
    """

    schema: Schema
    table: Table
    targets: Array  # positions in `schema.classes`, or float64 numbers
    weights: Floats
    quantum: float
    kept: Bools | None = None  # which of the user's rows these are, if some were left out

    def weighted(self, weights: Floats) -> "Examples":
        """The same rows with other weights, leaving out those of weight 0."""
        rows = np.flatnonzero(weights)
        return self.take(rows, weights[rows])

    def take(self, rows: Ints, weights: Floats | None = None) -> "Examples":
        """Some rows, with their own weights unless others are given."""
        table, weights = self.table.take(rows), self.weights[rows] if weights is None else weights
        return Examples(self.schema, table, self.targets[rows], weights, self.quantum)

    def class_totals(self) -> Floats:
        return np.bincount(self.targets, self.weights, len(self.schema.classes))


def gather_examples(
    data: Any,
    target: Any,
    sample_weight: Any = None,
    *,
    categorical: Categorical = None,
    regression: bool = False,
) -> Examples:
    if is_dask(data):
        from hornbeam.cluster.frames import collected  # a layer above, so only on demand

        data, target, sample_weight = collected(data, target, sample_weight)
    frame = open_frame(data)
    if frame.n_rows == 0:
        raise DataError("the table has no rows to learn from")
    if frame.n_columns == 0:
        raise DataError(
            f"the table has no columns to learn from: 0 feature(s) (shape=({frame.n_rows}, 0)) "
            "while a minimum of 1 is required."
        )
    if frame.n_rows > MOST_ROWS:
        raise DataError(f"a table may have up to {MOST_ROWS:,} rows")
    name = target.name if isinstance(getattr(target, "name", None), str) and target.name else "y"
    refuse_surrogates([name])
    values = _one_for_each_row(target, name, frame.n_rows)
    weights, quantum, kept = _weights(sample_weight, frame.n_rows)
    rows = None if kept is None else np.flatnonzero(kept)
    values = values if rows is None else take(values, rows)
    classes, targets = (
        ((), _numbers(values, name, rows)) if regression else _classes(values, name, rows)
    )
    columns, table = learn_table(frame, categorical, rows)
    schema = Schema(columns, frame.names is not None, name, classes)
    return Examples(schema, table, targets, weights, quantum, kept)


def _one_for_each_row(series: Any, name: str, n_rows: int) -> Values:
    dimensions = len(getattr(series, "shape", (0,))) if hasattr(series, "__len__") else 0
    if dimensions != 1 or isinstance(series, str):
        raise DataError(f"{name} should be a 1d array, with one value for each row")
    if len(series) != n_rows:
        raise DataError(f"the table has {n_rows:,} rows, but {name} has {len(series):,} values")
    return open_series(series, name)


def checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    if not hasattr(sample_weight, "__len__") or isinstance(sample_weight, range):
        sample_weight = np.broadcast_to(np.asarray(sample_weight), n_rows)
    given = _one_for_each_row(sample_weight, "sample_weight", n_rows)
    if isinstance(given, Levels) and (
        given.numeric or all(type(level) is bool for level in given.levels)
    ):
        given = np.array([*given.levels, np.nan], np.float64)[given.codes]
    if not isinstance(given, np.ndarray) or not (np.isfinite(given) & (given >= 0)).all():
        raise DataError("each sample_weight must be a finite number, and not negative")
    return given.astype(np.float64)


def count_as_rows(whole: bool, largest: Any, n_rows: int) -> bool:
    """Whole weights stay as they are, if their sum is exact. Others are scaled to a mean of 1."""
    return whole and largest * n_rows < 2**51


def quantum_of(total: float) -> float:
    return math.ldexp(1.0, math.frexp(total)[1] - 52)


def in_quanta(weights: Floats, quantum: float) -> Floats:
    return np.maximum(np.rint(weights / quantum), 1) * quantum


def _weights(sample_weight: Any, n_rows: int) -> tuple[Floats, float, Bools | None]:
    if sample_weight is None:
        return np.broadcast_to(1.0, n_rows), quantum_of(n_rows), None
    weights = checked_weights(sample_weight, n_rows)
    kept = None if weights.all() else weights > 0
    weights = weights if kept is None else weights[kept]
    if len(weights) == 0:
        raise DataError("every sample_weight is zero, so there are no rows to learn from")
    if count_as_rows(bool((weights == np.rint(weights)).all()), weights.max(), len(weights)):
        return weights, quantum_of(float(weights.sum())), kept
    weights /= weights.max()  # so that the sum cannot overflow
    weights *= len(weights) / math.fsum(weights)
    quantum = quantum_of(len(weights))
    return in_quanta(weights, quantum), quantum, kept


def _first_row(where: Bools, rows: Ints | None) -> int:
    """Counted from 1 among the user's rows, those of weight 0 too."""
    first = where.argmax()
    return int(first if rows is None else rows[first]) + 1


def _numbers(values: Values, name: str, rows: Ints | None) -> Floats:
    values = as_amounts(values, name)
    if not isinstance(values, np.ndarray):
        raise DataError(f"regression needs a numeric target, which {name!r} is not")
    numbers = values.astype(np.float64)
    if not np.isfinite(numbers).all():
        row = _first_row(~np.isfinite(numbers), rows)
        raise DataError(f"the target {name!r} is missing (NaN) or infinite in row {row}")
    largest = np.abs(numbers).max()
    if largest > 1e60 or 0 < largest < 1e-60:  # its squared errors are squared again
        raise DataError(f"the target {name!r} must be of a size from 1e-60 to 1e60: rescale it")
    return numbers


def _classes(values: Values, name: str, rows: Ints | None) -> tuple[tuple[Level, ...], Ints]:
    if isinstance(values, Times):
        raise DataError(f"Unknown label type: {name!r} holds dates. Turn them into text")
    if isinstance(values, Levels) and any(type(level) is float for level in values.levels):
        values = as_amounts(values, name)
    floats = isinstance(values, np.ndarray) and values.dtype.kind == "f"
    if isinstance(values, np.ndarray) and floats:
        known = values[values == values]
        if (known != np.rint(known)).any() or np.isinf(known).any():
            raise DataError(
                f"Unknown label type: {name!r} is continuous or infinite, not a set of classes. "
                "CARTRegressor predicts numbers"
            )
    found = _small_whole_numbers(values) or as_levels(values)
    found = tidy(found._replace(declared=False))
    if found.codes.min() < 0:
        row = _first_row(found.codes < 0, rows)
        raise DataError(f"the target {name!r} is missing (NaN) in row {row}")
    if len(found.levels) > MOST_CLASSES:
        raise DataError(
            f"the target {name!r} has {len(found.levels):,} classes; the limit is {MOST_CLASSES:,}"
        )
    if isinstance(found.levels[0], str) != isinstance(found.levels[-1], str):
        raise DataError(f"Unknown label type: {name!r} mixes numbers and text")
    return tuple(map(float, found.levels) if floats else found.levels), found.codes


def _small_whole_numbers(values: Values) -> Levels | None:
    """The usual labels 0, 1, 2 ... are codes already, and need no sorting."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "i":
        highest = int(values.max())
        if values.min() >= 0 and highest < MOST_CLASSES:
            return Levels(values, range(highest + 1))
    return None
