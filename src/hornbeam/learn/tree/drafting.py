"""From a policy to a draft: grows the tree, and puts numbers to its cuts."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.learn.learner import Job
from hornbeam.learn.tree import thresholds
from hornbeam.learn.tree.draft import Draft, arrange
from hornbeam.learn.tree.grower import grow, plant
from hornbeam.learn.tree.layout import Policy, Source
from hornbeam.learn.tree.recording import GrowthRecord
from hornbeam.learn.tree.watching import watch
from hornbeam.learn.tree.workspace import Grown
from hornbeam.model.nodes import LEAF

# From columns, and the values on either side of each cut, to the cuts.
Placer: TypeAlias = Callable[[Ints, Floats, Floats], Floats]


def grow_draft(policy: Policy, source: Source, job: Job) -> Draft:
    """The source is used up."""
    table, recorder = job.examples.table, job.recorder
    work = plant(policy._replace(quantum=job.examples.quantum), source)
    sights = watch(work, job.team, recorder.room("node")) if recorder else {}
    grown = work.grown() if recorder else grow(work, job.team, job.progress)
    place = placer(policy, job.examples.schema, partial(thresholds.largest_up_to, table))
    draft, order = drafted(with_values(grown, table), place)
    if recorder:
        watched = np.flatnonzero(np.isin(order, list(sights))).tolist()
        record = GrowthRecord(
            job, policy, draft, lambda at, rows: place(at, *table.cells(at, rows.T))
        )
        record.write(recorder, {at: sights[order[at]] for at in watched})
    return draft


def placer(policy: Policy, schema: Schema, largest: Callable[[Ints, Floats], Floats]) -> Placer:
    if policy.c45:
        return partial(thresholds.from_the_data, schema, largest)
    return partial(thresholds.between, schema)


def with_values(grown: Grown, table: Table) -> Grown:
    """With values, not rows, on either side of each cut. NaN says that only gaps lie above."""
    nodes, values = grown.nodes, np.zeros(grown.between.shape)
    ordered = np.flatnonzero((nodes["column"] != LEAF) & (nodes["cut"] == 0))
    rows = grown.between.take(ordered, axis=0)
    values[ordered] = np.where(rows < 0, np.nan, table.cells(nodes["column"][ordered], rows.T).T)
    return grown._replace(between=values + 0.0)  # -0.0 is 0.0


def drafted(grown: Grown, place: Placer) -> tuple[Draft, Ints]:
    """Also returns where each node was."""
    nodes, routes, order = arrange(grown.nodes, grown.routes, np.ones(len(grown.nodes), bool))
    ordered = np.flatnonzero((nodes["column"] != LEAF) & (nodes["cut"] == 0))
    low, high = grown.between.take(order[ordered], axis=0).T
    if (endless := np.isnan(high)).any():
        nodes["cut"][ordered[endless]] = np.inf
        ordered, low, high = ordered[~endless], low[~endless], high[~endless]
    if len(ordered):
        nodes["cut"][ordered] = place(nodes["column"][ordered], low, high)
    return Draft(nodes, routes, grown.totals.take(order, axis=0)), order
