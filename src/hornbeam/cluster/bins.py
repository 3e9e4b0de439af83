"""Coarse bins for each column. They come from a sample, and bear on speed but never on the tree."""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Array, Bools, Floats, Ints
from hornbeam.cluster.shards import Shards
from hornbeam.data.examples import Examples
from hornbeam.jit import inline, kernel, unsigned

_MOST_BINS, _FEWEST_BINS = 255, 16
_COUNTS_A_NODE = 1 << 20
_SAMPLED_ROWS, _SAMPLED_CELLS = 16_384, 4_000_000
_GUESSES = 4096
_BLOCK = 16_000  # rows, whose codes stay in the cache until they are turned


class Bins(NamedTuple):
    """A column's bins start at its offset, and its last one holds the gaps."""

    offsets: Ints
    nominal: Bools
    highs: Floats  # the greatest value that each bin may hold; NaN for gaps and for levels

    def of(self, column: int) -> slice:
        return slice(self.offsets[column], self.offsets[column + 1])


class Coded(NamedTuple):
    """All that counting needs of a shard, which can therefore stay on disk meanwhile."""

    codes: Ints  # each cell's bin, row by row
    targets: Array


def choose_bins(shards: Shards) -> Bins:
    columns, width = shards.schema.columns, len(shards.schema.classes) or 3
    share = min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(columns) + 64) / shards.n_rows
    sample = np.hstack(shards.cluster.fetch(shards.map(_sample, share=share)))
    n_bins = int(np.clip(_COUNTS_A_NODE // (len(columns) * width), _FEWEST_BINS, _MOST_BINS))
    nominal = np.array([column.kind == "nominal" for column in columns])
    highs = [
        np.full(len(column.levels) + 1, np.nan) if column.kind == "nominal" else _highs(row, n_bins)
        for column, row in zip(columns, sample, strict=True)
    ]
    return Bins(np.cumsum([0, *map(len, highs)]), nominal, np.concatenate(highs))


def _sample(shards: list[Examples], share: float) -> Floats:
    def draw(shard: Examples) -> Floats:
        n_rows = shard.table.n_rows
        rows = np.random.default_rng(0).integers(n_rows, size=int(min(share, 1) * n_rows) + 1)
        return np.array(shard.table.take(rows).columns, np.float64)

    return np.hstack(list(map(draw, shards)))


def _highs(sample: Floats, n_bins: int) -> Floats:
    """Quantiles. A value that is common, or one of few, gets a bin to itself."""
    known = np.sort(sample[sample == sample]) + 0.0
    own = highs = np.unique(known)
    if 2 * len(highs) >= n_bins:
        highs, repeats = np.unique(
            known[np.arange(1, n_bins) * len(known) // n_bins], return_counts=True
        )
        own = highs[repeats > 1]
    with np.errstate(over="ignore"):
        below = np.nextafter(own, -np.inf)
    return np.append(np.unique(np.concatenate([highs, below, [np.inf]])), np.nan)


def code(shards: list[Examples], bins: Bins) -> list[Coded]:
    dtype = np.uint8 if np.diff(bins.offsets).max() <= 256 else np.uint32
    ordered = np.flatnonzero(~bins.nominal).tolist()
    guides = {at: _guide(bins.highs[bins.of(at)][:-1]) for at in ordered}
    found = [np.empty((shard.table.n_rows, len(bins.nominal)), dtype) for shard in shards]
    block, slots = np.empty((len(bins.nominal), _BLOCK), dtype), np.empty(_BLOCK, np.int32)
    for shard, codes in zip(shards, found, strict=True):
        columns = list(map(read_only, shard.table.columns))
        for start in range(0, len(codes), _BLOCK):
            for at, column in enumerate(columns):
                values = column[start : start + _BLOCK]
                if at in guides:
                    _code(values, *guides[at], slots, block[at])
                else:
                    block[at, : len(values)] = np.fmin(values, len(shard.schema.columns[at].levels))
            _transpose(block, codes[start : start + _BLOCK])
    return [Coded(codes, shard.targets.copy()) for shard, codes in zip(shards, found, strict=True)]


def read_only(values: Floats) -> Floats:
    """One compiled variant then serves a user's columns, which may be read-only, and our own."""
    values = values.view()
    values.setflags(write=False)
    return values


def _guide(highs: Floats) -> tuple[Floats, Ints, float, float]:
    """For evenly spaced slots, the first bin that a value there can be in."""
    finite = highs[np.isfinite(highs)]
    start, stop = (float(finite[0]), float(finite[-1])) if len(finite) else (0.0, 1.0)
    scale = min(max(_GUESSES / max(stop - start, 1e-300), 1e-300), 1e300)
    with np.errstate(over="ignore"):
        slots = ((highs - start) * scale).clip(0, _GUESSES - 1).astype(np.int64)
    return highs.copy(), slots.searchsorted(np.arange(_GUESSES)).astype(np.uint8), start, scale


@kernel
def _code(
    values: Floats,
    highs: Floats,
    guesses: Ints,
    start: float,
    scale: float,
    slots: Ints,
    codes: Ints,
) -> None:
    for row in range(len(values)):  # a loop of its own, which is vectorised
        slot = (values[row] - start) * scale
        slot = slot if slot > 0 else 0.0
        slots[row] = np.int32(slot if slot < _GUESSES - 1 else _GUESSES - 1.0)
    for row in range(len(values)):
        value, found = values[row], guesses[unsigned(slots[row])] + 0
        found += value > highs[unsigned(found)]
        if not value <= highs[unsigned(found)]:
            found = _bisect(highs, found, value) if value == value else len(highs)
        codes[row] = found


@inline
def _bisect(highs: Floats, start: int, value: float) -> int:
    count = len(highs) - start
    while count > 1:
        half = count >> 1
        start += half * (highs[unsigned(start + half - 1)] < value)
        count -= half
    return start


@kernel
def _transpose(block: Ints, codes: Ints) -> None:
    for start in range(0, len(codes), 256):
        rows = codes[start : start + 256]
        for column in range(len(block)):
            own = block[column, start:]
            for row in range(len(rows)):
                rows[row, column] = own[row]
