"""Chooses the test of each node of a level, with the engine's own search on what workers count."""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.cluster.gain_ratio import GainRatio
from hornbeam.cluster.level import Level, Node
from hornbeam.cluster.narrowing import Narrowing
from hornbeam.learn.tree import counted
from hornbeam.learn.tree.choice import NO_COLUMN
from hornbeam.learn.tree.counted import Counted
from hornbeam.learn.tree.layout import HEAVIEST, NO_GAIN
from hornbeam.model.decision import row_sums
from hornbeam.model.nodes import DIVIDED, SQUARES

_SLACK = 1e-9  # of the most that a node could gain: well beyond both a tie and any rounding


class Split(NamedTuple):
    column: int
    between: tuple[float, float]  # NaN for a low value: the test is on levels
    routes: Records
    gap: int
    children: Floats  # their sums, without the cases that are divided
    divides: bool


class Search:
    """`splits` has one for each node, or None. They are `exact` unless C4.5 had too many ties."""

    def __init__(self, level: Level, nodes: list[Node], sums: Floats, retry: bool = False) -> None:
        self._level, self._nodes, self._sums, policy = level, nodes, sums, level.policy
        self._drawn = drawn = np.ones((len(nodes), len(level.bins.nominal)), bool)
        draws = policy.max_features < drawn.shape[1] and not retry
        for place, node in enumerate(nodes if draws else ()):
            counted.draw(policy.max_features, node.key, drawn[place].view(np.uint8))
        self._narrowing = Narrowing(level, nodes, sums, drawn)
        self._ratio = GainRatio(level, nodes, self._narrowing) if policy.c45 else None
        if self._ratio is None:
            self._narrow()
        self.exact = self._ratio is None or self._ratio.exact
        self.splits = [self._split(place) for place in range(len(nodes))]
        if draws and (again := [at for at, split in enumerate(self.splits) if split is None]):
            second = Search(level, [nodes[at] for at in again], sums[again], retry=True)
            for at, split in zip(again, second.splits, strict=True):
                self.splits[at] = split

    def _narrow(self) -> None:
        level, narrowing = self._level, self._narrowing
        totals = np.array([node.totals for node in self._nodes])
        slack = _SLACK * (totals[:, SQUARES] if level.regression else totals @ level.steer)
        if narrowing.alone:
            narrowing.narrow(slack.repeat(narrowing.n_columns))
            return
        for place, drawn in enumerate(self._drawn):  # a good set of levels spares many a look
            if len(columns := np.flatnonzero(drawn & level.bins.nominal)):
                gain = self._search(place, columns)[0].candidates["gain"].max()
                narrowing.best[place] = max(narrowing.best[place], gain)
        narrowing.narrow(slack)

    def _spans_of(self, place: int) -> Ints:
        """Where those of each column start."""
        n_columns = self._narrowing.n_columns
        owners = place * n_columns + np.arange(n_columns + 1)
        return np.asarray(self._narrowing.spans.owners.searchsorted(owners))

    def _search(self, place: int, columns: Ints) -> tuple[Counted, list[Floats]]:
        level, starts, tables = self._level, self._spans_of(place), []
        for column in columns.tolist():
            table = self._sums[place, :, level.bins.of(column)].T
            if not level.bins.nominal[column]:
                own = self._narrowing.spans.sums[starts[column] : starts[column + 1]]
                table = np.concatenate([own, table[-1:]])
            tables.append(_centred(table) if level.regression else table)
        policy, totals = level.policy._replace(charge_for_cuts=False), self._nodes[place].totals
        return Counted(policy, level.steer, totals, tables, level.bins.nominal[columns]), tables

    def _split(self, place: int) -> Split | None:
        level, starts = self._level, self._spans_of(place)
        columns = np.flatnonzero((self._drawn[place] & level.bins.nominal) | (np.diff(starts) > 0))
        if len(columns) == 0:
            return None
        found, tables = self._search(place, columns)
        if self._ratio and level.policy.charge_for_cuts:
            self._ratio.charge(place, columns, found)
        while (at := found.choose()) != NO_COLUMN:
            split = self._as_split(
                int(columns[at]), starts, found.candidates[at], found.routes(at), tables[at]
            )
            if self._is_significant(split, self._nodes[place].totals):
                return split
            found.candidates["gain"][at] = NO_GAIN
        return None

    def _as_split(
        self, column: int, starts: Ints, test: Records, routes: Records, table: Floats
    ) -> Split:
        n_children, gap, between = int(test["n_children"]), int(test["gap"]), (np.nan, np.nan)
        branches = np.zeros(len(table), np.int64)
        if self._level.bins.nominal[column]:
            branches[routes["level"]] = routes["branch"]
        else:
            values = self._narrowing.spans.highs[starts[column] : starts[column + 1]]
            low, high = test["low_row"], test["high_row"]
            between, branches[low + 1 :] = (values[low], values[high] if high >= 0 else np.nan), 1
        branches[-1] = gap if gap >= 0 else n_children
        children = np.zeros((n_children + 1, table.shape[1]))
        np.add.at(children, branches, table)
        if gap == HEAVIEST:
            gap = int((children[:, 0] if self._level.regression else row_sums(children)).argmax())
        divides = gap == DIVIDED and bool(children[-1].any())
        return Split(column, between, routes, gap, children[:-1], divides)

    def _is_significant(self, split: Split, totals: Floats) -> bool:
        level = self._level.policy.significance
        return level is None or counted.passes_chi_square(
            split.children, totals, np.flatnonzero(totals), level
        )


def _centred(table: Floats) -> Floats:
    """Takes out the rounding error of the node's mean."""
    centred = table.copy()
    centred[:, 1] -= table[:, 0] * (table[:, 1].sum() / table[:, 0].sum())
    return centred
