"""Makes up the row whose label would teach most: the one that comes nearest to an even vote."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise, product

import numpy as np

from hornbeam.data.columns import on_calendar
from hornbeam.data.schema import Column
from hornbeam.model.concepts.budget import MOST_STEPS, Budget
from hornbeam.model.concepts.census import Census, Sieves
from hornbeam.model.concepts.choices import Choices
from hornbeam.model.concepts.constraints import Constraint, any_known, over, under

# With more kinds of row than this, one column is changed at a time.
_MOST_TRIED = 4096


def made_up_query(census: Census) -> dict[int, float] | None:
    """Encoded values by column, or None if the members agree on every row that was tried."""
    budget = Budget(5 * MOST_STEPS)
    probes = [_probes(census, at) for at in census.columns]

    def imbalance(row: Sequence[Sieves]) -> int:
        return abs(2 * census.count(row, budget) - census.size)

    if math.prod(map(len, probes)) <= _MOST_TRIED:
        best: Sequence[Sieves] = min(product(*probes), key=imbalance)
    else:
        best = _descend(probes, imbalance)
    if imbalance(best) == census.size:
        return None
    return {at: own[kind] for at, own, kind in zip(census.columns, probes, best, strict=True)}


def _descend(
    probes: list[dict[Sieves, float]], imbalance: Callable[[Sequence[Sieves]], int]
) -> list[Sieves]:
    row = [next(iter(own)) for own in probes]
    while True:
        changed = (
            [*row[:place], kind, *row[place + 1 :]]
            for place, own in enumerate(probes)
            for kind in own
        )
        best = min(changed, key=imbalance)
        if imbalance(best) >= imbalance(row):
            return row
        row = best


def _probes(census: Census, at: int) -> dict[Sieves, float]:
    """One value for each way in which a column can sway the vote, starting inside S."""
    choices = census.choices
    column, own = choices.schema.columns[at], choices.tightest.get(at)
    values = [] if own is None else [own.low]
    values += [value for _, value in stretches(column, at, landmarks(choices, at))]
    only_a_gap_fails = own == any_known(at, column)
    if only_a_gap_fails or not values or (column.kind != "nominal" and choices.has_gaps(at)):
        values.append(math.nan)
    found: dict[Sieves, float] = {}
    for value in values:
        found.setdefault(census.accepting(at, value), value)
    return found


def landmarks(choices: Choices, at: int) -> list[float]:
    """The values of an ordered column at which some member has a bound."""
    own = choices.tightest.get(at)
    edges = choices.edges(at).tolist() if at in choices.columns else []
    return sorted({*edges, *(() if own is None else (own.low, own.high))})


def stretches(column: Column, at: int, marks: list[float]) -> list[tuple[Constraint, float]]:
    """A column's levels, or its landmarks and what lies around them, each with a value in it."""
    if column.has_levels:
        marks = list(map(float, range(len(column.levels))))
    parts = [Constraint(at, mark, mark) for mark in marks]
    if not column.has_levels and not marks:
        parts.append(any_known(at, column))
    elif not column.has_levels:
        parts += [over(at, column, a).meet(under(at, column, b)) for a, b in pairwise(marks)]
        parts += [under(at, column, marks[0]), over(at, column, marks[-1])]
    samples = ((part, _sample(column, part)) for part in sorted(parts))
    return [
        (part, value)
        for part, value in samples
        if part.accepts(value) and on_calendar(column, value)
    ]


def _sample(column: Column, part: Constraint) -> float:
    low, high = part.low, part.high
    if low == high:
        return low
    if math.isinf(low) and math.isinf(high):
        return 0.0
    if math.isinf(low) or math.isinf(high):
        end, side = (high, -1) if math.isinf(low) else (low, 1)
        value = end + side * max(1.0, abs(end) / 1000)
    else:
        value = low / 2 + high / 2
    with np.errstate(over="ignore"):
        value = float(np.float32(value)) if column.width == 32 else value
    return value if column.kind == "number" else float(math.floor(value))
