"""Scores and judges a Dask DataFrame by partition, with or without a client."""

from contextlib import nullcontext
from functools import partial
from typing import Any, Literal, TypeAlias, cast

import dask
import numpy as np
import pandas as pd

from hornbeam.cluster.frames import Part, by_partition
from hornbeam.cluster.session import current_client, using
from hornbeam.data.frames import open_frame
from hornbeam.data.table import match_columns
from hornbeam.evaluate.labelled import empty_tally, tally_table
from hornbeam.evaluate.tally import Tally, merge
from hornbeam.model.base import Model
from hornbeam.model.version_space import VersionSpace

Answer: TypeAlias = Literal["prediction", "part", "status", "proba", "log_proba"]

_FAN_IN = 8


def lazily(model: Model, X: Any, answer: Answer) -> Any:
    """A Dask Series, or a DataFrame of probabilities, with the index and partitions of X."""
    positions = match_columns(model.schema, open_frame(X._meta))
    if positions is not None and model.schema.named and len(positions) < len(X.columns):
        X = X[list(X.columns[positions])]  # so that Dask reads no other column
    shared = dask.delayed(model, traverse=False)  # one task, on which all partitions depend
    return X.map_partitions(_answers, shared, answer, meta=_answers(X._meta, model, answer))


def _answers(rows: Any, model: Model, answer: Answer) -> Any:
    # The columns of an empty partition may be of any type, so they are not read.
    arrivals = model.arrive(rows if len(rows) else _no_rows(model), 1)
    if answer in ("proba", "log_proba"):
        rates = model.probabilities(arrivals)
        with np.errstate(divide="ignore"):
            rates = np.log(rates) if answer == "log_proba" else rates
        return pd.DataFrame(rates, rows.index, list(model.schema.classes))
    if answer == "part":
        return pd.Series(arrivals.leaves, rows.index, np.intp, answer)
    if answer == "status":
        return pd.Series(cast(VersionSpace, model).statuses(arrivals), rows.index, str, answer)
    found = model.answers(arrivals)
    if model.schema.classes:  # the type comes from all labels, so it is that of every partition
        found = pd.Series(model.classes).array.take(found)
    return pd.Series(found, rows.index, found.dtype, answer)


def _no_rows(model: Model) -> Any:
    return np.empty((0, len(model.schema.columns)))


def tally_partitions(model: Model, X: Any, y: Any, sample_weight: Any) -> Tally:
    tallies = by_partition(partial(_tally, model), X, y, sample_weight)
    while len(tallies) > 1:
        starts = range(0, len(tallies), _FAN_IN)
        tallies = [dask.delayed(merge)(tallies[at : at + _FAN_IN]) for at in starts]
    client = current_client()
    with nullcontext() if client is None else using(client):
        return cast(Tally, tallies[0].compute())


def _tally(model: Model, part: Part) -> Tally:
    if len(part.target) == 0:
        return empty_tally(model)
    return tally_table(model, part.data, part.target, part.weights, 1)
