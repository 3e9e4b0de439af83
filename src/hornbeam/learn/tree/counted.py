"""The engine's search and choice, for a node that is known only by its counts."""

from collections.abc import Sequence

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints, Records
from hornbeam.jit import kernel, mix
from hornbeam.learn.tree.candidates import least_beside_a_cut
from hornbeam.learn.tree.choice import choose, is_significant
from hornbeam.learn.tree.layout import CASE, FEATURE, PENDING, UNLIMITED, Policy, Source
from hornbeam.learn.tree.opening import draw_columns, worth_splitting
from hornbeam.learn.tree.ranking import log_table
from hornbeam.learn.tree.workspace import OPEN, SEARCH, Workspace

# The loop takes a shortcut through the cases of a tiny node, so it gets more, all of weight 0.
_BLANK_CASES = 16


class Counted:
    """Each table has the sums of a column's levels, in order, and last those of its gaps.

    There is a candidate for each table, whose `low_row` and `high_row` are rows of that table.
    """

    def __init__(
        self,
        policy: Policy,
        steer: Floats,
        totals: Floats,
        tables: Sequence[Floats],
        nominal: Bools,
    ) -> None:
        self._policy = policy = policy._replace(max_features=UNLIMITED)
        root = np.zeros(1, PENDING)
        root[["size", "counted_size"]] = _BLANK_CASES  # so the bins are taken as they stand
        work = Workspace(policy, _source(tables, nominal, steer), root, totals)
        work.step(OPEN, work.all_columns)
        work.search.bins[:] = np.concatenate(tables).T[: len(work.search.bins)]
        work.step(SEARCH, work.all_columns)
        self._work, self.state, self.candidates = work, work.state, work.search.candidates

    def choose(self) -> int:
        return _choose(self._policy, self.candidates, self.state)

    def routes(self, at: int) -> Records:
        start = self._work.source.features["offset"][at]
        return self._work.search.plans[start : start + self.candidates["n_routes"][at]].copy()


def _source(tables: Sequence[Floats], nominal: Bools, steer: Floats) -> Source:
    sizes, features = np.array(list(map(len, tables))), np.zeros(len(tables), FEATURE)
    features["column"], features["offset"] = np.arange(len(tables)), sizes.cumsum() - sizes
    features["n_levels"], features["nominal"] = sizes - 1, nominal
    witnesses = np.arange(sizes.sum()) - features["offset"].repeat(sizes)
    witnesses[sizes.cumsum() - 1] = -1
    codes, words = np.empty((0, len(tables)), np.uint8), np.empty((0, 0), np.int64)
    cases = np.zeros(_BLANK_CASES, CASE)
    return Source(features, codes, witnesses, words, cases, steer, log_table())


@kernel
def _choose(policy: Policy, candidates: Records, state: Records) -> int:
    return choose(policy, candidates, state)


@kernel
def passes_chi_square(children: Floats, parent: Floats, present: Ints, level: float) -> bool:
    return is_significant(children, parent, present, level)


@kernel
def may_split(policy: Policy, totals: Floats, depth: int) -> bool:
    return worth_splitting(policy, totals, depth)


@kernel
def key_of_child(key: int, branch: int) -> int:
    return mix(key + branch)


@kernel
def draw(wanted: int, key: int, drawn: Ints) -> None:
    draw_columns(wanted, key, drawn)


@kernel
def least_weight(min_leaf: float, known: float, n_classes: int) -> float:
    return least_beside_a_cut(min_leaf, known, n_classes)
