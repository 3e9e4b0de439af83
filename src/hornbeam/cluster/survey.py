"""Encodes each partition by itself, and then all of them alike."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hornbeam.arrays import Floats, Ints
from hornbeam.cluster.frames import Part
from hornbeam.data.columns import MOST_LEVELS
from hornbeam.data.examples import (
    MOST_CLASSES,
    Examples,
    checked_weights,
    gather_examples,
    in_quanta,
)
from hornbeam.data.frames import open_frame
from hornbeam.data.joining import common_column, recoded
from hornbeam.data.schema import Column, Level, Schema
from hornbeam.data.table import Categorical, Table, listing
from hornbeam.errors import DataError


class Encoded(NamedTuple):
    examples: Examples | None  # under a schema of their own, and with weights as they were given
    n_rows: int  # those of weight 0 too


class Survey(NamedTuple):
    """What the client learns of a partition."""

    schema: Schema | None  # None if it has no row to learn from
    blank: frozenset[str]  # the columns that hold only gaps
    n_rows: int
    n_examples: int = 0
    whole: bool = True  # its weights are
    heaviest: float = 0.0


def encode(part: Part, categorical: Categorical, regression: bool) -> Encoded:
    n_rows = open_frame(part.data).n_rows
    weights = None if part.weights is None else checked_weights(part.weights, n_rows)
    if n_rows == 0 or (weights is not None and not weights.any()):
        return Encoded(None, n_rows)
    kept = None if weights is None else weights > 0
    found = gather_examples(
        part.data, part.target, kept, categorical=categorical, regression=regression
    )
    table = Table([np.ascontiguousarray(each) for each in found.table.columns], found.table.n_rows)
    own = found.weights if weights is None else weights[kept]
    return Encoded(found._replace(table=table, weights=own), n_rows)


def survey(encoded: Encoded) -> Survey:
    if (examples := encoded.examples) is None:
        return Survey(None, frozenset(), encoded.n_rows)
    schema, weights = examples.schema, examples.weights
    columns = zip(schema.names, examples.table.columns, strict=True)
    blank = frozenset(
        name for name, cells in columns if np.isnan(cells[0]) and np.isnan(cells).all()
    )
    whole = bool((weights == np.rint(weights)).all())
    return Survey(schema, blank, encoded.n_rows, len(weights), whole, float(weights.max()))


class Agreement:
    """The schema of the whole table, as its partitions are added."""

    def __init__(self, first: Schema, blank: frozenset[str]) -> None:
        self.schema, self._blank = first, blank

    def add(self, own: Schema, blank: frozenset[str]) -> None:
        schema, theirs = self.schema, dict(zip(own.names, own.columns, strict=True))
        if lacking := [name for name in schema.names if name not in theirs]:
            raise DataError(f"it lacks columns that the first part has: {listing(lacking)}")
        if extra := sorted(theirs.keys() - set(schema.names)):
            raise DataError(f"it has columns that the first part lacks: {listing(extra)}")
        columns = tuple(
            _common(old, theirs[old.name], (old.name in self._blank, old.name in blank))
            for old in schema.columns
        )
        classes = _union(schema.classes, own.classes, f"the target {schema.target!r}", MOST_CLASSES)
        if len({isinstance(label, str) for label in classes}) > 1:
            raise DataError(f"Unknown label type: {schema.target!r} mixes numbers and text")
        self.schema = replace(schema, columns=columns, classes=classes)
        self._blank &= blank


def _common(old: Column, new: Column, blank: tuple[bool, bool]) -> Column:
    if old.kind == new.kind == "nominal":  # within one table, levels match only if they are equal
        levels = _union(old.levels, new.levels, f"column {old.name!r}", MOST_LEVELS)
        return replace(old, levels=levels)
    return common_column(old, new, blank)


def _union(
    old: tuple[Level, ...], new: tuple[Level, ...], what: str, most: int
) -> tuple[Level, ...]:
    if old == new or not old or not new:
        return old or new
    every = {*old, *new}
    if len(every) > most:
        raise DataError(f"{what} has more than {most:,} different values, which is the limit")
    return tuple(sorted(every, key=lambda level: (isinstance(level, str), level)))


def exact_sum(encoded: Encoded, heaviest: float) -> list[float]:
    """Floats that add up, with no rounding, to the weights over the heaviest."""
    weights = [] if encoded.examples is None else (encoded.examples.weights / heaviest).tolist()
    terms: list[float] = []
    while term := math.fsum([*weights, *(-each for each in terms)]):
        terms.append(term)
    return terms


def conform(
    encoded: Encoded, schema: Schema, quantum: float, rescale: Callable[[Floats], Floats] | None
) -> Examples:
    own = encoded.examples
    assert own is not None
    places = {name: at for at, name in enumerate(own.schema.names)}
    columns = [
        recoded(
            own.schema.columns[places[wider.name]], own.table.columns[places[wider.name]], wider
        )
        for wider in schema.columns
    ]
    targets = _relabelled(own, schema.classes) if schema.classes else own.targets
    weights = own.weights if rescale is None else in_quanta(rescale(own.weights), quantum)
    return Examples(schema, Table(columns, own.table.n_rows), targets, weights, quantum, own.kept)


def _relabelled(examples: Examples, classes: Sequence[Level]) -> Ints:
    if examples.schema.classes == classes:
        return examples.targets.astype(np.int32, copy=False)
    places = {label: at for at, label in enumerate(classes)}
    own = np.array([places[label] for label in examples.schema.classes], np.int32)
    return np.asarray(own.take(examples.targets))
