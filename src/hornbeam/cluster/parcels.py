"""Brings all rows of a node to one task. A parcel holds as many nodes as a task has room for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.cluster.bundles import pack
from hornbeam.cluster.session import Remote
from hornbeam.cluster.shards import Shards
from hornbeam.data.examples import Examples
from hornbeam.data.table import Table, group_positions

T = TypeVar("T")


class Pick(NamedTuple):
    """Rows of one shard."""

    rows: Ints
    weights: Floats
    nodes: Ints


class Piece(NamedTuple):
    examples: Examples
    nodes: Ints
    positions: Ints  # in the whole table


class Parcels:
    """`picks` has, for each bundle, some lists with a pick for each of its shards."""

    def __init__(
        self,
        shards: Shards,
        picks: Sequence[Sequence[Remote[list[Pick]]]],
        sizes: Mapping[int, int],
    ) -> None:
        self._cluster = cluster = shards.cluster
        most = min(shards.capacity, sum(sizes.values()) // (2 * cluster.n_threads) + 1)
        # The largest come first, so that no worker is left with one at the end.
        self._nodes = pack(sorted(sizes, key=lambda node: -sizes[node]), sizes, most)
        parcel_of = np.zeros(max(sizes) + 1, np.int64)
        for parcel, nodes in enumerate(self._nodes):
            parcel_of[nodes] = parcel
        starts = shards.bundled([0, *accumulate(shards.sizes)])
        packed = shards.map(_cut_out, picks, starts, parcel_of=parcel_of)
        # A task of its own takes out each piece, so that no worker is sent the others.
        self._pieces = [cluster.map(itemgetter(at), packed) for at in range(len(self._nodes))]

    def each(
        self, work: Callable[[Examples, Any], T], given: Mapping[int, Any]
    ) -> Iterator[tuple[int, T]]:
        """Do some work on the rows of nodes, with what is given for each."""
        orders = ({node: given[node] for node in nodes if node in given} for nodes in self._nodes)
        tasks = [
            self._cluster.submit(_open, pieces, work=work, given=own)
            for pieces, own in zip(self._pieces, orders, strict=True)
            if own
        ]
        while tasks:
            yield from self._cluster.fetch([tasks.pop(0)])[0]


def _cut_out(
    shards: list[Examples], picks: list[list[Pick]], starts: list[int], parcel_of: Ints
) -> list[Piece | None]:
    pieces: list[list[Piece]] = [[] for _ in range(parcel_of.max() + 1)]
    for shard, start, *own in zip(shards, starts, *picks, strict=True):
        rows, weights, nodes = map(np.concatenate, zip(*own, strict=True))
        for parcel, at in group_positions(parcel_of[nodes]):
            taken = shard.take(rows[at], weights[at])
            pieces[parcel].append(Piece(taken, nodes[at], rows[at].astype(np.int64) + start))
    return [_joined(own) if own else None for own in pieces]


def _joined(pieces: list[Piece]) -> Piece:
    examples, nodes, positions = zip(*pieces, strict=True)
    return Piece(concatenated(examples), np.concatenate(nodes), np.concatenate(positions))


def concatenated(parts: Sequence[Examples]) -> Examples:
    if len(parts) == 1:
        return parts[0]
    columns = list(map(np.concatenate, zip(*(part.table.columns for part in parts), strict=True)))
    targets, weights = map(
        np.concatenate, zip(*((p.targets, p.weights) for p in parts), strict=True)
    )
    return Examples(
        parts[0].schema, Table(columns, len(targets)), targets, weights, parts[0].quantum
    )


def _open(
    pieces: list[Piece | None], work: Callable[[Examples, Any], T], given: Mapping[int, Any]
) -> list[tuple[int, T]]:
    """A node's rows come in the table's order."""
    if not any(pieces):
        return []
    examples, nodes, positions = _joined([piece for piece in pieces if piece])
    return [
        (node, work(examples.take(at[positions[at].argsort()]), given[node]))
        for node, at in group_positions(nodes)
        if node in given
    ]
