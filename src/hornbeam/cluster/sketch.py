"""A tree of complexes that is pieced together from the trees of its parts."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints
from hornbeam.data.examples import Examples
from hornbeam.learn.tree.draft import Draft, arrange
from hornbeam.learn.tree.grower import grafted
from hornbeam.model.conditions import Complex, n_conditions
from hornbeam.model.lowering import tree_scorer
from hornbeam.model.nodes import LEAF, NODE, ROUTE
from hornbeam.model.tree import Tree
from hornbeam.threads import Team


class Sketch(NamedTuple):
    draft: Draft
    complexes: tuple[Complex, ...]  # of each node

    @classmethod
    def leaf(cls, totals: Floats) -> "Sketch":
        nodes = np.zeros(1, NODE)
        nodes["column"] = LEAF
        return cls(Draft(nodes, np.empty(0, ROUTE), totals[None].copy()), ((),))

    @classmethod
    def of(cls, tree: Tree) -> "Sketch":
        draft = Draft(tree.nodes.copy(), tree.routes.copy(), tree.totals.copy())
        return cls(draft, tree.complexes or ((),))

    def leaves(self, shards: list[Examples]) -> Iterator[Ints]:
        """Where each row of each shard arrives."""
        scorer = tree_scorer(shards[0].schema, self.draft.nodes, self.complexes)
        return (scorer.run(shard.table, Team()).leaves for shard in shards)

    def below(self, amounts: Floats) -> Floats:
        """For each node, the sum over the leaves under it."""
        return self.draft.at_leaves(amounts[:, None])[:, 0]

    def conditions(self) -> Floats:
        """In each node's subtree."""
        found = np.array([float(n_conditions(each)) for each in self.complexes])
        for at in range(len(found) - 1, 0, -1):
            found[self.draft.nodes["parent"][at]] += found[at]
        return found

    def keeping(self, tests: Bools) -> tuple["Sketch", Ints]:
        """Also returns where each node was."""
        nodes, routes, order = arrange(self.draft.nodes, self.draft.routes, tests)
        complexes = tuple(self.complexes[at] if tests[at] else () for at in order.tolist())
        return Sketch(Draft(nodes, routes, self.draft.totals[order]), complexes), order

    def grafted(
        self, subtrees: Mapping[int, "Sketch"]
    ) -> tuple["Sketch", list[tuple[int | None, int]]]:
        """Also returns, for each node, the leaf whose subtree it came in, and its place there."""
        draft, order = grafted(self.draft, [(at, each.draft) for at, each in subtrees.items()])
        trees: dict[int | None, Sketch] = dict([(None, self), *subtrees.items()])
        homes = [(root, at) for root, tree in trees.items() for at in range(len(tree.complexes))]
        homes = [homes[at] for at in order.tolist()]
        return Sketch(draft, tuple(trees[root].complexes[at] for root, at in homes)), homes

    def pruned(self, losses: Floats, price: float) -> "Sketch":
        """For the least loss + price * conditions. Even a free test must save something."""
        costs = np.array([price * n_conditions(each) for each in self.complexes])
        tests, parents = self.draft.tests, self.draft.nodes["parent"]
        for at in range(len(costs) - 1, -1, -1):
            tests[at] &= costs[at] < losses[at] * (1 - 1e-12)
            costs[parents[at]] += costs[at] if tests[at] else losses[at]
        return self.keeping(tests)[0]
