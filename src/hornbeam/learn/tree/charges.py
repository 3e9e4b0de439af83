"""The errors that C4.5 charges a leaf: an upper confidence limit on those that it makes."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Bools, Floats
from hornbeam.jit import kernel, subroutine
from hornbeam.learn.learner import Job
from hornbeam.learn.tree.draft import Draft
from hornbeam.learn.tree.layout import J48_TOLERANCE

MARGIN = 0.1 + J48_TOLERANCE  # by which the simpler tree may be charged more


class Rule(NamedTuple):
    confidence: float
    z: float
    raising: bool
    quantum: float
    steer: Floats
    pause_from: float  # the kernel returns after judging a node of this weight


def rule_for(job: Job, confidence: float, raising: bool) -> Rule:
    z = NormalDist().inv_cdf(1 - confidence)
    return Rule(confidence, z, raising, job.examples.quantum, job.steer, np.inf)


def prune_by_counts(draft: Draft, job: Job, confidence: float) -> Draft:
    """Without raising, which alone needs the rows."""
    tests = draft.tests
    _replace_by_leaves(draft, rule_for(job, confidence, False), np.zeros(len(tests)), tests)
    return draft.keeping(tests)


@kernel
def _replace_by_leaves(tree: Draft, rule: Rule, charges: Floats, tests: Bools) -> None:
    for at in range(len(tests) - 1, -1, -1):
        as_leaf = leaf_charge(tree.totals[at], rule)
        tests[at] &= as_leaf > charges[at] + MARGIN
        charges[tree.nodes[at].parent] += charges[at] if tests[at] else as_leaf


@subroutine
def leaf_charge(counts: Floats, rule: Rule) -> float:
    weight, most = 0.0, 0.0
    for label in range(len(counts)):
        count = counts[label] * rule.steer[label]
        weight, most = weight + count, max(most, count)
    if weight < J48_TOLERANCE:
        return 0.0
    return weight - most + added_errors(weight, weight - most, rule.confidence, rule.z)


@kernel
def added_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """How far the upper confidence limit on a leaf's errors lies above those seen."""
    at_least_one = max(errors, 1.0)
    if at_least_one + 0.5 >= weight:
        added = max(weight - at_least_one, 0.0)
    else:
        seen = at_least_one + 0.5
        spread = z * math.sqrt(seen * (1 - seen / weight) + z * z / 4)
        added = weight * (seen + z * z / 2 + spread) / (weight + z * z) - at_least_one
    if errors >= 1:
        return added
    with_none = weight * (1 - math.pow(confidence, 1 / weight))
    return with_none + errors * (added - with_none)
