"""The engine as a learner sees it: examples and a policy in, a draft out."""

from functools import partial

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.data.examples import Examples
from hornbeam.learn.learner import Job
from hornbeam.learn.tree import thresholds
from hornbeam.learn.tree.draft import Draft, arrange
from hornbeam.learn.tree.grower import grow, plant
from hornbeam.learn.tree.layout import Policy, Source
from hornbeam.learn.tree.recording import GrowthRecord
from hornbeam.learn.tree.watching import watch
from hornbeam.model.nodes import LEAF


def grow_draft(policy: Policy, source: Source, job: Job) -> Draft:
    """Grow a tree from the source, which is used up, and put numbers to its cuts."""
    work, recorder = plant(policy._replace(quantum=job.examples.quantum), source), job.recorder
    sights = watch(work, job.team, recorder.room("node")) if recorder else {}
    grown = work.grown() if recorder else grow(work, job.team, job.progress)
    cutter = partial(_cuts, policy, job.examples)
    nodes, routes, order = arrange(grown.nodes, grown.routes, np.ones(len(grown.nodes), bool))
    ordered = np.flatnonzero((nodes["column"] != LEAF) & (nodes["cut"] == 0))
    rows = grown.between.take(order[ordered], axis=0)
    only_gaps_above = rows[:, 1] < 0
    if only_gaps_above.any():
        nodes["cut"][ordered[only_gaps_above]] = np.inf
        ordered, rows = ordered[~only_gaps_above], rows[~only_gaps_above]
    if len(ordered):
        nodes["cut"][ordered] = cutter(nodes["column"][ordered], rows)
    draft = Draft(nodes, routes, grown.totals.take(order, axis=0))
    if recorder:
        watched = np.flatnonzero(np.isin(order, list(sights))).tolist()
        by_place = {at: sights[order[at]] for at in watched}
        GrowthRecord(job, policy, draft, cutter).write(recorder, by_place)
    return draft


def _cuts(policy: Policy, examples: Examples, columns: Ints, rows: Ints) -> Floats:
    low, high = examples.table.cells(columns, rows.T)
    if policy.c45:
        return thresholds.from_the_data(examples.schema, examples.table, columns, low, high)
    return thresholds.between(examples.schema, columns, low, high)
