"""Scores a file, as the command line does."""

import io
import warnings
from pathlib import Path

import polars as pl

from hornbeam.data.cells import Kind
from hornbeam.data.files import read_as, respellings
from hornbeam.data.schema import Column
from hornbeam.errors import DataError, HornbeamWarning
from hornbeam.model.base import Model
from hornbeam.model.version_space import VersionSpace
from hornbeam.text import not_a_formula


def predictions_csv(model: Model, path: Path, *, proba: bool, n_jobs: int | None) -> bytes:
    """The file is read by the model's schema, so no row's answer depends on the other rows."""
    schema = model.schema
    used = {schema.names[at]: schema.columns[at] for at in model.used_columns}
    rows = read_as(
        path, {name: _kind(used[name]) if name in used else "text" for name in schema.names}
    )
    if rows.height == 0:
        raise DataError(f"{path} has no rows")
    rows = pl.DataFrame(
        [_as_known(cells, used[cells.name]) if cells.name in used else cells for cells in rows]
    )
    arrivals = model.arrive(rows, n_jobs)
    answers = pl.Series(model.answers(arrivals))
    if schema.classes:
        answers = pl.Series([not_a_formula(str(label)) for label in schema.classes]).gather(answers)
    columns = {"prediction": answers}
    if isinstance(model, VersionSpace):
        columns["status"] = pl.Series(model.statuses(arrivals))
    if proba:
        rates = model.probabilities(arrivals).T
        columns |= {f"p_{label}": pl.Series(rates[at]) for at, label in enumerate(schema.classes)}
    content = io.BytesIO()
    pl.DataFrame(columns).write_csv(content)
    return content.getvalue()


def _as_known(cells: pl.Series, column: Column) -> pl.Series:
    """CSV is read trimmed, but Parquet and the model's values may be padded."""
    known = {level for level in column.levels if isinstance(level, str)}
    if not known or cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    if cells.has_nulls() and not all(map(str.strip, known)):
        message = (
            f"blank cells in {column.name!r} are gaps, though blank text was a value in training"
        )
        warnings.warn(message, HornbeamWarning, stacklevel=2)
    text = cells.alias("").cast(pl.String)
    padded = respellings(text.unique().drop_nulls(), known)
    return text.replace(padded).alias(cells.name) if padded else cells


def _kind(column: Column) -> Kind:
    match column.kind:
        case "nominal" | "ordinal":
            return (
                "boolean"
                if column.levels == (False, True) and column.levels[0] is False
                else "text"
            )
        case "date" | "datetime":
            return "datetime"
    return "number"
