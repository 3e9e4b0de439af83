"""Scores a file, as the command line does."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import TypeAlias

import polars as pl

from hornbeam.data.table import Table, encode_quietly, warn_of_unseen
from hornbeam.model.base import Model
from hornbeam.model.scoring import Arrivals
from hornbeam.model.version_space import VersionSpace
from hornbeam.read.batches import read_batches
from hornbeam.read.options import Reading
from hornbeam.read.source import Place
from hornbeam.text import not_a_formula

Reasons: TypeAlias = Callable[[Table, Arrivals], pl.Series]


def model_batches(
    model: Model, path: Place, reading: Reading, also: Collection[str] = ()
) -> Iterator[pl.DataFrame]:
    used = [model.schema.names[at] for at in model.used_columns]
    return read_batches(path, model.schema, [*used, *also], reading)


def encoded_batches(
    model: Model, path: Place, reading: Reading, also: Collection[str] = ()
) -> Iterator[tuple[pl.DataFrame, Table]]:
    """Each part of a file, as read and as encoded. One warning counts all unseen values."""
    unseen = Counter[str]()
    for rows in model_batches(model, path, reading, also):
        yield rows, encode_batch(model, rows, unseen)
    warn_of_unseen(unseen)


def encode_batch(model: Model, rows: pl.DataFrame, unseen: Counter[str]) -> Table:
    """Adds to `unseen`."""
    table, counts = encode_quietly(model.schema, features(model, rows), model.used_columns)
    unseen.update(counts)
    return table


def features(model: Model, rows: pl.DataFrame) -> pl.DataFrame:
    """Columns that match by position must come without the target."""
    return rows if model.schema.named else rows.drop(model.schema.target, strict=False)


def scored_batches(
    model: Model, path: Place, reading: Reading, n_jobs: int | None, also: Collection[str] = ()
) -> Iterator[tuple[pl.DataFrame, Arrivals]]:
    """Each part of a file, and where its rows arrive."""
    for rows, table in encoded_batches(model, path, reading, also):
        yield rows, model.arrive_encoded(table, n_jobs)


def predictions_csv(
    model: Model,
    path: Place,
    reading: Reading,
    *,
    proba: bool,
    n_jobs: int | None,
    reasons: Reasons | None = None,
) -> Iterator[str]:
    for at, (_, table) in enumerate(encoded_batches(model, path, reading)):
        answers = answer_table(model, table, proba=proba, n_jobs=n_jobs, reasons=reasons)
        yield answers.write_csv(include_header=at == 0)


def answer_table(
    model: Model, table: Table, *, proba: bool, n_jobs: int | None, reasons: Reasons | None
) -> pl.DataFrame:
    arrivals = model.arrive_encoded(table, n_jobs)
    classes, answers = model.schema.classes, pl.Series(model.answers(arrivals))
    if classes:
        answers = pl.Series([not_a_formula(str(label)) for label in classes]).gather(answers)
    columns = {"prediction": answers}
    if isinstance(model, VersionSpace):
        columns["status"] = pl.Series(model.statuses(arrivals))
    if proba:
        rates = model.probabilities(arrivals).T
        columns |= {f"p_{label}": pl.Series(rates[at]) for at, label in enumerate(classes)}
    if reasons is not None:
        columns["reason"] = reasons(table, arrivals)
    return pl.DataFrame(columns)
