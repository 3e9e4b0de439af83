"""Drops the selectors that a rule does not need."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.learn.complexes.decoding import merge_columns
from hornbeam.learn.complexes.layout import HIGH, LOW, TOP
from hornbeam.learn.covering.pool import Pool

# Is given a complex and its tally, and says what each selector is worth.
Worth: TypeAlias = Callable[[Ints, Floats, Floats], Floats]


def trim(
    pool: Pool, complex_: Ints, cases: Records, worth: Worth, most: int | None = None
) -> tuple[Ints, Floats]:
    """Drop the selector of least worth until each has some. Returns the rest, and their cover."""
    complex_ = _as_conditions(complex_)
    while True:
        pool.job.team.check()
        covered, kept_out = pool.tally(complex_, cases)
        worths = worth(complex_, covered, kept_out)
        if len(complex_) == 1 or (worths.min() > 0 and (most is None or len(complex_) <= most)):
            return complex_, covered
        last_of_least = len(worths) - 1 - worths[::-1].argmin()
        complex_ = np.delete(complex_, last_of_least, axis=0)


def rows_kept_out(complex_: Ints, covered: Floats, kept_out: Floats) -> Floats:
    return np.asarray(kept_out.sum(axis=1))


def negatives_kept_out(label: int) -> Worth:
    return lambda complex_, covered, kept_out: kept_out.sum(axis=1) - kept_out[:, label]


def _as_conditions(complex_: Ints) -> Ints:
    """The same complex with one selector for each condition that will be printed."""
    conditions = []
    for selector in merge_columns(complex_):
        conditions.append(selector)
        if 1 < selector[LOW] <= selector[HIGH] < TOP:
            conditions.append(selector.copy())
            conditions[-2][HIGH], conditions[-1][LOW] = TOP, 1
    return np.array(conditions)
