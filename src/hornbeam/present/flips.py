"""The smallest change to a row that gives another decision: fewest columns, then least moved."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from hornbeam.arrays import Array, Floats
from hornbeam.data.columns import comparable, decoded, on_calendar
from hornbeam.data.schema import Column
from hornbeam.data.table import Table
from hornbeam.model.conditions import Selector, as_text, single_conditions, value_text
from hornbeam.model.selectors import passes
from hornbeam.present.regions import Region, Regions
from hornbeam.threads import Team

# Past one column, every change is tried only while there are no more than this many.
_MOST_TRIALS = 50_000
_A_YEAR = {"date": 365.0, "datetime": 365 * 86_400e6}

_Values: TypeAlias = dict[int, Floats]  # encoded, by column


@dataclass(frozen=True)
class Flip:
    changes: dict[str, Any]  # the new value of each column that changes
    prediction: Any  # what the model gives for the changed row
    words: str


class Flipper:
    def __init__(self, regions: Regions) -> None:
        self._regions, self._model = regions, regions.model
        self._columns = regions.model.schema.columns

    def smallest(self, table: Table, row: int, answer: Any) -> Flip | None:
        """`answer` is the row's own, as `Model.answers` gives it."""
        own = {
            at: comparable(self._columns[at], table.columns[at][row : row + 1])
            for at in self._model.used_columns
        }
        options = {
            at: _options(self._columns[at], cuts, own[at]) for at, cuts in self._cuts.items()
        }
        for trials in self._rounds(own, options, answer):
            answers = self._answers(trials)
            flipped = np.flatnonzero(answers != answer)
            if len(flipped):
                moves = np.array([_moves(self._columns[at], own[at], trials[at]) for at in own])
                moved = np.array([_differs(own[at], trials[at]) for at in own])
                sizes = moved.sum(axis=0)[flipped], (moves * moved).sum(axis=0)[flipped]
                best = flipped[np.lexsort(sizes[::-1])[0]]
                changed = [at for at, did in zip(own, moved[:, best], strict=True) if did]
                return self._flip({at: trials[at][best] for at in changed}, answers[best].item())
        return None

    @cached_property
    def _cuts(self) -> dict[int, Floats]:
        found: dict[int, set[float]] = {}
        for part in self._model.deciding_parts:
            passed, failed = self._regions.of(part)
            for one in {*passed.values(), *(one for each in failed for one in each)}:
                bounds = (b for b in (one.above, one.at_most) if b is not None and b < math.inf)
                found.setdefault(one.column, set()).update(bounds)
        return {at: np.array(sorted(cuts)) for at, cuts in sorted(found.items())}

    def _rounds(self, own: _Values, options: _Values, answer: Any) -> Iterator[_Values]:
        """All changes of one column, of two, and so on; then a move into each other part."""
        counts = np.ones(1)  # of the changes of each size
        for values in options.values():
            counts = np.minimum(np.convolve(counts, [1, len(values)]), _MOST_TRIALS + 1)
        movable = [at for at, values in options.items() if len(values)]
        for size in range(1, len(movable) + 1):
            if size > 1 and counts[size] > _MOST_TRIALS:
                break
            yield _stacked(own, (_grid(options, some) for some in combinations(movable, size)))
        others = [at for at in self._model.deciding_parts if self._model.verdicts[at] != answer]
        if options and others:
            yield _stacked(own, (self._into(self._regions.of(at), own, options) for at in others))

    def _into(self, region: Region, own: _Values, options: _Values) -> _Values:
        """The row, moved as little as each condition asks. A complex is broken greedily."""
        regions, passed = self._regions, region.passed
        row = own | {at: self._nearest(one, own, options) for at, one in passed.items()}
        for complex_ in region.failed:
            ways = [regions.opposite(one) for one in single_conditions(complex_)]
            ways = [one for one in ways if not regions.excludes(passed, one)]
            ways.sort(key=lambda s: not passes(self._columns[s.column], s, row[s.column])[0])
            for one in ways[:1]:
                passed = regions.merged(passed, [one])
                row[one.column] = self._nearest(passed[one.column], own, options)
        return row

    def _nearest(self, selector: Selector, own: _Values, options: _Values) -> Floats:
        """A gap, if no known value passes."""
        column, value = self._columns[selector.column], own[selector.column]
        values = np.concatenate([value, options[selector.column]])
        values = values[passes(column, selector, values)]
        if len(values) == 0:
            return np.full_like(value, np.nan)
        return np.asarray(
            values[[(_moves(column, value, values) * _differs(value, values)).argmin()]]
        )

    def _answers(self, trials: _Values) -> Array:
        columns = [trials.get(at, np.empty(0)) for at in range(len(self._columns))]
        table = Table(columns, max(map(len, columns)))
        return self._model.answers(self._model.arrivals(table, Team()))

    def _flip(self, values: dict[int, Any], answer: Any) -> Flip:
        pairs = [(self._columns[at], value) for at, value in values.items()]
        return Flip(
            {column.name: decoded(column, float(value)) for column, value in pairs},
            self._model.prediction_of(answer),
            " and ".join(f"{as_text(c.name)} were {_value_words(c, value)}" for c, value in pairs),
        )


