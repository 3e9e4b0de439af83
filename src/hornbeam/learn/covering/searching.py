"""Sets up the beam search for one rule."""

import math
from functools import partial

import numpy as np

from hornbeam.arrays import Floats, Ints, Record, Records
from hornbeam.learn.complexes.beam import new_bench
from hornbeam.learn.complexes.layout import ANY_CLASS, COLUMN, COVER, ENTROPY, REFERENCE, Goal
from hornbeam.learn.complexes.merit import is_significant, likelihood_ratio
from hornbeam.learn.complexes.recording import beam_table
from hornbeam.learn.complexes.tabulate import DENSE_LEVELS
from hornbeam.learn.covering.kernels import search
from hornbeam.learn.covering.pool import Pool
from hornbeam.learn.covering.recording import class_text, complex_text, counts_text
from hornbeam.learn.fitted import entropies
from hornbeam.learn.record import Step, Value

# A search that would cost more than counting this many cells is made on a sample.
_MOST_CELLS = 1_000_000
_LEAST_SAMPLE = 2_000


def imagined_rows(pool: Pool, target: int) -> float:
    """The m of the m-estimate. It grows with the table, or noise would give ever more rules, and
    is less for a rare class, whose rules it would make too wide."""
    counts = pool.counts(pool.cases)
    share = 1.0 if target == ANY_CLASS else counts[target] / counts.sum()
    return (20 + math.sqrt(counts.sum()) / 2) * math.sqrt(share)


class Search:
    """One thread's search. For a target class, all the others count as one."""

    def __init__(self, pool: Pool, goal: Goal) -> None:
        n_classes, n_columns = len(pool.job.steer), len(pool.codes.n_levels)
        self._pool, self._goal, self._width = pool, goal, n_classes
        self._target = goal.target
        self._places: Ints = np.arange(n_classes)
        if goal.target != ANY_CLASS:
            self._places = (self._places == goal.target).astype(np.int64)
            self._goal, self._width = goal._replace(target=1), 2
        shifts = np.zeros(n_columns, np.int64)
        self._bench = new_bench(
            pool.codes, goal, len(pool.cases), self._width, shifts, watched=bool(pool.job.recorder)
        )
        # A column of many values costs a step for each class at nearly every case.
        cost = n_columns + self._width * int((pool.codes.n_levels > DENSE_LEVELS).sum())
        self._n_sampled, self._start = max(_MOST_CELLS // cost, _LEAST_SAMPLE), 0

    def best(self, cases: Records, reference: Floats, widening: float = 1.0) -> Ints | None:
        """The best complex that is significant against these class counts.

        `widening` multiplies the m of the m-estimate, which then prefers larger covers.
        """
        goal = self._goal._replace(imagined=self._goal.imagined * widening)
        self._compare_with(reference)
        columns = np.arange(len(self._bench.columns))
        if len(cases) <= self._n_sampled:
            return self._recorded(goal, cases, self._run(goal, cases, columns))
        sample = self._sample(cases)
        thinning = math.sqrt(len(cases) / len(sample))  # luck weighs more in a sample
        goal = goal._replace(imagined=goal.imagined * thinning)
        found = self._recorded(goal, sample, self._run(goal, sample, columns))
        if found is None:
            return None
        found = self.refit(found, cases, reference, widening)
        covered = self._pool.counts(cases.take(self._pool.covered(found, cases)))
        return found if (covered * self._pool.job.steer).sum() >= self._goal.least else None

    def refit(
        self, complex_: Ints, cases: Records, reference: Floats, widening: float = 1.0
    ) -> Ints:
        """Choose each bound or set of values afresh, given the other selectors."""
        self._compare_with(reference)
        goal = self._goal._replace(
            max_selectors=1, beam_width=1, imagined=self._goal.imagined * widening
        )
        for at in range(len(complex_)):
            self._pool.job.team.check()
            others = cases.take(self._pool.covered(np.delete(complex_, at, axis=0), cases))
            found = self._run(goal, others, complex_[at : at + 1, COLUMN])
            if found is not None:
                complex_[at] = found[0]
        return complex_

    def _recorded(self, goal: Goal, cases: Records, found: Ints | None) -> Ints | None:
        if recorder := self._pool.job.recorder:
            recorder.write("search", partial(self._step, goal, cases, found))
        return found

    def _step(self, goal: Goal, cases: Records, found: Ints | None) -> Step:
        pool, sums, width = self._pool, self._bench.sums.copy(), self._width
        measure = (
            "entropy" if goal.measure == ENTROPY else "m-estimate" if goal.imagined else "Laplace"
        )

        def figures(complex_: Ints, find: Record) -> dict[str, Value]:
            counts = pool.counts(cases.take(pool.covered(complex_, cases)))
            sums[COVER, :width] = np.bincount(self._places, counts * pool.job.steer, width)
            sums[COVER, width] = sums[COVER, :width].sum()
            entropy = entropies(sums[COVER, None, :width])[0] / sums[COVER, width]
            return {
                "covers": counts_text(pool, counts),
                measure: float(entropy if goal.measure == ENTROPY else find["merit"]),
                "likelihood ratio": float(likelihood_ratio(sums, COVER, width)),
                "significant": bool(is_significant(goal, sums, COVER, width)),
            }

        facts: dict[str, Value] = {"rows": counts_text(pool, pool.counts(cases))}
        facts["the likelihood ratio must exceed"] = goal.critical
        table = beam_table(pool.coded, pool.job.examples.table, self._bench, figures)
        outcome = (
            "No complex is significant."
            if found is None
            else f"The best is {complex_text(pool, found)}."
        )
        return Step(
            "search",
            f"Search for a rule for {class_text(pool, self._target)}",
            facts,
            table,
            outcome,
        )

    def _compare_with(self, reference: Floats) -> None:
        shares = np.bincount(self._places, reference * self._pool.job.steer, self._width)
        self._bench.sums[REFERENCE, : self._width] = shares / shares.sum()
        self._bench.sums[REFERENCE, self._width] = len(reference)  # Laplace's number of classes

    def _sample(self, cases: Records) -> Records:
        """Thin the common classes most. The cases are shuffled, so any run of them will do.

        Each sample starts after the last, which its rule has left biased.
        """
        self._start += self._n_sampled
        places = self._places[cases["label"]]
        sizes = np.bincount(places)
        shares = (self._n_sampled / np.count_nonzero(sizes) / sizes.clip(1)).clip(max=1)[places]
        kept = np.flatnonzero(
            (np.arange(len(cases)) - self._start) % len(cases) < shares * len(cases)
        )
        sample = cases.take(kept)
        sample["weight"] /= shares[kept]
        return sample

    def _run(self, goal: Goal, cases: Records, columns: Ints) -> Ints | None:
        bench, labels = self._bench, cases["label"]
        placed = bench.cases[0, : len(cases)]
        placed["row"], placed["label"] = cases["row"], self._places.take(labels)
        placed["weight"] = cases["weight"] * self._pool.job.steer.take(labels)
        bench.columns[: len(columns)] = columns
        length = search(self._pool.codes, goal, bench, len(cases), self._width, len(columns))
        return bench.beams[:length].copy() if length else None
