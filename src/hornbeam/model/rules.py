"""A fitted list or set of rules."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.data.table import Table
from hornbeam.model import lowering, outline
from hornbeam.model.base import Model, frozen
from hornbeam.model.conditions import Complex, n_conditions
from hornbeam.model.decision import as_rates, smoothed_rates, smoothing
from hornbeam.model.scoring import Arrivals, Scorer
from hornbeam.model.selectors import passes
from hornbeam.threads import Team

_BLOCK = 1 << 16  # rows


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
            return self._scorer.run(table, team)
        first = np.full(table.n_rows, len(self.complexes), np.int32)
        starts = range(0, max(table.n_rows, 1), _BLOCK)
        votes = team.map(
            lambda start: self._vote(table, start, first[start : start + _BLOCK]), starts
        )
        return Arrivals(first, *map(np.concatenate, zip(*votes, strict=True)))

    def _vote(self, table: Table, start: int, first: Ints) -> tuple[Ints, Floats]:
        """Fill in each row's first rule. Returns the rows that match several, and their rates."""
        columns, own = self.schema.columns, slice(start, start + len(first))
        values = {at: np.ascontiguousarray(table.columns[at][own]) for at in self.used_columns}
        counts, several = np.zeros((self.totals.shape[1], len(first))), np.zeros(len(first), bool)
        for rule in reversed(range(len(self.complexes))):
            tests = (passes(columns[s.column], s, values[s.column]) for s in self.complexes[rule])
            rows = np.flatnonzero(reduce(np.logical_and, tests))
            several[rows], first[rows] = first.take(rows) < len(self.complexes), rule
            for label in np.flatnonzero(self.totals[rule]).tolist():
                counts[label][rows] += self.totals[rule, label]
        rows = np.flatnonzero(several)
        return rows + start, as_rates(np.ascontiguousarray(counts.T[rows]) + self.added)

    @cached_property
    def _scorer(self) -> Scorer:
        return lowering.list_scorer(self.schema, self.complexes)

    def __str__(self) -> str:
        return "\n".join(outline.rule_lines(self))
