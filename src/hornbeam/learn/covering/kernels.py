"""The compiled steps of covering: match one complex, and search for one."""

import numpy as np

from hornbeam.arrays import Ints, Records
from hornbeam.jit import inline, kernel, unsigned
from hornbeam.learn.complexes.beam import best_complex
from hornbeam.learn.complexes.layout import (
    COLUMN,
    GAP,
    HIGH,
    LOW,
    NO_MERIT,
    SET,
    Bench,
    Codes,
    Goal,
)
from hornbeam.learn.complexes.selectors import passes

MISS = 1 << 15  # above the number of any selector


@kernel
def match(
    codes: Codes, complex_: Ints, cases: Records, slack: int, places: Ints, misses: Ints
) -> int:
    """List the cases that fail at most `slack` selectors, 0 or 1, and count them.

    `misses` gets, for each row, the sum of MISS and the number of each selector that it fails.
    """
    for row in range(len(misses)):
        misses[row] = 0
    for selector in range(len(complex_)):
        _add_misses(codes, complex_, selector, misses)
    n = 0
    for at in range(len(cases)):
        places[unsigned(n)] = at
        n += misses[unsigned(cases[at].row)] < (slack + 1) * MISS
    return n


@inline
def _add_misses(codes: Codes, complex_: Ints, at: int, misses: Ints) -> None:
    """A bound is tested on its whole column, which vector instructions make the quicker way."""
    cells, miss = codes.cells[complex_[at, COLUMN] * codes.column_step :], np.int32(MISS + at)
    if complex_[at, LOW] == SET:
        for row in range(len(misses)):
            misses[row] += miss * (1 - passes(codes, complex_, at, row))
        return
    low, high, gap = complex_[at, LOW], complex_[at, HIGH], complex_[at, GAP] == 1
    for row in range(len(misses)):
        code = cells[unsigned(row)]
        misses[unsigned(row)] += miss * (1 - ((low <= code) & (code <= high) | (code == 0) & gap))


@kernel
def search(codes: Codes, goal: Goal, bench: Bench, n_cases: int, width: int, n_columns: int) -> int:
    """The length of the best significant complex, which is left at the start of `bench.beams`."""
    return best_complex(codes, goal, bench, n_cases, width, n_columns, NO_MERIT)[0]
