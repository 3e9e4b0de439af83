"""The client's view of some nodes that are searched together, and of what workers count there."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Records
from hornbeam.cluster import counting
from hornbeam.cluster.bins import Bins, Coded
from hornbeam.cluster.cases import Cases
from hornbeam.cluster.counting import Finding, Ranges
from hornbeam.cluster.session import Remote
from hornbeam.cluster.shards import Shards
from hornbeam.learn.tree.layout import SQUARED_ERROR, Policy
from hornbeam.model.nodes import MEAN, WEIGHT


class Node(NamedTuple):
    id: int  # in the tree
    slot: int
    depth: int
    key: int
    size: int  # in cases
    totals: Floats


@dataclass(frozen=True)
class Level:
    policy: Policy
    steer: Floats
    shards: Shards
    bins: Bins
    codes: list[Remote[list[Coded]]]  # by bundle
    cases: list[Remote[list[Cases]]]
    unit: bool  # every case weighs 1

    @property
    def regression(self) -> bool:
        return self.policy.criterion == SQUARED_ERROR

    def weight(self, node: Node) -> float:
        return float(node.totals[WEIGHT] if self.regression else node.totals.sum())

    def mean(self, node: Node) -> float:
        return float(node.totals[MEAN]) if self.regression else np.nan

    def count(self, nodes: list[Node]) -> Floats:
        """By node, sum and bin."""
        slots, means = np.array([node.slot for node in nodes]), np.array([*map(self.mean, nodes)])
        shape: dict[str, Any] = {
            "offsets": self.bins.offsets,
            "width": counting.width_of(self.shards.schema),
        }
        count = partial(counting.count, slots=slots, means=means, **shape)
        parts = self.shards.cluster.map(count, self.codes, self.cases)
        return self.shards.cluster.reduce(counting.add_counts, parts).astype(np.float64)

    def look(self, probes: Records, ranges: Ranges) -> list[Remote[Finding]]:
        return self.shards.map(counting.look, self.cases, probes=probes, ranges=ranges)
