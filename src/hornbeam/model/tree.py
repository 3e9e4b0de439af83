"""A fitted tree."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hornbeam.arrays import Array, Floats, Records
from hornbeam.data.table import Table
from hornbeam.model import branches, lowering, outline
from hornbeam.model.base import Model, frozen
from hornbeam.model.conditions import Complex, Selector, n_conditions
from hornbeam.model.decision import row_sums, smoothed_rates
from hornbeam.model.nodes import DIVIDED, LEAF, MEAN, WEIGHT, depths
from hornbeam.model.scoring import Arrivals, Scorer
from hornbeam.threads import Team


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tree(Model):
    """`hornbeam.model.nodes` describes the arrays."""

    kind = "tree"

    nodes: Records
    routes: Records
    smoothed: bool = False
    complexes: tuple[Complex, ...] = ()  # of each node, if the tests are complexes

    def branches(self, node: int) -> list[Selector]:
        """The selector that leads to each child of a node that tests one column."""
        return branches.selectors(self.schema, self.nodes[node], self.routes)

    def whole_branches(self, node: int) -> list[Selector]:
        """The same, with the known levels that no branch names added to the one that gaps take."""
        selectors = self.branches(node)
        if selectors[0].levels is None:
            return selectors
        every = frozenset(range(len(self.schema.columns[selectors[0].column].levels)))
        rest = every.difference(*(one.levels or () for one in selectors))
        return [replace(s, levels=rest.union(s.levels or ())) if s.gap else s for s in selectors]

    @cached_property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.nodes["column"] == LEAF))

    @cached_property
    def n_conditions(self) -> int:
        return sum(map(n_conditions, self.complexes)) or self.n_leaves - 1

    @property
    def deciding_parts(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.nodes["column"] == LEAF)))

    @cached_property
    def divides_rows(self) -> bool:
        """Whether some test shares a row with a gap among its branches, as C4.5's do."""
        return bool(((self.nodes["gap"] == DIVIDED) & (self.nodes["column"] != LEAF)).any())

    @cached_property
    def depth(self) -> int:
        return int(depths(self.nodes).max())

    @cached_property
    def weights(self) -> Floats:
        return frozen(row_sums(self.totals) if self.schema.classes else self.totals[:, WEIGHT])

    @cached_property
    def rates(self) -> Floats:
        """An empty branch has its parent's."""
        if self.smoothed:
            return frozen(smoothed_rates(self.totals, self.overall, self.stakes))
        source = np.where(self.weights > 0, np.arange(len(self.nodes)), self.nodes["parent"])
        return frozen(self.totals[source] / self.weights[source, None])

    @cached_property
    def verdicts(self) -> Array:
        classify = self.schema.classes
        return frozen(self.stakes.decide(self.rates) if classify else self.totals[:, MEAN].copy())

    @cached_property
    def used_columns(self) -> list[int]:
        return self._scorer.used

    def arrivals(self, table: Table, team: Team) -> Arrivals:
        return self._scorer.run(table, team)

    @cached_property
    def _scorer(self) -> Scorer:
        if self.complexes:
            return lowering.tree_scorer(self.schema, self.nodes, self.complexes)
        if not self.divides_rows:
            return Scorer(self.schema, self.nodes, self.routes)
        parents = self.nodes["parent"]
        shares = self.weights / np.bincount(parents[1:], self.weights[1:])[parents]
        return Scorer(self.schema, self.nodes, self.routes, (shares, self.rates))

    def __str__(self) -> str:
        return "\n".join(outline.tree_lines(self))
