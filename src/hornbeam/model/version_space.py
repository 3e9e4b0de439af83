"""A fitted version space, held as S and the minimal negatives. G is listed only when asked."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, cast

import numpy as np

from hornbeam.arrays import Array, Bools, Floats, Ints
from hornbeam.data.columns import comparable, decoded
from hornbeam.data.frames import is_dask
from hornbeam.data.table import Table
from hornbeam.errors import TooLargeError
from hornbeam.model.base import Lazy
from hornbeam.model.concepts.budget import Budget
from hornbeam.model.concepts.census import Census, members
from hornbeam.model.concepts.choices import Choices
from hornbeam.model.concepts.constraints import Conjunct
from hornbeam.model.concepts.general import general_boundary
from hornbeam.model.concepts.negatives import Differences, differences, ruled_out
from hornbeam.model.concepts.notation import Hypotheses, notation
from hornbeam.model.concepts.queries import made_up_query
from hornbeam.model.conjunction import ACCEPTED, REJECTED, Conjunction
from hornbeam.model.scoring import Arrivals
from hornbeam.threads import Team

MOST_SHOWN = 10
_STEPS_TO_SHOW = 200_000


class _Arrivals(Arrivals):
    """Keeps the rows, since a vote costs too much to take unasked."""

    table: Table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class VersionSpace(Conjunction):
    """Every conjunction that fits the training rows. It predicts positive only if all agree."""

    kind = "version space"

    marks: Array  # with `values`, the negatives as `Differences`
    values: Floats

    @property
    def general(self) -> Hypotheses:
        """G: the most general members."""
        return Hypotheses(
            self.schema,
            lambda: general_boundary(self.choices, Budget(math.inf)),
            lambda: "{" + ", ".join(self.general_texts()) + "}",
        )

    @property
    def members(self) -> Hypotheses:
        """Every hypothesis that fits, starting with S."""

        def text() -> str:
            first = [notation(self.schema, one) for one in self.first_members(MOST_SHOWN + 1)]
            first[MOST_SHOWN:] = ["... and more"] if first[MOST_SHOWN:] else []
            return "{" + ", ".join(first) + "}"

        return Hypotheses(self.schema, lambda: members(self.choices), text)

    @property
    def n_hypotheses(self) -> int:
        """The exact number of members. Past the limit on work, a `TooLargeError`."""
        return self._census.size

    @property
    def gives_rates(self) -> bool:
        return False  # its probabilities are votes

    @property
    def converged(self) -> bool:
        return len(self.first_members(2)) == 1

    def status(self, X: Any) -> Array | Lazy:
        """For each row, "yes" or "no" if the members all say so, and otherwise "undecided"."""
        return self.lazily(X, "status") if is_dask(X) else self.statuses(self.arrive(X, None))

    def votes(self, X: Any) -> list[int]:
        """How many of the `n_hypotheses` members accept each row."""
        arrivals = self.arrive(X, None)
        votes = np.zeros(len(arrivals.leaves), object)
        votes[arrivals.leaves == ACCEPTED] = self.n_hypotheses
        rows = self._undecided(arrivals)
        votes[rows] = self._votes(arrivals, rows)
        return list(votes)

    def best_query(self, pool: Any) -> int | None:
        """The position of the row with the most even vote. None if no row is undecided."""
        arrivals = self.arrive(pool, None)
        rows = self._undecided(arrivals)
        imbalance = [abs(2 * vote - self.n_hypotheses) for vote in self._votes(arrivals, rows)]
        return int(rows[imbalance.index(min(imbalance))]) if imbalance else None

    def make_query(self) -> dict[str, Any] | None:
        """A made-up row with a vote as even as can be found. None if there is nothing to ask."""
        found = None if self.converged else made_up_query(self._census)
        if found is None:
            return None
        return {
            column.name: decoded(column, found.get(at, 0.0 if column.levels else math.nan))
            for at, column in enumerate(self.schema.columns)
        }

    @cached_property
    def used_columns(self) -> list[int]:
        return self.choices.columns

    @cached_property
    def choices(self) -> Choices:
        return Choices(self.schema, self.constraints, Differences(self.marks, self.values))

    def arrivals(self, table: Table, team: Team) -> Arrivals:
        arrivals = _Arrivals(*super().arrivals(table, team))
        arrivals.table = table
        return arrivals

    def statuses(self, arrivals: Arrivals) -> Array:
        places = arrivals.leaves.copy()
        places[self._undecided(arrivals)] = 2
        return np.array(["yes", "no", "undecided"]).take(places)

    def probabilities(self, arrivals: Arrivals) -> Floats:
        """The share of the members that vote for each class."""
        rates, rows = super().probabilities(arrivals), self._undecided(arrivals)
        shares = np.array([vote / self.n_hypotheses for vote in self._votes(arrivals, rows)])
        rates[rows, self.positive], rates[rows, 1 - self.positive] = shares, 1 - shares
        return rates

    def first_members(self, most: int) -> list[Conjunct]:
        return list(islice(members(self.choices), most))

    @cached_property
    def first_general(self) -> tuple[list[Conjunct], str]:
        """The members of G that are shown, and a remark if they may not be all."""
        found: list[Conjunct] = []
        with suppress(TooLargeError):
            for member in general_boundary(self.choices, Budget(_STEPS_TO_SHOW)):
                if len(found) == MOST_SHOWN:
                    return found, "... and more"
                found.append(member)
            return found, ""
        return found, "... the search for more was cut short"

    def general_texts(self) -> list[str]:
        found, remark = self.first_general
        return [*(notation(self.schema, one) for one in found), *([remark] if remark else [])]

    @cached_property
    def _census(self) -> Census:
        return Census(self.choices)

    def _undecided(self, arrivals: Arrivals) -> Ints:
        rows = np.flatnonzero(arrivals.leaves == REJECTED)
        asked = differences(self.schema, self.constraints, cast(_Arrivals, arrivals).table, rows)
        negatives = Differences(self.marks, self.values)
        refused: Bools = ruled_out(self.schema, self.constraints, negatives, asked)
        return rows[~refused]

    def _votes(self, arrivals: Arrivals, rows: Ints) -> list[int]:
        if len(rows) == 0:
            return []
        cells, census = cast(_Arrivals, arrivals).table.columns, self._census
        return census.votes(
            [comparable(self.schema.columns[at], cells[at][rows]) for at in census.columns]
        )

    def _body(self, yes: str, no: str) -> Iterator[str]:
        yield f"S = {notation(self.schema, self.constraints)}"
        for place, text in enumerate(self.general_texts()):
            yield f"{'   ' if place else 'G ='} {text}"
        if self.converged:
            yield f"It has converged: a row that S accepts is {yes}, and any other is {no}."
        else:
            yield f"A row that S accepts is {yes}, and one that no member of G accepts is {no}."
            yield f"Any other is undecided, and is predicted {no}."
