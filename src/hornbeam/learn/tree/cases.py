"""Sums over cases, and moving them into groups. Growth and pruning both do these."""

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.data.examples import Examples
from hornbeam.jit import inline, subroutine, unsigned
from hornbeam.learn.tree.layout import CASE
from hornbeam.model.nodes import MEAN, SQUARES, WEIGHT


def new_cases(examples: Examples) -> Records:
    cases = np.zeros(examples.table.n_rows, CASE)
    cases["row"], cases["weight"] = np.arange(len(cases)), examples.weights
    cases["label" if examples.schema.classes else "target"] = examples.targets
    return cases


@subroutine
def tally(cases: Records, groups: Ints, regression: bool, totals: Floats, bounds: Ints) -> None:
    """Fill a row of `totals` for each group, and find where each would begin."""
    for group in range(len(totals)):
        bounds[group + 1] = 0
        for at in range(totals.shape[1]):
            totals[group, at] = 0.0
    for at in range(len(cases)):
        case, group = cases[at], unsigned(groups[at])
        bounds[unsigned(groups[at] + 1)] += 1
        if regression:  # Welford's update, which leaves equal targets with no error at all
            totals[group, WEIGHT] += case.weight
            residual = case.target - totals[group, MEAN]
            share = case.weight / totals[group, WEIGHT]
            totals[group, MEAN] += residual * share
            totals[group, SQUARES] += case.weight * residual * residual * (1 - share)
        else:
            totals[group, unsigned(case.label)] += case.weight
    bounds[0] = 0
    for group in range(len(totals)):
        bounds[group + 1] += bounds[group]


@subroutine
def regroup(
    cases: Records, groups: Ints, bounds: Ints, cursors: Ints, spare: Records, tags: Ints
) -> None:
    """Bring each group's cases together, in their old order, and note the tag of each."""
    for group in range(len(bounds) - 1):
        cursors[group] = 0
    for at in range(len(cases)):
        group = unsigned(groups[at])
        position = cursors[group]
        cursors[group] = position + 1
        spare[unsigned(bounds[group] + position)] = cases[at]
        tags[at] = position << 2 | (cases[at].label & 1) << 1 | groups[at] & 1
    for at in range(len(cases)):
        cases[at] = spare[at]


@inline
def part_of(weight: float, share: float, quantum: float) -> float:
    """A divided case's weight in one branch, kept to whole quanta so that sums stay exact."""
    return max(np.rint(weight * share / quantum), 1.0) * quantum


@subroutine
def append_cases(
    cases: Records, start: int, size: int, to: int, share: float, quantum: float
) -> int:
    """Copy cases to `to`, each with a share of its weight, and return where they end."""
    for at in range(size):
        case = cases[unsigned(start + at)]
        cases[unsigned(to + at)] = case
        cases[unsigned(to + at)].weight = part_of(case.weight, share, quantum)
    return to + size


@inline
def total_of(counts: Floats) -> float:
    total = 0.0
    for at in range(len(counts)):
        total += counts[at]
    return total
