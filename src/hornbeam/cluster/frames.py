"""Lines up the partitions of a Dask DataFrame with those of its target and weights."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import dask
import dask.array as da
import dask.dataframe as dd

from hornbeam.errors import DataError


class Part(NamedTuple):
    """One partition, as `gather_examples` takes it."""

    data: Any
    target: Any
    weights: Any = None


def by_partition(work: Callable[[Part], Any], X: Any, y: Any, sample_weight: Any) -> list[Any]:
    """A delayed `work` for each partition. `y` and the weights may name columns, which X loses."""
    # One graph for all three, so that a row keeps its label even if a shuffle made the table.
    parts = dd.map_partitions(
        partial(_work_on, work), *_lined_up(X, y, sample_weight),
        meta=(None, object), align_dataframes=False, enforce_metadata=False,
    )  # fmt: skip
    return list(parts.to_delayed())


def collected(X: Any, y: Any, sample_weight: Any) -> Part:
    """All partitions as one."""
    return Part(*dask.compute(*_lined_up(X, y, sample_weight)))


def target_of(X: Any, y: Any) -> Any:
    return _series(X, "y", y)


def _lined_up(X: Any, y: Any, sample_weight: Any) -> list[Any]:
    given = {"y": y} | ({} if sample_weight is None else {"sample_weight": sample_weight})
    series = [_series(X, name, each) for name, each in given.items()]
    named = [each for each in given.values() if _is_label(each)]
    return [X.drop(columns=named) if named else X, *series]


def _work_on(work: Callable[[Part], Any], *columns: Any) -> Any:
    return work(Part(*columns))


def _is_label(given: Any) -> bool:
    return isinstance(given, str | Integral) and not isinstance(given, bool)


def _series(X: Any, name: str, given: Any) -> Any:
    if _is_label(given):
        if given not in X.columns:
            raise DataError(f"{name} names {given!r}, which is not a column of the table")
        return X[given]
    if isinstance(given, da.Array) and given.ndim == 1:
        with dask.config.set({"dataframe.convert-string": False}):  # objects need not be text
            given = dd.from_dask_array(given)
    if isinstance(given, dd.DataFrame) and len(given.columns) == 1:
        given = given[given.columns[0]]
    if not isinstance(given, dd.Series):
        raise DataError(f"with a Dask DataFrame, {name} must be a Dask Series or a column's name")
    if given.npartitions != X.npartitions:
        raise DataError(
            f"the table has {X.npartitions:,} partitions, but {name} has {given.npartitions:,}"
        )
    return given
