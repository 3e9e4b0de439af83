"""A tree of complexes while it is being learnt. Node 0 is the root."""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, Records

NODE = np.dtype(
    [
        ("length", "i4"),  # of its complex; 0 for a leaf
        ("first", "i4"),  # where the complex begins among the selectors
        ("passed", "i4"),  # its children
        ("failed", "i4"),
        ("verdict", "i4"),
        ("depth", "i4"),
        ("start", "i4"),  # its cases
        ("size", "i4"),
        ("conditions", "i8"),  # in its subtree
        ("loss", "f8"),  # the cost of its subtree's mistakes
        ("leaf_loss", "f8"),
    ],
    align=True,
)


class Plant(NamedTuple):
    nodes: Records
    selectors: Ints  # each test has room for the longest complex
    queue: Ints  # node numbers, parents first


class Pupils(NamedTuple):
    """The cases that a tree is fitted to, and room to work on them."""

    cases: Records
    observed: Floats  # by row, its weight in the user's table: 0 if it is made up
    costs: Floats  # by true and predicted class; empty if every mistake costs its case's weight
    tilt: Floats  # by class, a trifle that settles ties as the finished model will
    spare: Records
    answers: Ints  # by row, what the tree says now
    others: Ints  # by position, what it would say on the other side of a test
    misses: Ints  # by position, a bit for each selector that is failed
    counts: Floats
