"""On a tiny table even a true rule fails every test, so failing says nothing.

A model that makes no mistake, and is much shorter than the table, then stands untested.
"""

import numpy as np

from hornbeam.arrays import Floats

MOST_ROWS = 20  # distinct ones
UNTESTED = "The table is too small to tell rules from luck, so these only describe its rows."
_ROWS_PER_CONDITION = 4  # after the first; more conditions only repeat the table


def is_short_and_exact(n_conditions: int, leaves: Floats, n_rows: float) -> bool:
    exact = (np.count_nonzero(leaves, axis=1) <= 1).all()
    return bool(exact and _ROWS_PER_CONDITION * (n_conditions - 1) <= n_rows)
