"""What the positives make of S, and which negatives then matter."""

import math

import numpy as np

from hornbeam.arrays import Ints
from hornbeam.learn.concepts.evidence import Evidence
from hornbeam.model.concepts.constraints import Conjunct, Constraint
from hornbeam.model.concepts.negatives import Differences, differences, minimal

# Most columns that end as `?` get there within this many positives.
_FIRST_LOOK = 1000


def generalise(evidence: Evidence, positives: Ints) -> tuple[Conjunct, Ints]:
    """The most specific hypothesis that covers some positives, and the few of them that set it.

    A column goes from ∅ to a value, or an interval that widens, and from there to `?`.
    """
    if len(positives) == 0:
        return None, positives
    constraints, witnesses = [], set()
    for at, column in enumerate(evidence.schema.columns):
        for rows in (positives[:_FIRST_LOOK], positives):
            values = evidence.table.columns[at][rows]
            ends = [int(values.argmin()), int(values.argmax())]  # both find a gap, if there is one
            low, high = (values[ends] + 0.0).tolist()
            if math.isnan(low) or (low != high and column.kind == "nominal"):
                break
        else:
            constraints.append(Constraint(at, low, high))
        witnesses.update(ends)
    return tuple(constraints), positives[sorted(witnesses)]


def minimal_negatives(evidence: Evidence, specific: Conjunct) -> tuple[Differences, Ints]:
    """The negatives nearest to S, and their rows."""
    rows = np.flatnonzero(~evidence.is_positive)
    found = differences(evidence.schema, specific, evidence.table, rows)
    kept = minimal(evidence.schema, specific, found)
    return found.take(kept), rows[kept]
