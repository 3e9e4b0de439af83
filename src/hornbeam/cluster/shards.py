"""A training set on a cluster. A shard is one partition, under the schema of the whole table."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from hornbeam.arrays import Array, Floats
from hornbeam.cluster.session import Cluster, Remote
from hornbeam.data.examples import Examples
from hornbeam.data.schema import Schema, Spelling
from hornbeam.data.table import Table

T = TypeVar("T")

# What the local engine and the copies of its rows take, with some to spare.
_BYTES_A_ROW, _BYTES_A_CELL = 100, 32


@dataclass(frozen=True)
class Shards:
    cluster: Cluster
    schema: Schema
    quantum: float
    unit: bool  # every weight is 1
    parts: list[Remote[Examples]]
    bundles: list[list[int]]
    sizes: list[int]
    numbers: list[int]  # the user's rows before each shard, those of weight 0 too; and then in all

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)

    @property
    def capacity(self) -> int:
        """The most rows that one task can learn from."""
        return max(self.cluster.room // (_BYTES_A_ROW + _BYTES_A_CELL * len(self.schema.names)), 2)

    def with_spelling(self, spelling: Spelling) -> "Shards":
        return dataclasses.replace(self, schema=replace(self.schema, spelling=spelling))

    def class_totals(self) -> Floats:
        return self.digest.weights

    @cached_property
    def digest(self) -> Examples:
        """One row for each class, and no cells: enough for all that goes by totals."""
        totals = self.cluster.reduce(add, self.map(_totals, unit=self.unit))
        table, labels = Table([], len(totals)), np.arange(len(totals))
        return Examples(self.schema, table, labels, totals, self.quantum)

    def bundled(self, each: Sequence[T]) -> list[list[T]]:
        return [[each[at] for at in bundle] for bundle in self.bundles]

    def map(
        self, work: Callable[..., T], *others: Sequence[Any], **constants: Any
    ) -> list[Remote[T]]:
        """A task for each bundle, on its shards and on the bundle's item of each other list."""
        return self.cluster.map(work, self.bundled(self.parts), *others, **constants)

    def weighted(self, weights: Sequence[Remote[Floats]]) -> "Shards":
        """The rows that keep some of their weight, as in a fold."""
        parts = self.cluster.map(Examples.weighted, self.parts, weights)
        sizes = self.cluster.fetch(self.cluster.map(_size, parts))
        places = {old: new for new, old in enumerate(np.flatnonzero(sizes).tolist())}
        bundles = ([places[at] for at in bundle if at in places] for bundle in self.bundles)
        return dataclasses.replace(
            self,
            parts=[parts[at] for at in places],
            bundles=list(filter(None, bundles)),
            sizes=[sizes[at] for at in places],
            numbers=[0, *accumulate(sizes[at] for at in places)],
        )


def add(arrays: list[Array]) -> Array:
    return sum(arrays[1:], arrays[0])


def _size(shard: Examples) -> int:
    return shard.table.n_rows


def _totals(shards: list[Examples], unit: bool) -> Floats:
    if not (n_classes := len(shards[0].schema.classes)):
        return np.array([sum(each.weights.sum() for each in shards)])
    counts = [np.bincount(e.targets, None if unit else e.weights, n_classes) for e in shards]
    return add(counts).astype(np.float64)
