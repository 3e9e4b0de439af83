"""The engine as a learner sees it: examples and a policy in, a draft out."""

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.learn.learner import Job
from hornbeam.learn.tree import thresholds
from hornbeam.learn.tree.draft import Draft, arrange
from hornbeam.learn.tree.grower import grow
from hornbeam.learn.tree.layout import GINI, SQUARED_ERROR, Policy, Source
from hornbeam.model.decision import row_sums
from hornbeam.model.nodes import LEAF, SQUARES


def grow_draft(policy: Policy, source: Source, job: Job) -> Draft:
    """Grow a tree from the source, which is used up, and put numbers to its cuts."""
    examples = job.examples
    grown = grow(policy._replace(quantum=examples.quantum), source, job.team, job.progress)
    nodes, routes, order = arrange(grown.nodes, grown.routes, np.ones(len(grown.nodes), bool))
    ordered = np.flatnonzero((nodes["column"] != LEAF) & (nodes["cut"] == 0))
    rows = grown.between.take(order[ordered], axis=0)
    only_gaps_above = rows[:, 1] < 0
    if only_gaps_above.any():
        nodes["cut"][ordered[only_gaps_above]] = np.inf
        ordered, rows = ordered[~only_gaps_above], rows[~only_gaps_above]
    if len(ordered):
        schema, table, columns = examples.schema, examples.table, nodes["column"][ordered]
        low, high = table.cells(columns, rows.T)
        if policy.c45:
            nodes["cut"][ordered] = thresholds.from_the_data(schema, table, columns, low, high)
        else:
            nodes["cut"][ordered] = thresholds.between(schema, columns, low, high)
    return Draft(nodes, routes, grown.totals.take(order, axis=0))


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
