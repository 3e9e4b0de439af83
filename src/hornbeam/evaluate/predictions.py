"""Scores a file, as the command line does."""

import io
from pathlib import Path

import polars as pl

from hornbeam.data.cells import Kind
from hornbeam.data.files import read_as
from hornbeam.data.schema import Column
from hornbeam.errors import DataError
from hornbeam.model.base import Model
from hornbeam.text import not_a_formula


def predictions_csv(model: Model, path: Path, *, proba: bool, n_jobs: int | None) -> bytes:
    """The file is read by the model's schema, so no row's answer depends on the other rows."""
    schema = model.schema
    rows = read_as(path, {column.name: _kind(column) for column in schema.columns})
    if rows.height == 0:
        raise DataError(f"{path} has no rows")
    arrivals = model.arrive(rows, n_jobs)
    answers = pl.Series(model.answers(arrivals))
    if schema.classes:
        answers = pl.Series([not_a_formula(str(label)) for label in schema.classes]).gather(answers)
    columns = {"prediction": answers}
    if proba:
        rates = model.probabilities(arrivals).T
        columns |= {f"p_{label}": pl.Series(rates[at]) for at, label in enumerate(schema.classes)}
    content = io.BytesIO()
    pl.DataFrame(columns).write_csv(content)
    return content.getvalue()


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
