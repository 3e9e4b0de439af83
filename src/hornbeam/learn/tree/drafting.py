"""The engine as a learner sees it: examples and a policy in, a draft out."""

import numpy as np

from hornbeam.learn.learner import Job
from hornbeam.learn.tree import thresholds
from hornbeam.learn.tree.draft import Draft, arrange
from hornbeam.learn.tree.grower import grow
from hornbeam.learn.tree.layout import Policy, Source
from hornbeam.model.nodes import LEAF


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
