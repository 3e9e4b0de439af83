"""A fitted conjunction: the most specific hypothesis that covers the positives."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.data.table import Table
from hornbeam.model.base import Model, frozen
from hornbeam.model.concepts.constraints import Conjunct, accepted_rows, as_selector
from hornbeam.model.concepts.notation import Hypothesis, as_dict, heading, notation
from hornbeam.model.conditions import Complex, as_text, n_conditions
from hornbeam.model.outline import headline
from hornbeam.model.scoring import Arrivals
from hornbeam.text import printable
from hornbeam.threads import Team

ACCEPTED, REJECTED = 0, 1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Conjunction(Model):
    """Predicts the positive class for the rows that S accepts, and the other class for the rest.

    Those are its two parts. `totals` has a single row, for all training rows.
    """

    kind = "hypothesis"

    positive: int  # a position in `classes`
    constraints: Conjunct  # S

    @property
    def specific(self) -> Hypothesis | None:
        """S, or None before any positive."""
        return as_dict(self.schema, self.constraints)

    @cached_property
    def complex(self) -> Complex | None:
        """What a row must pass to be predicted positive. None if no row is."""
        if self.constraints is None:
            return None
        return tuple(as_selector(self.schema.columns[one.column], one) for one in self.constraints)

    @cached_property
    def verdicts(self) -> Array:
        return frozen(np.array([self.positive, 1 - self.positive]))

    @cached_property
    def rates(self) -> Floats:
        return frozen(np.eye(2)[self.verdicts])

    @cached_property
    def n_conditions(self) -> int:
        return n_conditions(self.complex or ())

    @property
    def deciding_parts(self) -> list[int]:
        return [ACCEPTED, REJECTED]

    @cached_property
    def used_columns(self) -> list[int]:
        return [one.column for one in self.constraints or ()]

    def arrivals(self, table: Table, team: Team) -> Arrivals:
        parts: Ints = np.full(table.n_rows, REJECTED, np.int32)
        parts[accepted_rows(self.schema, self.constraints, table)] = ACCEPTED
        return Arrivals(parts, parts[:0], np.empty(0))

    def _body(self, yes: str, no: str) -> Iterator[str]:
        yield f"h = {notation(self.schema, self.constraints)}"
        yield f"A row that h accepts is {yes}, and any other is {no}."

    def __str__(self) -> str:
        yes, no = (as_text(self.schema.classes[at]) for at in self.verdicts)
        names = f"    {heading(self.schema)}"
        gaps = "A missing value, or one never seen, satisfies only ?."
        lines = (headline(self), names, *self._body(yes, no), gaps, *map(printable, self.notes))
        return "\n".join(lines)
