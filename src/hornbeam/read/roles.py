"""Spots the columns that only name their rows, and those that give the target away."""

import re

import numpy as np
import polars as pl

from hornbeam.arrays import Array
from hornbeam.data.examples import Examples
from hornbeam.read.numbers import has_fractions

_TINY = 30  # rows, below which values are all distinct by chance
_LAST_WORDS = {"id", "no", "nr", "uuid", "guid", "name", "surname", "email", "serial", "key"}
_WHOLE_NAMES = {"", "index", "idx", "row", "number", "num", "unnamed 0", "row number", "rownames"}
JUDGED_ROWS = 10_000
_GLANCE = 100
_COUNTER = r"^(\D*)([0-9]{1,18})$"


def why_identifier(column: pl.Series) -> str | None:
    if has_fractions(column):
        return None
    name, column = column.name, column.alias("").drop_nulls()
    if column.dtype.is_float() and (column.abs() < 2**53).all():
        column = column.cast(pl.Int64)  # as pandas writes whole numbers beside a gap
    is_text = column.dtype in (pl.String, pl.Categorical)
    if not (is_text or column.dtype.is_integer()) or len(column) < 3:
        return None
    if column.head(JUDGED_ROWS).n_unique() < 0.3 * min(len(column), JUDGED_ROWS):
        return None
    share = column.n_unique() / len(column)
    if share == 1 and _counts_rows(column):
        return "it numbers the rows"
    if _is_named_as_one(name) and share >= (1 if len(column) < _TINY else 0.9):
        return "it names the rows"
    if not is_text or len(column) < _TINY:
        return None
    if np.mean(column.cast(pl.String).str.len_chars().to_numpy()) > 50:
        return "it is free text"
    return "most of its values occur only once" if share > 0.75 else None


def _is_named_as_one(name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return " ".join(words) in _WHOLE_NAMES or words[-1] in _LAST_WORDS or words[0] == "id"


def _counts_rows(column: pl.Series) -> bool:
    """0, 1, 2 ... or D1, D2, D3 ... In a table that is not tiny they may be shuffled."""
    if not column.dtype.is_integer():
        text = column.cast(pl.String)
        if not text.head(100).str.contains(_COUNTER).all():
            return False
        prefixes, digits = text.str.extract_groups(_COUNTER).struct.unnest()
        if prefixes.has_nulls() or prefixes.str.to_lowercase().n_unique() > 1:
            return False
        column = digits.cast(pl.Int64)
    numbers = (column.sort() if len(column) >= _TINY else column).to_numpy()
    # Years and ages run in steps of one too, but do not start at 101 or 1001.
    starts = re.fullmatch("0|1|10+[01]", str(numbers[0]))
    return bool(starts and (np.diff(numbers) == 1).all())


def giveaways(examples: Examples) -> list[str]:
    """The columns that alone tell the target of nearly every row."""
    n_rows, schema = examples.table.n_rows, examples.schema
    if n_rows < _TINY or len(schema.columns) < 2:
        return []
    rows = np.random.default_rng(0).choice(n_rows, min(n_rows, JUDGED_ROWS), replace=False)
    targets = examples.targets[rows]
    tells = _tells_class if schema.classes else _tells_amount
    return [
        column.name
        for column, values in zip(schema.columns, examples.table.columns, strict=True)
        if tells(values[rows], targets, column.kind == "nominal")
    ]


def _tells_class(values: Array, labels: Array, nominal: bool) -> bool:
    """Whether runs of values, or levels, have one class each, and are few."""
    if not nominal:  # a few rows show that most columns do not
        glance = labels[values[:_GLANCE].argsort(kind="stable")]
        if np.count_nonzero(glance[1:] != glance[:-1]) > labels.max() + 1:
            return False
    order = np.lexsort((labels, values)) if nominal else values.argsort(kind="stable")
    ranks, labels = np.nan_to_num(values[order], nan=np.inf, posinf=np.inf), labels[order]
    counts, same, turns = np.bincount(labels), ranks[1:] == ranks[:-1], labels[1:] != labels[:-1]
    n_groups = np.count_nonzero(~same if nominal else turns) + 1
    most = len(labels) // 5 if nominal else np.count_nonzero(counts) + 1
    return bool(len(labels) - counts.max() >= 10 and n_groups <= most and not (same & turns).any())


def _tells_amount(values: Array, targets: Array, nominal: bool) -> bool:
    known = np.isfinite(values)
    if nominal or known.mean() < 0.5:
        return False
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(values[known], targets[known])[0, 1]) > 0.9999)
