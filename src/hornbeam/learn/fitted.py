"""What a fit gives: the model, and what else was learnt on the way."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.learn.stakes import steering
from hornbeam.learn.tree.layout import ENTROPY, GINI, SQUARED_ERROR
from hornbeam.model.base import Model
from hornbeam.model.conditions import Complex
from hornbeam.model.decision import row_sums
from hornbeam.model.nodes import SQUARES
from hornbeam.model.rules import Rules
from hornbeam.model.tree import Tree


class Fitted(NamedTuple):
    model: Model
    criterion: int = ENTROPY
    path: Any = None  # the sizes that the learner chose among, or what a later batch is added to

    def importances(self) -> Floats:
        """Each column's share of the fall in impurity. A complex's is shared by its selectors."""
        model, sums = self.model, np.zeros(len(self.model.schema.columns))
        complexes: tuple[Complex, ...] = ()
        if isinstance(model, Rules):
            gains, complexes = _gains_of_rules(model), model.complexes
        elif isinstance(model, Tree):
            gains, complexes = _gains_of_nodes(model, self.criterion), model.complexes
            tests = model.nodes["column"] >= 0
            sums += np.bincount(model.nodes["column"][tests], gains[tests], len(sums))
        for at, complex_ in enumerate(complexes):
            for selector in complex_:
                sums[selector.column] += gains[at] / len(complex_)
        return np.asarray(sums / (sums.sum() or 1.0))


def _gains_of_nodes(tree: Tree, criterion: int) -> Floats:
    steer = steering(tree.stakes, tree.totals[0])
    impurity = impurities(tree.totals, criterion, steer)
    below = np.bincount(tree.nodes["parent"][1:], impurity[1:], len(impurity))
    return np.asarray(np.maximum(impurity - below, 0))


def _gains_of_rules(rules: Rules) -> Floats:
    """What each rule gains by dividing its rows from all the others."""
    steer, totals = steering(rules.stakes, rules.totals[-1]), rules.totals
    own, rest = (impurities(part, ENTROPY, steer) for part in (totals, totals[-1] - totals))
    return np.asarray(np.maximum(own[-1] - own - rest, 0))


def entropies(totals: Floats) -> Floats:
    """The bits that it takes to tell the labels of each row of counts."""
    return impurities(totals, ENTROPY, np.ones(totals.shape[1]))


def impurities(totals: Floats, criterion: int, steer: Floats) -> Floats:
    """Each node's weight times its impurity."""
    if criterion == SQUARED_ERROR:
        return totals[:, SQUARES].copy()
    counts = totals * steer
    weights = np.maximum(row_sums(counts), 1e-300)
    if criterion == GINI:
        return np.asarray(weights - np.einsum("ij,ij->i", counts, counts) / weights)
    cells = np.flatnonzero(totals > 0)
    nodes, present = cells // totals.shape[1], counts.take(cells)
    return np.bincount(nodes, present * np.log2(weights[nodes] / present), len(totals))
