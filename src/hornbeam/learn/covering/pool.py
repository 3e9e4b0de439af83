"""The training rows as cases, and which of them a complex covers."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints, Records
from hornbeam.data.examples import Examples
from hornbeam.learn.complexes.coding import Coded, code_table, line_up, pool_rare_levels
from hornbeam.learn.complexes.layout import CASE, Codes
from hornbeam.learn.covering.kernels import MISS, match
from hornbeam.learn.learner import Job

_ROWS_A_BIT = 8  # a level is thin if it has fewer rows for each bit of its name


class Pool(NamedTuple):
    """A case is a distinct row and class, with its observed weight. Cases are in order of row."""

    job: Job
    coded: Coded
    codes: Codes
    cases: Records
    origins: Ints  # where each row stands among the examples
    pooled: list[int]  # the columns whose rare levels have the code of a gap

    def _match(self, complex_: Ints, cases: Records, slack: int) -> tuple[Ints, Ints]:
        places, misses = np.empty(len(cases), np.int32), np.empty(len(self.coded.matrix), np.int32)
        return places[: match(self.codes, complex_, cases, slack, places, misses)], misses

    def covered(self, complex_: Ints, cases: Records) -> Ints:
        """The places of the cases that pass."""
        return self._match(complex_, cases, slack=0)[0]

    def counts(self, cases: Records) -> Floats:
        return np.bincount(cases["label"], cases["weight"], len(self.job.steer))

    def tally(self, complex_: Ints, cases: Records) -> tuple[Floats, Floats]:
        """The class counts of the cover, and of what each selector alone keeps out of it."""
        places, misses = self._match(complex_, cases, slack=1)
        near, width = cases.take(places), len(self.job.steer)
        cells = np.maximum(misses[near["row"]] - MISS + 1, 0) * width + near["label"]
        counts = np.bincount(cells, near["weight"], (len(complex_) + 1) * width)
        return counts[:width], counts[width:].reshape(-1, width)

    def heaviest(self, counts: Floats) -> int:
        return int((counts * self.job.steer).argmax())

    def count_rules(self, complexes: list[Ints], *, ordered: bool) -> tuple[Ints, Floats]:
        """Each case's first rule, and the class counts of each rule and of the default."""
        first, totals = np.full(len(self.cases), len(complexes)), []
        for at, complex_ in enumerate(complexes):
            self.job.team.check()
            places = self.covered(complex_, self.cases)
            fresh = places[first[places] > at]
            first[fresh] = at
            totals.append(self.counts(self.cases.take(fresh if ordered else places)))
        totals.append(self.counts(self.cases.compress(first == len(complexes))))
        return first, np.array(totals)


def gather_pool(job: Job, seed: int, *, pooled: bool) -> Pool:
    examples = job.examples
    coded = code_table(examples, job.team)
    columns = pool_rare_levels(coded, partial(_thin_and_idle, examples)) if pooled else []
    order, new_row, starts = line_up(coded.matrix, examples.targets, seed)
    cases = np.empty(len(starts), CASE)
    cases["row"] = np.flatnonzero(new_row)[new_row.cumsum()[starts] - 1]
    cases["label"] = examples.targets[order[starts]]
    cases["weight"] = np.add.reduceat(examples.weights[order], starts)
    return Pool(job, coded, coded.codes(), cases, order, columns)


def _thin_and_idle(examples: Examples, codes: Ints) -> Bools:
    """The thin levels, unless their other rows foretell a row's class better than its rate does.

    Within a rule's cover they have a row or two each, so some set of them fits any labels.
    """
    sizes, totals = np.bincount(codes, examples.weights), examples.class_totals()
    thin = sizes < _ROWS_A_BIT * math.log2(len(sizes))
    rows = np.flatnonzero(thin[codes] & (codes > 0))
    codes, labels, weights = codes[rows], examples.targets[rows], examples.weights[rows]
    cells = np.unique(codes.astype(np.int64) * len(totals) + labels, return_inverse=True)[1]
    own, rates = np.minimum(weights, 1), totals[labels] / totals.sum()
    foretold = (np.bincount(cells, weights)[cells] - own + rates) / (sizes[codes] - own + 1)
    return np.asarray(thin & (weights @ np.log(foretold / rates) <= 0))
