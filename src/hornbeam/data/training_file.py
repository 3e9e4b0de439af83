"""From a file to examples: which column is the target, and whether it holds classes."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from hornbeam.data.examples import Examples, gather_examples
from hornbeam.data.files import read_table
from hornbeam.data.table import listing
from hornbeam.errors import DataError

# More distinct whole numbers than this may be amounts, and the user has to say.
_MOST_NUMBERED_CLASSES = 30


def read_examples(
    path: Path,
    *,
    target: str | None,
    categorical: list[str],
    regression: bool | None,
    notify: Callable[[str], None],
) -> Examples:
    everything = categorical == ["all"]
    table = read_table(path, categorical="all" if everything else categorical)
    if table.height == 0:
        raise DataError(f"{path} has no rows to learn from")
    for name in [*([] if everything else categorical), *([] if target is None else [target])]:
        if name not in table.columns:
            raise DataError(f"{path} has no column {name!r}. It has {listing(table.columns, 40)}")
    if table.width == 1:
        raise DataError(f"{path} has only one column: it needs a target, and one to learn from")
    if target is None:
        target = table.columns[-1]
        notify(f"The target is the last column, {target!r}. --target names another.")
    columns = {column.name: column for column in table.get_columns()}
    labels = columns.pop(target).alias("target")  # polars would take some names for patterns
    labels = labels.fill_nan(None) if labels.dtype.is_float() else labels
    if labels.null_count() == len(labels):
        raise DataError(f"the target {target!r} is missing in every row")
    if labels.has_nulls():
        notify(f"Rows skipped because they have no {target!r}: {labels.null_count():,}.")
        columns = pl.DataFrame(columns).filter(labels.is_not_null()).to_dict()
        labels = labels.drop_nulls()
    if regression is None:
        regression = target not in categorical and _holds_amounts(labels, target, notify)
    if regression and labels.dtype == pl.String and everything:
        labels = labels.cast(pl.Float64, strict=False)
    if not regression and (labels.dtype.is_temporal() or _has_fractions(labels)):
        labels = labels.cast(pl.String)
    nominal = "all" if everything else [name for name in categorical if name != target]
    return gather_examples(
        columns, labels.alias(target), categorical=nominal, regression=regression
    )


def _has_fractions(labels: pl.Series) -> bool:
    fractional = labels.dtype.is_float() or labels.dtype.is_decimal()
    return fractional and not (labels == labels.round()).all()


def _holds_amounts(labels: pl.Series, name: str, notify: Callable[[str], None]) -> bool:
    if _has_fractions(labels):
        notify(f"{name!r} is continuous, so this is regression. --classification overrides that.")
        return True
    if labels.dtype.is_numeric() and labels.n_unique() > _MOST_NUMBERED_CLASSES:
        raise DataError(
            f"the target {name!r} has {labels.n_unique():,} different numbers. Are they amounts "
            "(--regression) or classes (--classification)?"
        )
    return False
