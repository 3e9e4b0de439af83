"""What a hypothesis may say of each column, and which negatives that lets through.

A set of negatives is an int, with a bit for each.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Bools, Floats
from hornbeam.data.schema import Schema
from hornbeam.model.concepts.constraints import Conjunct, Constraint, any_known, over, under
from hornbeam.model.concepts.negatives import Differences, column_of


class Cut(NamedTuple):
    """One way to shut out negatives. A bound stops just short of those at `edge`."""

    constraint: Constraint
    edge: float | None = None


class Choices:
    """Bounds could stand anywhere, so only these count: S's, one just short of a negative, none."""

    def __init__(self, schema: Schema, specific: Conjunct, negatives: Differences) -> None:
        self.schema, self.specific = schema, specific
        self.n_negatives = len(negatives.marks)
        self.everyone = (1 << self.n_negatives) - 1
        self.tightest = {one.column: one for one in specific or ()}
        self.columns = list(range(len(schema.columns)) if specific is None else self.tightest)
        # A large table's columns and sets would fill the memory if all were kept.
        room = 2**25 // (self.n_negatives + 1) + 1
        self.values = lru_cache(room)(partial(column_of, schema, specific, negatives))
        self.passed = lru_cache(64 * room)(self._passed)

    def _passed(self, one: Constraint | None) -> int:
        return self.everyone if one is None else as_set(one.accepts(self.values(one.column)))

    def options(self, at: int) -> Iterator[Constraint | None]:
        """All that may be said of a column. The last is None, for `?`."""
        column, own = self.schema.columns[at], self.tightest.get(at)
        if column.kind == "nominal":
            yield from self._levels(at)
        else:
            whole = any_known(at, column)
            lows, highs = ([cut.constraint for cut in side] for side in self._bounds(at))
            if own is not None:
                lows.append(whole._replace(low=own.low))
                highs.append(whole._replace(high=own.high))
            for low, high in product(*(dict.fromkeys([*s[::-1], whole]) for s in (lows, highs))):
                both = low.meet(high)
                if not both.is_empty and (both != whole or both == own or self.has_gaps(at)):
                    yield both
        yield None

    def cuts(self, at: int) -> list[Cut]:
        column = self.schema.columns[at]
        if column.kind == "nominal":
            return [Cut(one) for one in self._levels(at)]
        lows, highs = self._bounds(at)
        known = [Cut(any_known(at, column))] if self.has_gaps(at) else []
        return [cut for cut in (*known, *lows, *highs) if not cut.constraint.is_empty]

    def has_gaps(self, at: int) -> bool:
        return bool(np.isnan(self.values(at)).any())

    def edges(self, at: int) -> Floats:
        """The negatives' values that lie outside S, in order."""
        values, own = np.unique(self.values(at)), self.tightest.get(at)
        values = values[values == values]
        return np.asarray(values if own is None else values[~own.accepts(values)])

    def _levels(self, at: int) -> list[Constraint]:
        if at in self.tightest:
            return [self.tightest[at]]
        levels = map(float, range(len(self.schema.columns[at].levels)))
        return [Constraint(at, level, level) for level in levels]

    def _bounds(self, at: int) -> tuple[list[Cut], list[Cut]]:
        """The lower bounds and the upper ones, loosest first."""
        column, own, edges = self.schema.columns[at], self.tightest.get(at), self.edges(at).tolist()
        lows = (edge for edge in edges if own is None or edge < own.low)
        highs = (edge for edge in reversed(edges) if own is None or edge > own.high)
        return (
            [Cut(over(at, column, edge), edge) for edge in lows],
            [Cut(under(at, column, edge), edge) for edge in highs],
        )


def as_set(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def first_of(negatives: int) -> int:
    return (negatives & -negatives).bit_length() - 1
