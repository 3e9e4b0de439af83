"""The training rows as cases, and which of them a complex covers."""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.learn.complexes.coding import Coded, code_table, line_up
from hornbeam.learn.complexes.layout import CASE, Codes
from hornbeam.learn.covering.kernels import MISS, match
from hornbeam.learn.learner import Job


class Pool(NamedTuple):
    """A case is a distinct row and class, with its observed weight. Cases are in order of row."""

    job: Job
    coded: Coded
    codes: Codes
    cases: Records
    origins: Ints  # where each row stands among the examples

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


def gather_pool(job: Job, seed: int) -> Pool:
    examples = job.examples
    coded = code_table(examples, job.team)
    order, new_row, starts = line_up(coded.matrix, examples.targets, seed)
    cases = np.empty(len(starts), CASE)
    cases["row"] = np.flatnonzero(new_row)[new_row.cumsum()[starts] - 1]
    cases["label"] = examples.targets[order[starts]]
    cases["weight"] = np.add.reduceat(examples.weights[order], starts)
    return Pool(job, coded, coded.codes(), cases, order)
