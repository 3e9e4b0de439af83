"""The flat layout of a tree. The root is node 0, siblings are adjacent, and parents come first."""

import numpy as np

from hornbeam.arrays import Ints, Records

NODE = np.dtype(
    [
        ("cut", "f8"),  # branch 0 takes values up to the cut. NaN: the test is on levels
        ("column", "i4"),  # or LEAF, or COMPLEX
        ("first_child", "i4"),
        ("n_children", "i4"),
        ("gap", "i4"),  # the branch that gaps and unseen values take, or DIVIDED
        ("rest", "i4"),  # the branch of known levels that have no route, or AS_GAP
        ("route_start", "i4"),  # this test's routes, in order of level
        ("route_stop", "i4"),
        ("parent", "i4"),  # the root is its own parent
    ],
    align=True,
)
ROUTE = np.dtype([("level", "i4"), ("branch", "i4")], align=True)

LEAF = -1
COMPLEX = -2  # the model holds the complex, and branch 0 takes the rows that pass it
DIVIDED = -1  # the row follows every branch, in proportion to their training rows
AS_GAP = -1

# The totals of a node in a regression tree. In a classification tree they are class counts.
WEIGHT, MEAN, SQUARES = 0, 1, 2


def depths(nodes: Records) -> Ints:
    """Each node's distance from the root, by doubling, so that a deep tree takes few passes."""
    above = nodes["parent"]
    depth = np.ones(len(nodes), np.int64)
    depth[0] = 0
    while above.any():
        depth, above = depth + depth[above], above[above]
    return depth


def tested_columns(nodes: Records) -> list[int]:
    return [int(column) for column in np.flatnonzero(np.bincount(nodes["column"] + 1)[1:])]


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges that begin at `starts`, one after the other."""
    stops = lengths.cumsum()
    return np.asarray(np.arange(lengths.sum()) + (starts + lengths - stops).repeat(lengths))
