"""From a file to examples: which column is the target, and whether it holds classes."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from hornbeam.data.examples import Examples, gather_examples
from hornbeam.data.files import read_with_text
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
    def kept_as_text(names: list[str]) -> list[str]:
        last = names[-1] if target is None else target
        return [*categorical, *(name for name in names if everything(names) and name != last)]

    def everything(names: list[str]) -> bool:
        return categorical == ["all"] or ("all" in categorical and "all" not in names)

    table, text = read_with_text(path, kept_as_text)
    named = [name for name in categorical if name != "all" or not everything(table.columns)]
    if table.height == 0:
        raise DataError(f"{path} has no rows to learn from")
    for name in [*named, *([] if target is None else [target])]:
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
    present = labels.is_not_null()
    if labels.has_nulls():
        notify(f"Rows skipped because they have no {target!r}: {labels.null_count():,}.")
        columns = pl.DataFrame(columns).filter(present).to_dict()
        labels = labels.drop_nulls()
    if regression is None:
        regression = target not in named and _holds_amounts(labels, target, notify)
    if regression and labels.dtype.is_float() and labels.is_infinite().any():
        row = present.arg_true().filter(labels.is_infinite())[0]
        raise DataError(f"the target {target!r} is infinite in row {row + 1}")
    if not regression:
        typed = None if text is None else text.get_column(target).alias("text").filter(present)
        labels = _as_classes(labels, typed)
    nominal = "all" if everything(table.columns) else [name for name in named if name != target]
    examples = gather_examples(
        columns, labels.alias(target), categorical=nominal, regression=regression
    )
    return examples if present.all() else examples._replace(kept=present.to_numpy())


def _as_classes(labels: pl.Series, text: pl.Series | None) -> pl.Series:
    """Labels that will be written as the file has them. `text` is a CSV file's own spelling."""
    if labels.dtype == pl.Categorical:  # as pandas' numbered categories are read
        text = labels.cast(pl.String)
        numbers = text.cast(pl.Int64, strict=False)
        labels = text if numbers.has_nulls() else numbers
    if labels.dtype in (pl.Date, pl.Datetime, pl.Time) or _has_fractions(labels):
        return labels.cast(pl.String) if text is None else text
    if text is None or labels.dtype == pl.String:
        return labels
    firsts = text.arg_unique()
    spellings = dict(zip(text.gather(firsts), labels.gather(firsts), strict=True))
    if all(spelling == str(label) for spelling, label in spellings.items()):
        return labels
    if labels.dtype == pl.Boolean:  # true and TRUE are one class, spelt as it first is
        return labels.replace_strict({label: word for word, label in reversed(spellings.items())})
    return text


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
