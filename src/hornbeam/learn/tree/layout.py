"""The data that the tree engine's kernels share.

case      A training row at a node, with its weight there. A node owns a slice of the cases.
sorted    A column with many values. It holds a word for each case, in order of value, and a node
          owns the same slice of every such column.
word      rank << 32 | position of the case in its node << 2 | class << 1 | side. The class bit
          is right only for two classes; the side bit is scratch for a split.
counted   A column with few values. It holds a byte for each row, and a node counts those in bins.
sums      Class counts of the classes at a node, or weight and weighted residual in regression.
steer     The factor by which class weights and costs scale a class's count in every score.
impurity  Always of a whole node: its weight times its Gini or entropy, or its squared error.
gain      The fall in impurity, so also times the weight.
floor     The gain that a candidate must exceed to matter.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, Records

GINI, ENTROPY, SQUARED_ERROR = 0, 1, 2
BRANCH_PER_VALUE, TWO_SETS = 0, 1

GAP_RANK = 2**31 - 1
LOW_HALF = 2**32 - 1
NO_GAIN = -np.inf
HEAVIEST = -2  # a candidate's branch for gaps, when the node has none to learn from
UNLIMITED = 2**31 - 1
J48_TOLERANCE = 1e-6  # J48 takes numbers that are closer than this as equal


class Policy(NamedTuple):
    """All that tells one learner's growth from another's.

    Where a field is None, Numba does not compile the code for it, which shortens the first run.
    """

    criterion: int
    nominal_test: int
    c45: bool = False  # gain ratio, divided rows for gaps, and C4.5's rule for small branches
    charge_for_cuts: bool = False
    many_levels: float = np.inf  # with this many, a column is left out of the average gain
    min_leaf: float = 0.0
    min_split: float = 0.0
    max_depth: int = UNLIMITED
    min_gain: float = 0.0
    significance: float | None = None
    merged_least: float | None = None  # merge values into sets, two of them this heavy
    max_features: int = UNLIMITED
    seed: int = 0
    quantum: float = 0.0


def record(**fields: str) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


CASE = record(weight="f8", target="f8", row="i4", label="i4")

# Counted columns come first. `n_levels` bins start at `offset`, and one more holds the gaps.
FEATURE = record(column="i8", offset="i8", n_levels="i8", nominal="?")

# A column's best test at a node.
CANDIDATE = record(
    gain="f8",
    split_info="f8",
    feature="i8",
    n_children="i8",
    gap="i8",
    n_routes="i8",  # nominal: the routes at the feature's offset in the plans
    rank="i8",  # ordered: the last rank of branch 0
    low_row="i8",  # and rows that hold the values on either side; -1 if only gaps lie above
    high_row="i8",
    averaged="?",  # whether C4.5 counts this column in the average gain
)

# A node that waits to be split.
PENDING = record(
    id="i8",
    start="i8",
    size="i8",
    depth="i8",
    key="i8",  # random bits that depend only on the path from the root
    free="i8",  # where the unused part of the arena begins
    unit="?",  # every weight is 1
    retry="?",  # the drawn columns had no test, so try them all
    counted_start="i8",  # the slice that the bins hold now, if it surrounds this one
    counted_size="i8",
    shared_start="i8",  # the divided cases that are still to be joined, and this node's share
    shared_size="i8",
    share="f8",
    home="i8",  # where the joined slice goes
)

STATE = record(
    n_pending="i8",
    n_nodes="i8",
    n_routes="i8",
    thorough="?",  # no column is given up for a better one
    # Of the open node:
    width="i8",  # the length of its sums
    weight="f8",
    steered="f8",
    impurity="f8",
    ceiling="f8",  # no test can gain more
    tolerance="f8",  # gains closer than this are tied
    mean="f8",
    drift="f8",  # the rounding error of the mean
    # Of the last split:
    start="i8",
    size="i8",
    n_groups="i8",  # 0 if no child needs its cases
)

# Rows of `Search.sums` and `Scratch.sums`.
TOTAL, STEER = 0, 1
LEFT, RIGHT, GAPS, KNOWN, AHEAD, TERMS = range(6)


class Source(NamedTuple):
    """The rows that a tree grows from."""

    features: Records
    codes: Ints  # rows x counted columns
    witnesses: Ints  # for each bin of an ordered column, a row that holds its value
    words: Ints  # sorted columns x arena
    cases: Records
    steer: Floats
    logs: Floats  # n lg n


class Search(NamedTuple):
    """What is known of the open node."""

    sums: Floats
    present: Ints  # its classes
    places: Ints  # each class's place among those
    drawn: Ints  # whether each column may be tested
    bins: Floats  # classes x bins
    bin_weights: Floats
    candidates: Records  # one for each column
    plans: Records


class Growth(NamedTuple):
    """The tree so far."""

    pending: Records
    nodes: Records
    totals: Floats
    between: Ints  # for each cut, rows that hold the values on either side
    routes: Records


class Moves(NamedTuple):
    """Where a split sends each case."""

    groups: Ints
    tags: Ints  # the new low half of its words
    bounds: Ints  # where each group begins
    lookup: Ints  # the group of each level
    spare: Records


class Scratch(NamedTuple):
    """One thread's own space."""

    sums: Floats
    table: Floats  # the sums of each level at the node, and then of its gaps
    sizes: Floats  # their weights
    keys: Floats
    levels: Ints
    order: Ints
    sides: Ints
    cursors: Ints
    spare: Ints


class Gauge(NamedTuple):
    """How sums are scored at the open node."""

    criterion: int
    width: int
    tolerance: float
    steer: Floats
    logs: Floats
