"""From coarse bins to exact cuts: spans that could hold the best cut are divided, again and again,
until each has one value. The others are joined, as no cut among them matters."""

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints, Records
from hornbeam.cluster import counting
from hornbeam.cluster.bounds import Spans, bound
from hornbeam.cluster.counting import PROBE, Ranges
from hornbeam.cluster.level import Level, Node
from hornbeam.model.decision import row_sums

# A round asks for about this many sums. It lists the cases if they are as few, or few in a span.
_SUMS_A_ROUND, _FEW_CASES = 100_000, 16
_FEWEST_PIECES, _MOST_PIECES = 8, 1024
# Where many cuts tie, spans with so many sums are divided at once, and the others wait their turn.
_MOST_DIVIDED = 200_000


class Narrowing:
    """Columns are rivals within a node where the highest gain wins, and else each stands alone."""

    def __init__(self, level: Level, nodes: list[Node], sums: Floats, drawn: Bools) -> None:
        self._level, self._nodes, self.n_columns = level, nodes, drawn.shape[1]
        offsets, policy = level.bins.offsets, level.policy
        self.gaps = sums[:, :, offsets[1:] - 1].transpose(0, 2, 1).reshape(drawn.size, -1)
        self.spans = _coarse_spans(level, sums, drawn)
        self.alone = policy.c45 or policy.significance is not None
        self._rivals = np.arange(drawn.size) // (1 if self.alone else self.n_columns)
        self.best = np.full(self._rivals[-1] + 1, -np.inf)
        self._density = np.array([node.size / level.weight(node) for node in nodes])
        self.bound()

    def bound(self) -> None:
        gaps = np.ascontiguousarray(self.gaps)
        bound(self._level.policy, self._level.steer, self.spans, gaps, self._rivals, self.best)

    def narrow(self, slack: Floats, least: Floats | float = -np.inf) -> None:
        """Find every cut that is within a slack both of the best among rivals and of `least`."""
        while True:
            if self.spans.sums.size > _MOST_DIVIDED:
                _forget_later_ties(self.spans)
            ceilings, rivals = self.spans.ceilings, self._rivals[self.spans.owners]
            live = (ceilings >= (np.maximum(self.best, least) - slack)[rivals]) & (
                ceilings > -np.inf
            )
            live = self._join_the_rest(live)
            vague = np.flatnonzero(live & (self.spans.lows < self.spans.highs))
            if len(vague) == 0:
                return
            self._divide(vague[: _MOST_DIVIDED // self.gaps.shape[1] + 1])
            self.bound()

    def cases_in(self, at: Ints) -> Floats:
        """About how many each of some spans has."""
        sums, nodes = self.spans.sums[at], self.spans.owners[at] // self.n_columns
        return np.asarray(
            (sums[:, 0] if self._level.regression else row_sums(sums)) * self._density[nodes]
        )

    def probes(self, owners: Ints) -> Records:
        """For ranges with these owners."""
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        probes = np.empty(len(starts), PROBE)
        places, probes["column"] = np.divmod(owners[starts], self.n_columns)
        probes["slot"] = np.array([node.slot for node in self._nodes])[places]
        probes["mean"] = np.array([*map(self._level.mean, self._nodes)])[places]
        probes["start"], probes["stop"] = starts, np.append(starts[1:], len(owners))
        return probes

    def _join_the_rest(self, live: Bools) -> Bools:
        """Returns which are live now. A column that cannot beat its rivals is dropped."""
        spans = self.spans
        if not self.alone:
            hopeful = np.zeros(len(self.gaps), bool)
            hopeful[spans.owners[live]] = True
            kept = np.flatnonzero(hopeful[spans.owners])
            spans, live = spans.take(kept), live[kept]
        begins = np.ones(len(live), bool)
        begins[1:] = live[1:] | live[:-1] | (spans.owners[1:] != spans.owners[:-1])
        firsts = np.flatnonzero(begins)
        lasts = np.append(firsts, len(live))[1:] - 1
        self.spans = Spans(
            spans.owners[firsts],
            spans.lows[firsts],
            spans.highs[lasts],
            np.add.reduceat(spans.sums, firsts),
            np.maximum.reduceat(spans.ceilings, firsts),
            spans.gains[lasts],
        )
        return live[firsts]

    def _divide(self, vague: Ints) -> None:
        spans, width, cluster = self.spans, self.gaps.shape[1], self._level.shards.cluster
        n_pieces = _pieces(self.cases_in(vague), _SUMS_A_ROUND // width)
        ranges = Ranges(spans.lows[vague], spans.highs[vague], np.append(0, n_pieces.cumsum()))
        parts = self._level.look(self.probes(spans.owners[vague]), ranges)
        sums, ends, sightings = cluster.reduce(counting.combine_findings, parts)
        seen, seen_sums = counting.by_value(sightings, width)
        filled = np.flatnonzero(-ends[:, 0] <= ends[:, 1])
        kept = np.delete(np.arange(len(spans.owners)), vague)
        parents = np.concatenate([kept, vague.repeat(n_pieces)[filled], vague[seen["range"]]])
        self.spans = Spans(
            spans.owners[parents],
            np.concatenate([spans.lows[kept], 0.0 - ends[filled, 0], seen["value"]]),
            np.concatenate([spans.highs[kept], ends[filled, 1], seen["value"]]),
            np.concatenate([spans.sums[kept], sums[filled], seen_sums]),
            spans.ceilings[parents],
            np.empty(len(parents)),
        ).take(parents.argsort(kind="stable"))


def _forget_later_ties(spans: Spans) -> None:
    """A cut must beat every earlier one of its column. A single value matters only beside such."""
    ranks = np.unique(spans.gains, return_inverse=True)[1] + spans.owners * len(spans.owners)
    leads = np.diff(np.maximum.accumulate(ranks), prepend=-1) > 0
    spans.ceilings[(spans.lows == spans.highs) & ~leads & ~np.roll(leads, 1)] = -np.inf


def _pieces(n_cases: Floats, budget: int) -> Ints:
    """How many to cut each span into. 0 lists its cases."""
    if n_cases.sum() <= budget:
        return np.zeros(len(n_cases), np.int64)
    each = np.clip(budget * n_cases / n_cases.sum() / 2, _FEWEST_PIECES, _MOST_PIECES)
    return np.where(n_cases > _FEW_CASES, each.astype(np.int64), 0)


def _coarse_spans(level: Level, sums: Floats, drawn: Bools) -> Spans:
    highs, sizes = level.bins.highs, np.diff(level.bins.offsets)
    with np.errstate(over="ignore"):
        lows = np.nextafter(np.roll(highs, 1), np.inf) + 0.0
    lows[level.bins.offsets[:-1]] = -np.inf
    columns = np.arange(len(sizes)).repeat(sizes)
    used = (sums[:, 0] > 0 if level.regression else sums.any(axis=1)) & ~np.isnan(highs)
    at = np.flatnonzero(used if drawn.all() else used & drawn[:, columns])
    owners = np.add.outer(len(sizes) * np.arange(len(sums)), columns).take(at)
    own = np.column_stack([plane.take(at) for plane in sums.transpose(1, 0, 2)])
    low, high = (np.tile(each, len(sums)).take(at) for each in (lows, highs))
    return Spans(owners, low, high, own, np.full(len(own), np.inf), np.empty(len(own)))
