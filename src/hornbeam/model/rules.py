"""A fitted list or set of rules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.data.table import Table
from hornbeam.model import lowering, outline
from hornbeam.model.base import Model, frozen
from hornbeam.model.conditions import Complex, n_conditions
from hornbeam.model.decision import as_rates, smoothed_rates, smoothing
from hornbeam.model.scoring import Arrivals, Scorer
from hornbeam.threads import Team


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rules(Model):
    """In a list the first rule that matches decides. In a set, those that match add their counts.

    `totals` has a row for each rule, one for the rows that match none, and last one for all rows.
    """

    kind = "rules"
    _ALL_ROWS = -1

    complexes: tuple[Complex, ...]
    ordered: bool

    @cached_property
    def n_conditions(self) -> int:
        return sum(map(n_conditions, self.complexes))

    @property
    def deciding_parts(self) -> list[int]:
        return list(range(len(self.complexes) + 1))

    @cached_property
    def rates(self) -> Floats:
        if self.ordered:
            return frozen(smoothed_rates(self._counts, self.overall, self.stakes))
        return frozen(as_rates(self._counts + self.added))

    @cached_property
    def added(self) -> Floats:
        """A set smooths every vote alike, and so little that no rule alone is overturned."""
        return frozen(smoothing(self._counts, self.overall, self.stakes).min(axis=0))

    @cached_property
    def _counts(self) -> Floats:
        """If every training row matched some rule, the default has the counts of all rows."""
        return np.where(self.weights[:, None] > 0, self.totals, self.overall)

    @cached_property
    def used_columns(self) -> list[int]:
        return sorted({selector.column for complex_ in self.complexes for selector in complex_})

    def arrivals(self, table: Table, team: Team) -> Arrivals:
        if self.ordered:
            return self._scorers[0].run(table, team)
        first = np.full(table.n_rows, len(self.complexes), np.int32)
        counts, several = np.zeros((table.n_rows, self.totals.shape[1])), np.zeros(len(first), bool)
        for rule in reversed(range(len(self.complexes))):
            rows = np.flatnonzero(self._scorers[rule].run(table, team).leaves == 0)
            several[rows] = first[rows] < len(self.complexes)
            first[rows] = rule
            counts[rows] += self.totals[rule]
        rows = np.flatnonzero(several)
        return Arrivals(first, rows, as_rates(counts[rows] + self.added))

    @cached_property
    def _scorers(self) -> list[Scorer]:
        lists = [self.complexes] if self.ordered else [(complex_,) for complex_ in self.complexes]
        return [lowering.list_scorer(self.schema, complexes) for complexes in lists]

    def __str__(self) -> str:
        return "\n".join(outline.rule_lines(self))
