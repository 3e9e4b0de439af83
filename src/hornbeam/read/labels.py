"""Whether a target holds classes or amounts, and how its classes are spelt."""

from collections.abc import Callable

import polars as pl

from hornbeam.errors import DataError
from hornbeam.read.numbers import has_fractions

# More distinct whole numbers than this may be amounts, and the user has to say.
MOST_NUMBERED_CLASSES = 30


def as_classes(labels: pl.Series, text: pl.Series | None) -> pl.Series:
    """Labels that will be written as the file has them. `text` is the file's own spelling."""
    if text is not None and text.dtype != pl.String:
        text = None
    if labels.dtype == pl.Categorical:  # as pandas' numbered categories are read
        text = labels.cast(pl.String)
        numbers = text.cast(pl.Int64, strict=False)
        labels = text if numbers.count() < text.count() else numbers
    if text is None or labels.dtype == pl.String:
        spelt = labels.dtype in (pl.Date, pl.Datetime, pl.Time) or has_fractions(labels)
        return labels.cast(pl.String) if spelt else labels
    text = text.set(labels.is_null(), None)
    firsts = text.arg_unique()
    spellings = dict(zip(text.gather(firsts), labels.gather(firsts), strict=True))
    spellings.pop(None, None)
    plain = all(spelling == str(label) for spelling, label in spellings.items())
    if plain and not (labels.dtype.is_temporal() or has_fractions(labels)):
        return labels
    if labels.dtype == pl.Boolean:  # true and TRUE are one class, spelt as it first is
        words = {label: word for word, label in reversed(spellings.items())}
        return labels.replace_strict(words, default=None)
    return text


def holds_amounts(labels: pl.Series, n_rows: int, name: str, notify: Callable[[str], None]) -> bool:
    """`n_rows` have a label. `labels` may lack repeats."""
    if has_fractions(labels):
        notify(f"{name!r} is continuous, so this is regression. --classification overrides that.")
        return True
    n_values = labels.drop_nulls().n_unique()
    if labels.dtype.is_numeric() and n_values > MOST_NUMBERED_CLASSES:
        raise DataError(
            f"the target {name!r} has {n_values:,} different numbers. Are they amounts "
            "(--regression) or classes (--classification)?"
        )
    if n_values > MOST_NUMBERED_CLASSES and (2 * n_values > n_rows or n_values >= 1000):
        raise DataError(
            f"the target {name!r} has {n_values:,} different values in {n_rows:,} rows. Is "
            "another column the target (--target), or are these classes (--classification)?"
        )
    return False
