"""On a worker: the sums of nodes' cases in coarse bins, and in narrower ranges on request.

Sums are class counts or, in regression, the weight, the residuals and their squares.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Array, Floats, Ints, Records
from hornbeam.cluster.bins import Coded, read_only
from hornbeam.cluster.cases import Cases
from hornbeam.cluster.shards import add
from hornbeam.data.examples import Examples
from hornbeam.data.schema import Schema
from hornbeam.data.table import group_positions
from hornbeam.jit import inline, kernel, prefetch, unsigned
from hornbeam.learn.tree.layout import record

# A column at a node, and which of the ranges are its own.
PROBE = record(column="i8", slot="i8", mean="f8", start="i8", stop="i8")
# A case in a range whose values are wanted one by one.
SIGHTING = record(value="f8", residual="f8", weight="f8", range="i4", label="i4")

_AHEAD, _BLOCK = 16, 512
_ONE = np.uint64(1)


class Ranges(NamedTuple):
    """Range i is cut into the pieces from `firsts[i]` to `firsts[i + 1]`. None: list its cases."""

    lows: Floats
    highs: Floats
    firsts: Ints


class Finding(NamedTuple):
    sums: Floats  # of each piece
    ends: Floats  # its least value, negated, and its greatest
    sightings: Records


class _Picked(NamedTuple):
    places: Ints
    values: Floats
    ranges: Ints


def width_of(schema: Schema) -> int:
    return len(schema.classes) or 3


def count(
    coded: list[Coded], cases: list[Cases], slots: Ints, means: Floats, offsets: Ints, width: int
) -> Floats:
    """By node, sum and bin. Each mean is NaN unless this is regression."""
    sums = np.zeros((len(slots), width, offsets[-1]))
    for (codes, targets), own in zip(coded, cases, strict=True):
        _count(codes, read_only(targets), own, slots, means, offsets.astype(np.uint64), sums)
    return _compact(sums)


def add_counts(parts: list[Floats]) -> Floats:
    return _compact(add([part.astype(np.float64) for part in parts]))


def _compact(sums: Floats) -> Floats:
    """In half the bytes, if nothing is lost."""
    with np.errstate(over="ignore"):
        singles = sums.astype(np.float32)
    return singles if (singles == sums).all() else sums


@kernel
def _count(
    codes: Ints,
    targets: Array,
    cases: Cases,
    slots: Ints,
    means: Floats,
    offsets: Ints,
    sums: Floats,
) -> None:
    rows, n_columns = cases.rows, codes.shape[1]
    for node in range(len(slots)):
        stop, mean = cases.bounds[slots[node] + 1], means[node]
        for at in range(cases.bounds[slots[node]], stop):
            coming = rows[unsigned(min(at + _AHEAD, stop - 1))] + 0
            prefetch(codes, coming * n_columns)
            prefetch(codes, coming * n_columns + n_columns - 1)
            prefetch(targets, coming)
            row, weight = unsigned(rows[unsigned(at)]), _weight(cases, at)
            if mean != mean:
                _add_row(sums[node, unsigned(targets[row])], offsets, codes[row], weight)
                continue
            for power in range(3):
                _add_row(sums[node, power], offsets, codes[row], weight)
                weight *= targets[row] - mean


@inline
def _weight(cases: Cases, at: int) -> float:
    return float(cases.weights[unsigned(at)]) if len(cases.weights) else 1.0


@inline
def _add_row(sums: Floats, offsets: Ints, codes: Ints, amount: float) -> None:
    for column in range(len(codes)):
        sums[offsets[column] + codes[column]] += amount


def look(shards: list[Examples], cases: list[Cases], probes: Records, ranges: Ranges) -> Finding:
    n_pieces, most = ranges.firsts[-1], max(len(own.rows) for own in cases) + 1
    sums, ends = np.zeros((n_pieces, width_of(shards[0].schema))), np.full((n_pieces, 2), -np.inf)
    finding = Finding(sums, ends, np.empty(most, SIGHTING))
    picked = _Picked(np.empty(_BLOCK, np.int64), np.empty(_BLOCK), np.empty(_BLOCK, np.int64))
    seen, by_column = [np.empty(0, SIGHTING)], group_positions(probes["column"])
    for shard, own in zip(shards, cases, strict=True):
        for column, chosen in by_column:
            values, targets = read_only(shard.table.columns[column]), read_only(shard.targets)
            n_seen = _look(values, targets, own, probes[chosen], ranges, picked, finding)
            seen.append(finding.sightings[:n_seen].copy())
    return Finding(_compact(sums), _compact(ends), np.concatenate(seen, dtype=SIGHTING))


def combine_findings(parts: list[Finding]) -> Finding:
    sums, ends, sightings = map(list, zip(*parts, strict=True))
    seen = np.concatenate(sightings, dtype=SIGHTING)
    return Finding(add_counts(sums), reduce(np.maximum, ends), seen)


@kernel
def _look(
    values: Floats,
    targets: Array,
    cases: Cases,
    probes: Records,
    ranges: Ranges,
    picked: _Picked,
    finding: Finding,
) -> int:
    """Returns the number of sightings."""
    n_seen, (lows, highs, firsts) = 0, ranges
    for probe in probes:
        stop = cases.bounds[probe.slot + 1]
        for start in range(cases.bounds[probe.slot], stop, _BLOCK):
            rows = cases.rows[start : min(start + _BLOCK, stop)]
            for index in range(_pick(values, targets, rows, probe, ranges, picked)):
                value, own = picked.values[index], unsigned(picked.ranges[index])
                if value < lows[own]:
                    continue
                at, seen = picked.places[index], finding.sightings[n_seen]
                target, n_pieces = targets[unsigned(rows[at])], firsts[own + _ONE] - firsts[own]
                seen.range, seen.value, seen.weight = own, value, _weight(cases, start + at)
                seen.label, seen.residual = int(target), target - probe.mean
                if n_pieces == 0:
                    n_seen += 1
                    continue
                share = _steps(lows[own], value) / _steps(lows[own], highs[own])
                piece = unsigned(firsts[own] + min(int(share * n_pieces), n_pieces - 1))
                _add_sighting(finding.sums[piece], seen)
                finding.ends[piece, 0] = max(finding.ends[piece, 0], -value)
                finding.ends[piece, 1] = max(finding.ends[piece, 1], value)
    return n_seen


@inline
def _pick(
    values: Floats, targets: Array, rows: Ints, probe: Records, ranges: Ranges, picked: _Picked
) -> int:
    """The rows within a probe's outer ends, each with the first range that is not below it.

    Each step is a loop of its own with no branch, so that the waits for memory overlap.
    """
    n, low, high = 0, ranges.lows[probe.start], ranges.highs[probe.stop - 1]
    for at in range(len(rows)):
        picked.values[at] = values[unsigned(rows[at])]
    for at in range(len(rows)):
        value = picked.values[at]
        picked.values[unsigned(n)], picked.places[unsigned(n)] = value + 0.0, at
        n += (low <= value) & (value <= high)
    for at in range(n):
        picked.ranges[at] = probe.start
        prefetch(targets, rows[unsigned(picked.places[at])])
    count = probe.stop - probe.start
    while count > 1:
        half = count >> 1
        for at in range(n):
            below = ranges.highs[unsigned(picked.ranges[at] + half - 1)] < picked.values[at]
            picked.ranges[at] += half & -int(below)
        count -= half
    return n


@inline
def _steps(low: float, high: float) -> float:
    """The floats between two. Cutting by these ends in a few rounds, whatever the values are."""
    return float(unsigned(_rank(high) - _rank(low)))


@inline
def _rank(value: float) -> int:
    bits: int = np.float64(value).view(np.int64)  # type: ignore[assignment]
    return bits ^ (bits >> 63 & 2**63 - 1)


@inline
def _add_sighting(sums: Floats, seen: Records) -> None:
    if seen.residual != seen.residual:
        sums[unsigned(seen.label)] += seen.weight
        return
    sums[0] += seen.weight
    sums[1] += seen.weight * seen.residual
    sums[2] += seen.weight * seen.residual * seen.residual


def by_value(sightings: Records, width: int) -> tuple[Records, Floats]:
    """One sighting of each distinct value of each range, in order, and the sums of all of them."""
    seen = sightings[np.lexsort((sightings["value"], sightings["range"]))]
    new = np.ones(len(seen), bool)
    new[1:] = (seen["value"][1:] != seen["value"][:-1]) | (seen["range"][1:] != seen["range"][:-1])
    sums = np.zeros((np.count_nonzero(new), width))
    _add_sightings(sums, new.cumsum() - 1, seen)
    return seen[new], sums


@kernel
def _add_sightings(sums: Floats, places: Ints, sightings: Records) -> None:
    for at in range(len(places)):
        _add_sighting(sums[places[at]], sightings[at])
