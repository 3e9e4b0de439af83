"""Scores a file, as the command line does."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator

import polars as pl

from hornbeam.errors import UnseenWarning
from hornbeam.model.base import Model
from hornbeam.model.scoring import Arrivals
from hornbeam.model.version_space import VersionSpace
from hornbeam.read.batches import read_batches
from hornbeam.read.options import Reading
from hornbeam.read.source import Place
from hornbeam.text import not_a_formula


def scored_batches(
    model: Model, path: Place, reading: Reading, n_jobs: int | None, also: Collection[str] = ()
) -> Iterator[tuple[pl.DataFrame, Arrivals]]:
    """Each part of a file, and where its rows arrive. One warning counts all unseen values."""
    used, unseen = [model.schema.names[at] for at in model.used_columns], Counter[str]()
    for rows in read_batches(path, model.schema, [*used, *also], reading):
        with warnings.catch_warnings(record=True, action="always") as caught:
            arrivals = model.arrive(rows, n_jobs)
        for warning in caught:
            if isinstance(warning.message, UnseenWarning):
                unseen.update(warning.message.counts)
            else:
                warnings.warn(warning.message, stacklevel=2)
        yield rows, arrivals
    if unseen:
        warnings.warn(UnseenWarning(unseen), stacklevel=2)


def predictions_csv(
    model: Model, path: Place, reading: Reading, *, proba: bool, n_jobs: int | None
) -> Iterator[str]:
    for at, (_, arrivals) in enumerate(scored_batches(model, path, reading, n_jobs)):
        yield _answers(model, arrivals, proba=proba).write_csv(include_header=at == 0)


def _answers(model: Model, arrivals: Arrivals, *, proba: bool) -> pl.DataFrame:
    classes, answers = model.schema.classes, pl.Series(model.answers(arrivals))
    if classes:
        answers = pl.Series([not_a_formula(str(label)) for label in classes]).gather(answers)
    columns = {"prediction": answers}
    if isinstance(model, VersionSpace):
        columns["status"] = pl.Series(model.statuses(arrivals))
    if proba:
        rates = model.probabilities(arrivals).T
        columns |= {f"p_{label}": pl.Series(rates[at]) for at, label in enumerate(classes)}
    return pl.DataFrame(columns)
