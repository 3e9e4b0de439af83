"""The data that the search for complexes works on.

code      A value's rank in its column, from 1, or its level's. 0 is a gap.
case      A row with the class and weight that it has in this search.
selector  A row of integers: COLUMN; LOW and HIGH, the codes that pass; whether a GAP passes. For a
          nominal column LOW is SET, and the words from BITS on have a bit for each code.
complex   Consecutive selectors, all of which must pass.
cover     The class counts of the cases that pass a complex.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints, Records

COLUMN, LOW, HIGH, GAP, BITS = range(5)
SET = -1
TOP = 2**31 - 1  # above every code

# How a cover is judged.
GAIN = 0  # the information gain of dividing it from the rest
NET = 1  # its weight of class 1, less that of class 0
ENTROPY = 2
ESTIMATE = 3  # the rate of its class, after adding some imagined cases

ANY_CLASS = -1
NO_MERIT = -np.inf

CASE = np.dtype([("weight", "f8"), ("row", "i4"), ("label", "i4")], align=True)

# A complex that a step of the search found: a selector added to a complex of the step before.
FIND = np.dtype([("merit", "f8"), ("paid", "f8"), ("parent", "i8"), ("key", "i8")], align=True)


class Codes(NamedTuple):
    """Rows are `row_step` apart in `cells`, and columns `column_step`."""

    cells: Ints
    row_step: int
    column_step: int
    n_levels: Ints
    nominal: Bools


class Goal(NamedTuple):
    measure: int
    max_selectors: int
    beam_width: int
    least: float = 0.0  # the least weight of a cover and, for GAIN, of the rest
    charge: float = 0.0  # taken from the merit for each bit that it takes to name the selectors
    target: int = ANY_CLASS
    imagined: float = 0.0  # for ESTIMATE. 0 is Laplace's one case of each class
    critical: float = 0.0  # the likelihood ratio statistic that the winner must exceed
    value_sets: bool = True  # else a nominal selector names one value
    margin: float = 0.0  # one more selector must add this share to the lead over the floor
    least_rows: float = 0.0  # on each side, where REFERENCE has each class's rows per unit weight
    set_charge: float = 0.0  # the charge for a bit that names values of a column with very many


class Bench(NamedTuple):
    """One thread's space for searching."""

    shifts: Ints  # codes of a column that differ only in this many low bits are not told apart
    columns: Ints  # the columns to try
    places: Ints  # each class's place among those of the cases
    sums: Floats
    table: Floats  # the counts of each level that occurs, with their sum last
    bins: Floats
    levels: Ints
    order: Ints
    keys: Floats
    marks: Ints  # a bit for each code
    slots: Ints
    cases: Records  # two rows: the cases searched, and those that pass the complex in hand
    finds: Records  # the best of a step, and last the best of all
    selectors: Ints  # the selector that each of them adds
    beams: Ints  # the complexes of the last step and of this one
    logs: Floats
    journal: Records  # for a trace, the finds of each step; else it has no rows
    added: Ints  # and their selectors


# Rows of `Bench.sums`.
TOTAL, REFERENCE, COVER, LEFT, RIGHT = range(5)
