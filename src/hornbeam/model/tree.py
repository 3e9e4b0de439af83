"""A fitted tree: immutable, and complete without the learner that grew it."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.arrays import Array, Floats, Ints, Records
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table, encode_table
from hornbeam.errors import HornbeamError
from hornbeam.model import branches, outline
from hornbeam.model.conditions import Selector
from hornbeam.model.decision import Stakes, row_sums, smoothed_rates
from hornbeam.model.nodes import DIVIDED, LEAF, MEAN, WEIGHT, depths
from hornbeam.model.scoring import Arrivals, Scorer
from hornbeam.threads import Team


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """`str(tree)` is the tree in words. `hornbeam.model.nodes` describes the arrays."""

    learner: str
    schema: Schema
    nodes: Records
    routes: Records
    totals: Floats  # a row for each node: observed class counts, or weight, mean and squares
    stakes: Stakes
    smoothed: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for array in (self.nodes, self.routes, self.totals):
            array.setflags(write=False)

    def predict(self, X: Any, *, n_jobs: int | None = None) -> Array:
        """Each row's class of least expected cost, or its leaf's mean in a regression tree."""
        found = self.answers(self.arrive(X, n_jobs))
        return self.classes.take(found) if self.schema.classes else found

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> Floats:
        """A column for each of `classes`."""
        return self.probabilities(self.arrive(X, n_jobs))

    def probabilities(self, arrivals: Arrivals) -> Floats:
        if not self.schema.classes:
            raise HornbeamError("a regression tree has no class probabilities")
        rates = self.rates.take(arrivals.leaves, axis=0)
        if len(arrivals.divided):
            rates[arrivals.divided] = arrivals.mixed
        return rates

    def apply(self, X: Any, *, n_jobs: int | None = None) -> Ints:
        """Each row's leaf. For a row that C4.5 divides, the leaf that gets the largest part."""
        return self.arrive(X, n_jobs).leaves.astype(np.intp)

    def branches(self, node: int) -> list[Selector]:
        """The selector that leads to each of a node's children."""
        return branches.selectors(self.schema, self.nodes[node], self.routes)

    @cached_property
    def classes(self) -> Array:
        labels = self.schema.classes
        return _frozen(np.array(labels, object if labels and isinstance(labels[0], str) else None))

    @cached_property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.nodes["column"] == LEAF))

    @property
    def n_conditions(self) -> int:
        """A test with k branches counts k - 1."""
        return self.n_leaves - 1

    @cached_property
    def depth(self) -> int:
        return int(depths(self.nodes).max())

    @cached_property
    def weights(self) -> Floats:
        """The training rows at each node."""
        return _frozen(row_sums(self.totals) if self.schema.classes else self.totals[:, WEIGHT])

    @cached_property
    def rates(self) -> Floats:
        """Each node's class probabilities. An empty branch has its parent's."""
        if self.smoothed:
            return _frozen(smoothed_rates(self.totals, self.totals[0], self.stakes))
        source = np.where(self.weights > 0, np.arange(len(self.nodes)), self.nodes["parent"])
        return _frozen(self.totals[source] / self.weights[source, None])

    @cached_property
    def verdicts(self) -> Array:
        """What each node predicts: a position in `classes`, or a mean."""
        if self.schema.classes:
            return _frozen(self.stakes.decide(self.rates))
        return _frozen(self.totals[:, MEAN].copy())

    def arrivals(self, table: Table, team: Team) -> Arrivals:
        return self._scorer.run(table, team)

    def answers(self, arrivals: Arrivals) -> Array:
        found = self.verdicts.take(arrivals.leaves)
        if len(arrivals.divided):
            found[arrivals.divided] = self.stakes.decide(arrivals.mixed)
        return found

    def arrive(self, data: Any, n_jobs: int | None) -> Arrivals:
        table = encode_table(self.schema, data, self._scorer.used)
        with Team.for_job(n_jobs, 2 * table.n_rows) as team:
            return self.arrivals(table, team)

    @cached_property
    def _scorer(self) -> Scorer:
        if not (self.nodes["gap"] == DIVIDED).any():
            return Scorer(self.schema, self.nodes, self.routes)
        parents = self.nodes["parent"]
        shares = self.weights / np.bincount(parents[1:], self.weights[1:])[parents]
        return Scorer(self.schema, self.nodes, self.routes, (shares, self.rates))

    def __str__(self) -> str:
        return "\n".join(outline.lines(self))

    def __repr__(self) -> str:
        return f"<{outline.headline(self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def _content(self) -> tuple[Any, ...]:
        parts = self.__reduce__()[1]
        return tuple(part.tobytes() if isinstance(part, np.ndarray) else part for part in parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())


def _frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array
