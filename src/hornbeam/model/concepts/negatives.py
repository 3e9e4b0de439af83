"""Negatives, held as the ways in which they differ from S. G follows from these alone.

One row is *nearer* than another if every generalisation of S that takes in the other takes it
in too. A hypothesis that rejects the nearest negatives, the minimal ones, rejects them all.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Array, Bools, Floats, Ints
from hornbeam.data.columns import comparable
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.model.concepts.constraints import Conjunct, Constraint

# Up to this many negatives, those that are kept are exactly the minimal ones.
MOST_NEGATIVES = 2_000
# Comparing every pair of a large table would take hours, and a spare negative changes no answer.
_MOST_COMPARISONS = 4_000_000


class Differences(NamedTuple):
    """Before any positive there are no marks, and `values` holds whole rows."""

    marks: Array  # a bit for each constraint of S: only `?` in its place would accept the row
    values: Floats  # for each interval of S, the row's value; one inside is held as the upper end

    def take(self, rows: Ints) -> "Differences":
        return Differences(self.marks.take(rows, axis=0), self.values.take(rows, axis=0))


def intervals_of(schema: Schema, specific: Conjunct) -> list[Constraint]:
    return [one for one in specific or () if schema.columns[one.column].kind != "nominal"]


def valued_columns(schema: Schema, specific: Conjunct) -> list[int]:
    """The columns that `Differences.values` holds."""
    if specific is None:
        return list(range(len(schema.columns)))
    return [one.column for one in intervals_of(schema, specific)]


def differences(schema: Schema, specific: Conjunct, table: Table, rows: Ints) -> Differences:
    planes = np.zeros((8 * -(-len(specific or ()) // 64), table.n_rows), np.uint8)
    for bit, one in enumerate(specific or ()):
        cells, nominal = table.columns[one.column], schema.columns[one.column].kind == "nominal"
        marked = cells != one.low if nominal else np.isnan(cells)
        planes[bit // 8] |= marked.view(np.uint8) * np.uint8(1 << bit % 8)
    marks = np.ascontiguousarray(planes.T).view("<u8").take(rows, axis=0)
    columns = valued_columns(schema, specific)
    values = np.empty((len(rows), len(columns)))
    for place, at in enumerate(columns):
        values[:, place] = comparable(schema.columns[at], table.columns[at][rows])
    for place, one in enumerate(intervals_of(schema, specific)):
        values[one.accepts(values[:, place]), place] = one.high
    values += 0.0  # -0.0 is 0.0
    values[np.isnan(values)] = np.nan  # and all gaps have the same bits
    return Differences(marks, values)


def column_of(schema: Schema, specific: Conjunct, negatives: Differences, at: int) -> Floats:
    """A column of rows that act as the negatives do: a value that is not S's acts as a gap."""
    valued = valued_columns(schema, specific)
    if at in valued:
        return negatives.values[:, valued.index(at)]
    bit, one = next((bit, one) for bit, one in enumerate(specific or ()) if one.column == at)
    marked = negatives.marks[:, bit // 64] & np.uint64(1 << bit % 64)
    return np.where(marked, np.nan, one.low)


def minimal(schema: Schema, specific: Conjunct, rows: Differences) -> Ints:
    """The positions of the rows to keep, nearest first, whatever order the rows came in."""
    if len(rows.marks) == 0:
        return np.empty(0, np.intp)
    if specific is None:
        whole = rows.values.view(f"V{rows.values.itemsize * len(schema.columns)}").ravel()
        return np.unique(whole, return_index=True)[1]
    intervals = intervals_of(schema, specific)
    spans = _spans(intervals, rows.values)
    rest = _distinct([*spans.T, *rows.marks.T])
    # A narrow key is sorted by radix.
    sizes = np.bitwise_count(rows.marks).sum(1, np.min_scalar_type(2 * len(specific)))
    for place, one in enumerate(intervals):
        sizes += ~one.accepts(rows.values[:, place])
    rest = rest[sizes[rest].argsort(kind="stable")]
    return _sweep(rest, rows.marks.take(rest, axis=0), spans.take(rest, axis=0))


def ruled_out(
    schema: Schema, specific: Conjunct, negatives: Differences, rows: Differences
) -> Bools:
    """Which rows S cannot take in without taking in a negative."""
    if specific is None:
        matched = (np.isnan(row) | (negatives.values == row) for row in rows.values)
        return np.array([cells.all(axis=1).any() for cells in matched], bool)
    intervals = intervals_of(schema, specific)
    near, far = _spans(intervals, negatives.values), _spans(intervals, rows.values)
    if len(far) < len(near):
        pairs = zip(rows.marks, far, strict=True)
        return np.array([_nearer(negatives.marks, near, *row).any() for row in pairs], bool)
    found = np.zeros(len(far), bool)
    for marks, spans in zip(negatives.marks, near, strict=True):
        found |= _nearer(marks, spans, rows.marks, far)
    return found


def _spans(intervals: list[Constraint], values: Floats) -> Floats:
    """How far down, negated, and how far up each interval must reach to hold each row."""
    down = -np.minimum(values, [one.low for one in intervals])
    spans = np.hstack([down, np.maximum(values, [one.high for one in intervals])])
    return np.where(np.isnan(spans), np.inf, spans)


def _nearer(marks: Array, spans: Floats, far_marks: Array, far_spans: Floats) -> Bools:
    nearer = ((marks | far_marks) == far_marks).all(axis=-1)
    return np.asarray(nearer & (spans <= far_spans).all(axis=-1) if spans.shape[-1] else nearer)


def _distinct(keys: list[Array]) -> Ints:
    """The first row with each combination of keys, in the order of the keys."""
    if not keys:
        return np.zeros(1, np.intp)
    order = keys[0].argsort() if len(keys) == 1 else np.lexsort(keys)
    starts = np.zeros(len(order), bool)
    starts[0] = True
    for key in keys:
        ordered = key[order]
        starts[1:] |= ordered[1:] != ordered[:-1]
    return order if starts.all() else np.minimum.reduceat(order, np.flatnonzero(starts))


def _sweep(rest: Ints, marks: Array, spans: Floats) -> Ints:
    """No row is nearer than one before it, so the first is minimal, and strikes out others."""
    kept: list[int] = []
    alive, compared, least = np.ones(len(rest), bool), 0, spans.min(axis=0)
    while left := int(np.count_nonzero(alive)):
        if compared > _MOST_COMPARISONS and len(kept) + left > MOST_NEGATIVES:
            break
        if 2 * left < len(alive):
            rest, marks, spans, alive = rest[alive], marks[alive], spans[alive], alive[alive]
        first = alive.argmax()
        kept.append(rest[first])
        own = np.flatnonzero(spans[first] > least)  # elsewhere every row reaches as far
        alive &= ~_nearer(marks[first], spans[first, own], marks, spans.take(own, axis=1))
        compared += left
    return np.concatenate([np.array(kept, np.intp), rest[alive]])
