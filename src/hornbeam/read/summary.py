"""How a file was read, as plain data."""

from typing import Any

import polars as pl

from hornbeam.read.labels import MOST_NUMBERED_CLASSES
from hornbeam.read.numbers import has_fractions, without_nan
from hornbeam.read.training import TrainingFile

_MOST_CLASSES, _LEVELS_SHOWN = 1000, 5


def summarise(found: TrainingFile, regression: bool | None) -> dict[str, Any]:
    """`classes` is empty if the target holds amounts, or too many values to be classes."""
    table, amounts = found.typed.table, found.labels(regression=True)
    if regression is None and found.target not in found.categorical:
        many = amounts.dtype.is_numeric() and amounts.n_unique() > MOST_NUMBERED_CLASSES
        regression = many or has_fractions(amounts)
    classes = {}
    if not regression and amounts.n_unique() <= _MOST_CLASSES:
        counts = found.labels(regression=False).drop_nulls().value_counts(name=" n").rows()
        classes = {str(label): count for label, count in sorted(counts)}
    categorical = set(found.categorical)
    columns = [_describe(found, column, column.name in categorical) for column in table]
    return {"rows": table.height, "target": found.target, "classes": classes, "columns": columns}


def _describe(found: TrainingFile, column: pl.Series, categorical: bool) -> dict[str, Any]:
    name, column = column.name, column.alias("")
    column = without_nan(column)
    kinds = {
        "nominal": categorical,
        "number": column.dtype.is_numeric(),
        "date": column.dtype == pl.Date,
        "datetime": column.dtype == pl.Datetime,
        "ordinal": column.dtype == pl.Enum,
    }
    kind = next((kind for kind in kinds if kinds[kind]), "nominal")
    role = "target" if name == found.target else "weight" if name == found.weight else "feature"
    about = {"name": name, "kind": kind, "missing": column.null_count()}
    about["role"] = f"left out: {found.left_out[name]}" if name in found.left_out else role
    if kind in ("nominal", "ordinal"):
        levels = found.typed.sheet.levels.get(name) or column.drop_nulls().unique(
            maintain_order=True
        )
        return about | {"levels": len(levels), "values": list(map(str, levels[:_LEVELS_SHOWN]))}
    return about | {"range": [str(column.min()), str(column.max())] if column.count() else []}
