"""Hypotheses as users get them: dicts that print in Mitchell's notation."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from hornbeam.data.columns import decoded
from hornbeam.data.schema import Column, Schema
from hornbeam.model.concepts.constraints import Conjunct, Constraint, any_known
from hornbeam.model.conditions import as_text, value_text

# Past this many places nobody can count along to a column, so each constraint names its own.
MOST_PLACES = 40


class Interval(NamedTuple):
    """Known values from `low` to `high`. An end that is None has no bound."""

    low: Any
    high: Any
    low_open: bool = False
    high_open: bool = False


class Hypothesis(dict[str, Any]):
    """From column to value or `Interval`. Columns that take anything, `?`, are left out."""

    _text: str

    def __repr__(self) -> str:
        return self._text


class Hypotheses:
    """Listed afresh, and lazily, each time that they are iterated. None stands for ∅."""

    def __init__(
        self, schema: Schema, listing: Callable[[], Iterator[Conjunct]], text: Callable[[], str]
    ) -> None:
        self._schema, self._listing, self._text = schema, listing, text

    def __iter__(self) -> Iterator[Hypothesis | None]:
        return (as_dict(self._schema, member) for member in self._listing())

    def __repr__(self) -> str:
        return self._text()


def as_dict(schema: Schema, hypothesis: Conjunct) -> Hypothesis | None:
    if hypothesis is None:
        return None
    found = Hypothesis()
    found._text = notation(schema, hypothesis)
    for one in hypothesis:
        column = schema.columns[one.column]
        low = None if one.low == -math.inf and not one.low_open else decoded(column, one.low)
        high = None if one.high == math.inf and not one.high_open else decoded(column, one.high)
        interval = Interval(low, high, one.low_open, one.high_open)
        found[column.name] = low if column.kind == "nominal" else interval
    return found


def heading(schema: Schema) -> str:
    """What the places of `notation` stand for."""
    if len(schema.columns) > MOST_PLACES:
        return f"Of {len(schema.columns):,} columns, those that a hypothesis leaves out are ?."
    return bracketed(list(map(as_text, schema.names)))


def notation(schema: Schema, hypothesis: Conjunct) -> str:
    if len(schema.columns) > MOST_PLACES:
        return bracketed(["∅"] if hypothesis is None else _named(schema, hypothesis) or ["?"])
    places = ["∅" if hypothesis is None else "?"] * len(schema.columns)
    for one in hypothesis or ():
        places[one.column] = constraint_text(schema.columns[one.column], one)
    return bracketed(places)


def _named(schema: Schema, constraints: tuple[Constraint, ...]) -> list[str]:
    texts = [
        f"{as_text(schema.names[one.column])}: {constraint_text(schema.columns[one.column], one)}"
        for one in constraints[:MOST_PLACES]
    ]
    n_more = len(constraints) - len(texts)
    return [*texts, f"... and {n_more:,} more"] if n_more else texts


def bracketed(places: list[str]) -> str:
    return f"⟨{', '.join(places)}⟩"


def constraint_text(column: Column, one: Constraint) -> str:
    if one.low == one.high:
        return place_text(column, one.low)
    if one == any_known(one.column, column):
        return "not missing"
    if one.low == -math.inf and not one.low_open:
        return f"{'<' if one.high_open else '<='} {place_text(column, one.high)}"
    if one.high == math.inf and not one.high_open:
        return f"{'>' if one.low_open else '>='} {place_text(column, one.low)}"
    ends = f"{place_text(column, one.low)}, {place_text(column, one.high)}"
    return f"{'(' if one.low_open else '['}{ends}{')' if one.high_open else ']'}"


def place_text(column: Column, value: float) -> str:
    """A level is quoted if it could be taken for the notation's own signs."""
    text = value_text(column, value)
    return f'"{text}"' if text in ("?", "∅", "not missing") else text
