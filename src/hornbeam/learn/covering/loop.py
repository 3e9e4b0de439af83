"""The covering loop: find a rule, set aside what it covers, and go on with the rest."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from hornbeam.arrays import Ints, Records
from hornbeam.learn.complexes.layout import ANY_CLASS
from hornbeam.learn.covering.pool import Pool
from hornbeam.learn.covering.recording import rule_step

# Is given the cases left, and returns the complex of the next rule, if there is one.
Finder: TypeAlias = Callable[[Records], Ints | None]


def cover(pool: Pool, cases: Records, target: int, find: Finder, *, take_all: bool) -> list[Ints]:
    """Rules for one class, or for any. Each takes all that it covers, or only its own class."""
    complexes, n_wanted = [], _n_wanted(cases, target)
    while n_wanted and (complex_ := find(cases)) is not None:
        pool.job.team.check()
        complexes.append(complex_)
        left = np.ones(len(cases), bool)
        left[pool.covered(complex_, cases)] = False
        given, cases = (
            cases,
            cases.compress(left if take_all else left | (cases["label"] != target)),
        )
        if recorder := pool.job.recorder:
            recorder.write("rule", partial(rule_step, pool, complex_, given, cases))
        before, n_wanted = n_wanted, _n_wanted(cases, target)
        pool.job.progress((before - n_wanted) / len(pool.cases))
    pool.job.progress(n_wanted / len(pool.cases))
    return complexes


def cover_each_class(
    pool: Pool, cases: Records, finder_for: Callable[[int], Finder], *, take_all: bool
) -> list[Ints]:
    """An unordered set. Each class starts from all cases, so threads can share the classes."""

    def cover_class(target: int) -> list[Ints]:
        return cover(pool, cases, target, finder_for(target), take_all=take_all)

    classes = np.flatnonzero(pool.counts(cases)).tolist()
    found = pool.job.team.map(cover_class, classes if len(classes) > 1 else [])
    return [complex_ for complexes in found for complex_ in complexes]


def cover_rarest_first(pool: Pool, finder_for: Callable[[int], Finder]) -> list[Ints]:
    """A list of the rules of one class after another. The commonest is left to the default."""
    cases, complexes = pool.cases, []
    weights = pool.counts(cases) * pool.job.steer
    *classes, commonest = weights.argsort(kind="stable").tolist()
    for target in filter(weights.item, classes):
        found = cover(pool, cases, target, finder_for(target), take_all=True)
        for complex_ in found:
            cases = np.delete(cases, pool.covered(complex_, cases))
        complexes += found
    pool.job.progress(_n_wanted(cases, commonest) / len(pool.cases))
    return complexes


def _n_wanted(cases: Records, target: int) -> int:
    return len(cases) if target == ANY_CLASS else int(np.count_nonzero(cases["label"] == target))
