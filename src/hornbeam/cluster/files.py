"""Has the workers read a training table from its files. `hornbeam.read.many` has the steps."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from dask.sizeof import sizeof

from hornbeam.cluster.frames import Part
from hornbeam.cluster.parcels import concatenated
from hornbeam.cluster.session import Cluster, Remote
from hornbeam.cluster.shards import Shards
from hornbeam.cluster.spreading import spread
from hornbeam.data.examples import Examples
from hornbeam.read import census, many
from hornbeam.read.options import Reading, warn
from hornbeam.read.pieces import Piece, cut, parquet_shape
from hornbeam.read.roles import JUDGED_ROWS, giveaways
from hornbeam.read.training import Roles, without_identifiers

_MOST_CELLS, _FEWEST_CELLS = 28_000_000, 1_000_000  # of a piece
_BYTES_A_CELL = 32  # as it is read, typed and encoded

# Dask spills and places results by their size, which it cannot tell for polars.
sizeof.register(pl.Series, pl.Series.estimated_size)
sizeof.register(many.TypedPiece, lambda typed: typed.found.typed.table.estimated_size())


def pieces_of(cluster: Cluster, files: Sequence[Piece]) -> list[list[Piece]]:
    """For each file. Parquet is cut so that each piece fits a task, and each worker has some."""
    shapes = cluster.fetch([cluster.submit(parquet_shape, file=file) for file in files])
    total = sum(n_rows * n_columns for n_rows, n_columns in filter(None, shapes))
    shared = max(-(-total // cluster.n_threads), _FEWEST_CELLS)
    cells = min(shared, cluster.room // _BYTES_A_CELL, _MOST_CELLS)
    return [
        [file] if shape is None else cut(file, shape[0], max(-(-cells // max(shape[1], 1)), 1))
        for file, shape in zip(files, shapes, strict=True)
    ]


def portable(reading: Reading) -> Reading:
    """Without the caller's way to give notices, which a worker cannot use."""
    return replace(reading, notify=warn)


def say_once(notices: Counter[str], notify: Callable[[str], None]) -> None:
    """Notices that end in a count, and differ only there, become one with the sum."""
    sums = Counter[str]()
    for notice, times in notices.items():
        counted = re.fullmatch(r"(?s)(.*: )([0-9][0-9,]*)\.", notice)
        sums[counted[1] if counted else notice] += (
            times * int(counted[2].replace(",", "")) if counted else 0
        )
    for start, total in sums.items():
        notify(f"{start}{total:,}." if total else start)


def read_shards(cluster: Cluster, files: Sequence[Piece], reading: Reading, given: Roles) -> Shards:
    notify, reading, by_file = reading.notify, portable(reading), pieces_of(cluster, files)
    outlines = cluster.fetch(
        [
            cluster.submit(many.outline, piece=own[0], reading=reading, given=given)
            for own in by_file
        ]
    )
    agreed, plan = many.agreement(outlines, reading, given), outlines[0].plan
    pieces = [piece for own in by_file for piece in own]
    typed = [
        cluster.submit(_typed, piece=piece, reading=reading, given=given, agreed=agreed)
        for piece in pieces
    ]
    sizes = [
        each.n_rows if piece.rows is None else len(piece.rows)
        for each, own in zip(outlines, by_file, strict=True)
        for piece in own
    ]
    reasons = _identifiers(cluster, typed, sizes)
    left_out = without_identifiers(plan.left_out, reasons, given, notify)
    features = [name for name in reasons if name not in left_out]
    counted = _census(cluster, typed, features, given)
    say_once(counted.notices, notify)
    settled = census.settle(counted, plan, features, given, notify)
    shared = cluster.share(settled)
    parts = [cluster.submit(_part, each, shared) for each in typed]
    typed.clear()  # so that Dask can drop each piece once it is encoded
    categorical = set(plan.categorical).intersection(features)
    names = list(map(str, pieces))
    shards = spread(cluster, parts, names, categorical=categorical, regression=settled.regression)
    return shards.with_spelling(settled.spelling)


def giveaway_columns(shards: Shards) -> list[str]:
    """Judged on rows from all over the table, which may be sorted by class."""
    submit, step = shards.cluster.submit, max(shards.n_rows // JUDGED_ROWS, 1)
    samples = [submit(_every, part, step=step) for part in shards.parts]
    return shards.cluster.fetch([submit(giveaways, submit(concatenated, samples))])[0]


def _every(shard: Examples, step: int) -> Examples:
    return shard.take(np.arange(0, shard.table.n_rows, step))


def _typed(**arguments: Any) -> many.TypedPiece:
    """It is here so that a worker imports this module, and learns the sizes above."""
    return many.type_piece(**arguments)


def _identifiers(
    cluster: Cluster, typed: list[Remote[many.TypedPiece]], sizes: list[int]
) -> dict[str, str | None]:
    tops, wanted = [], many.TOP_ROWS
    for each, size in zip(typed, sizes, strict=True):
        if wanted > 0:
            tops.append(cluster.submit(many.top_rows, each, n_rows=wanted))
        wanted -= size
    return cluster.fetch([cluster.submit(many.identifiers, tops)])[0]


def _census(
    cluster: Cluster, typed: list[Remote[many.TypedPiece]], features: list[str], given: Roles
) -> census.Census:
    options = {"features": features, "merge_spellings": given.merge_spellings}
    return cluster.reduce(
        census.merge, [cluster.submit(many.take_census, each, **options) for each in typed]
    )


def _part(typed: many.TypedPiece, settled: census.Settled) -> Part:
    return Part(*many.training_rows(typed, settled))
