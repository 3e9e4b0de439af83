"""The rows that a tree learns from."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.learn.complexes.coding import Coded, code_table, line_up, pool_rare_levels
from hornbeam.learn.complexes.layout import Codes
from hornbeam.learn.folds import holds_frequencies
from hornbeam.learn.learner import Job
from hornbeam.learn.stakes import regrets

_RARE = 2  # rows of a level


class Lesson(NamedTuple):
    coded: Coded
    labels: Ints
    weights: Floats  # how much each row counts; those of weight 0 are left out
    observed: Floats  # its weight in the user's table: 0 if it is made up
    unit: float  # the weight of a typical real row
    costs: Floats  # see `Pupils`

    @property
    def codes(self) -> Codes:
        return self.coded.codes()

    @property
    def n_classes(self) -> int:
        return len(self.coded.schema.classes)


class Syllabus:
    """A job's distinct rows, in an order that does not depend on the table's."""

    def __init__(self, job: Job, *, pooled: bool) -> None:
        examples, coded = job.examples, code_table(job.examples, job.team)
        if pooled:
            pool_rare_levels(coded, lambda codes: np.bincount(codes, examples.weights) <= _RARE)
        self._order, _, rows = line_up(coded.matrix, examples.targets, 0)
        # Row by row in memory, since a node's search reads all columns of a few rows.
        self.coded = coded._replace(matrix=np.ascontiguousarray(coded.matrix[rows]))
        self.labels, self._starts = examples.targets[self._order[rows]], rows
        observed = self.merged(examples.weights)
        repeated = observed.sum() > len(rows)
        self.holds_frequencies = bool(repeated) and holds_frequencies(examples, len(rows))
        self.unit = 1.0 if self.holds_frequencies else float(np.sort(observed)[len(rows) // 2])
        self.n_cases = round(observed.sum()) if self.holds_frequencies else len(rows)

    @property
    def bits(self) -> float:
        """About what it takes to name one condition."""
        return math.log2(2 * np.clip(self.coded.n_levels, 1, 32).sum())

    def merged(self, weights: Floats) -> Floats:
        """From a weight for each row of the table, one for each distinct row."""
        return np.add.reduceat(weights[self._order], self._starts)

    def lesson(self, job: Job, weights: Floats) -> Lesson:
        observed = self.merged(weights)
        costs: Floats = np.empty((0, 0))
        if job.stakes.costs is not None and not _steering_says_it_all(job.stakes.costs):
            costs = regrets(job.stakes.costs)
            costs *= (len(costs) - 1) / np.maximum(costs.sum(axis=1, keepdims=True), 1e-300)
        steered = observed * job.steer[self.labels]
        steered = np.ceil(steered / (2 * job.examples.quantum)) * (2 * job.examples.quantum)
        return Lesson(self.coded, self.labels, steered, observed, self.unit, costs)

    def case_by_case(self, lesson: Lesson) -> Lesson:
        """Without rows of weight 0, and with a row for each copy in a table of frequencies."""
        copies = lesson.observed if self.holds_frequencies else lesson.observed > 0
        rows = np.arange(len(copies)).repeat(copies.astype(np.int64))
        weights = lesson.observed[rows] / copies[rows]
        coded = self.coded._replace(matrix=self.coded.matrix[rows])
        return Lesson(coded, self.labels[rows], weights, weights, self.unit, lesson.costs)


def _steering_says_it_all(costs: tuple[tuple[float, ...], ...]) -> bool:
    """It does for two classes, provided that each mistake costs more than the right answer."""
    return len(costs) == 2 and costs[0][1] > costs[0][0] and costs[1][0] > costs[1][1]
