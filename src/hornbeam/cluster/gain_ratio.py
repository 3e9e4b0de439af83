"""Two things that C4.5's choice hangs on, and that counts in bins do not show.

A later cut must beat the best so far by a tolerance, so the winner can depend on cuts that are
well below it. And a column is charged for the number of its cuts, which means counting its
distinct values. Both are looked into only as far as they can change the choice.
"""

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints, Records
from hornbeam.cluster import counting
from hornbeam.cluster.counting import Finding, Ranges
from hornbeam.cluster.level import Level, Node
from hornbeam.cluster.narrowing import Narrowing
from hornbeam.learn.tree.counted import Counted, least_weight
from hornbeam.learn.tree.layout import J48_TOLERANCE, NO_GAIN
from hornbeam.model.decision import row_sums

_FIRST_SLACK, _WIDENING = 4, 8  # in tolerances
_MOST_SUMS = 1_000_000  # no slack is widened once the client holds as many


class GainRatio:
    def __init__(self, level: Level, nodes: list[Node], narrowing: Narrowing) -> None:
        self._level, self._nodes, self._narrowing = level, nodes, narrowing
        self._coarse = spans = narrowing.spans
        n_columns, n_owners = narrowing.n_columns, len(narrowing.gaps)
        weights = np.array([node.totals @ level.steer for node in nodes])
        self._tolerances = (J48_TOLERANCE * weights).repeat(n_columns)
        self._fewest = np.bincount(spans.owners, spans.gains > NO_GAIN, n_owners).clip(1)
        vague = np.bincount(spans.owners, spans.lows < spans.highs, n_owners) > 0
        self._most = np.where(vague, np.repeat([n.size for n in nodes], n_columns), self._fewest)
        self.exact = self._narrow()

    def _narrow(self) -> bool:
        """Widen each column's slack until no cut below it could change the winner."""
        narrowing, tolerances = self._narrowing, self._tolerances
        least = tolerances + np.log2(self._fewest) * self._level.policy.charge_for_cuts
        slack, settled = _FIRST_SLACK * tolerances, np.zeros(len(tolerances), bool)
        while not settled.all():
            narrowing.narrow(slack, least)
            settled |= narrowing.best < least
            spans, bars = narrowing.spans, narrowing.best - slack
            for owner in np.flatnonzero(~settled).tolist():
                gains = spans.gains[slice(*spans.owners.searchsorted([owner, owner + 1]))]
                settled[owner] = _one_winner(gains, bars[owner], tolerances[owner])
            if spans.sums.size > _MOST_SUMS:
                break
            slack[~settled] *= _WIDENING
        return bool(settled.all())

    def charge(self, place: int, columns: Ints, found: Counted) -> None:
        """Take from the gains of a node's ordered columns what their cuts cost."""
        owners, tests = place * self._narrowing.n_columns + columns, found.candidates
        ordered, tolerance = ~self._level.bins.nominal[columns], found.state["tolerance"]
        lows, highs = (
            tests["gain"] - np.log2(n[owners]) * ordered for n in (self._most, self._fewest)
        )
        if not _one_choice(tests, lows, highs, np.where(ordered, tolerance, NO_GAIN), found):
            doubtful = np.flatnonzero((lows < highs) & (highs >= tolerance))
            n_cuts = self._count_cuts(owners[doubtful])
            highs[doubtful] = tests["gain"][doubtful] - np.log2(n_cuts)
        tests["gain"] = np.where(ordered & (highs < tolerance), NO_GAIN, highs)

    def _count_cuts(self, owners: Ints) -> Ints:
        """The values go to workers, in ranges that fit a task, and only their number comes back."""
        level, spans, tasks, sizes = self._level, self._coarse, [], []
        most = level.shards.cluster.room // (8 * counting.SIGHTING.itemsize) + 1
        for owner in owners.tolist():
            own = spans.take(np.arange(*spans.owners.searchsorted([owner, owner + 1])))
            weights, node = row_sums(own.sums), self._nodes[owner // self._narrowing.n_columns]
            reach, known = weights.cumsum(), float(weights.sum())
            least = least_weight(level.policy.min_leaf, known, len(level.steer))
            groups = (reach - weights) * (node.size / level.weight(node)) // most
            firsts = np.flatnonzero(np.diff(groups, prepend=-1))
            for first, stop in zip(firsts, [*firsts[1:], len(reach)], strict=True):
                ranges = Ranges(own.lows[[first]], own.highs[[stop - 1]], np.zeros(2, np.int64))
                parts = level.look(self._narrowing.probes(own.owners[:1]), ranges)
                before = reach[first] - weights[first]
                limits = least - before, known - least - before
                tasks.append(level.shards.cluster.submit(_cuts_between, parts, limits=limits))
            sizes.append(len(firsts))
        return np.add.reduceat(level.shards.cluster.fetch(tasks), np.cumsum(sizes) - sizes)


def _cuts_between(parts: list[Finding], limits: tuple[float, float]) -> int:
    """Those with between two weights on their left."""
    seen = counting.combine_findings(parts).sightings
    on_left = np.bincount(np.unique(seen["value"], return_inverse=True)[1], seen["weight"]).cumsum()
    return int(np.count_nonzero((limits[0] <= on_left) & (on_left <= limits[1])))


def _one_winner(gains: Floats, bar: float, tolerance: float) -> bool:
    """Whether the scan ends at the same cut, whatever it met of the cuts under the bar."""
    if bar <= tolerance:  # the scan takes no cut that gains less
        return True
    records = np.unique(np.maximum.accumulate(gains[gains >= bar]))
    follows = records.searchsorted(records + tolerance, "right")
    at = np.arange(len(records))[: np.count_nonzero(records <= bar + tolerance) + 1]
    while len(at) > 1 and (follows[at] < len(records)).any():
        at = np.unique(np.where(follows[at] < len(records), follows[at], at))
    return len(at) == 1


def _one_choice(tests: Records, lows: Floats, highs: Floats, least: Floats, found: Counted) -> bool:
    """Whether the same test wins for any gains between the lows and the highs."""
    possible: Bools = (highs >= least) & (highs > NO_GAIN)
    if not (possible & (lows < highs)).any():
        return True
    sure, averaged = possible & (lows >= least), possible & tests["averaged"]
    if not (sure & averaged).any():
        return False
    margin = 1e-3 * found.state["steered"]
    lowest = lows[sure & averaged].sum() / np.count_nonzero(averaged) - margin
    highest = max([highs[sure & averaged].mean(), *highs[averaged & ~sure]]) - margin
    rivals = np.flatnonzero(possible & (highs >= lowest) & (tests["split_info"] >= J48_TOLERANCE))
    if len(rivals) == 0:
        return True
    ratios, infos = highs[rivals] / tests["split_info"][rivals], tests["split_info"]
    winner, second = rivals[ratios.argmax()], np.sort(np.append(ratios, 0))[-2]
    qualifies = sure[winner] and lows[winner] >= max(highest, J48_TOLERANCE)
    return bool(qualifies and lows[winner] / infos[winner] > second + 2 * J48_TOLERANCE)