def _options(column: Column, cuts: Floats, own: Floats) -> Floats:
    """Every other level; or, for each cut, the nearest value on its far side."""
    if column.has_levels:
        values = np.arange(len(column.levels), dtype=own.dtype)
        return np.asarray(values[values != own])
    if column.kind == "number":
        under = cuts.astype(own.dtype)
        with np.errstate(over="ignore"):
            over = np.nextafter(under, np.array(np.inf, own.dtype))
    else:
        under, over = np.floor(cuts), np.ceil(np.nextafter(cuts, np.inf))
    if not np.isnan(own[0]):
        beyond = np.where(own > under, under, over)
    else:
        beyond = np.concatenate([under, over]) if len(cuts) else np.zeros(1, own.dtype)
    return np.asarray(beyond[on_calendar(column, beyond)])


def _grid(options: _Values, columns: tuple[int, ...]) -> _Values:
    grids = np.meshgrid(*(options[at] for at in columns))
    return {at: grid.ravel() for at, grid in zip(columns, grids, strict=True)}


def _stacked(own: _Values, blocks: Iterable[_Values]) -> _Values:
    """Copies of the row, with the values of each block in some columns."""
    sized = [(block, len(next(iter(block.values())))) for block in blocks]
    trials, start = {at: own[at].repeat(sum(n for _, n in sized)) for at in own}, 0
    for block, n_rows in sized:
        for at, values in block.items():
            trials[at][start : start + n_rows] = values
        start += n_rows
    return trials


def _differs(own: Floats, values: Floats) -> Array:
    return np.asarray(~np.isnan(values) if np.isnan(own[0]) else values != own)


def _moves(column: Column, own: Floats, values: Floats) -> Floats:
    """From 0 to 1. A model keeps no column's spread, so a number's move is relative to its size."""
    if column.kind == "nominal":
        return np.ones(len(values))
    with np.errstate(all="ignore"):
        step = np.abs(values.astype(np.float64) - own)
        if column.kind == "number":
            scale = abs(float(own[0])) or 1.0
        else:
            scale = _A_YEAR.get(column.kind, len(column.levels))
        return np.asarray(np.nan_to_num(step / (step + scale), nan=1.0))


def _value_words(column: Column, value: Any) -> str:
    """The float beside a round number is named after it."""
    text = value_text(column, value)
    if column.kind == "number" and np.isfinite(value):
        for side, toward in (("over", -np.inf), ("under", np.inf)):
            with np.errstate(over="ignore"):
                beside = value_text(column, np.nextafter(value, type(value)(toward)))
            if len(beside) + 3 < len(text):
                return f"just {side} {beside}"
    return text
