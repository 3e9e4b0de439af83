"""A conjunction or a version space as it is saved."""

import math
from typing import Any

import msgspec
import numpy as np

from hornbeam.data.columns import as_number
from hornbeam.data.schema import Column, Level, Schema
from hornbeam.model.concepts.constraints import Conjunct, Constraint
from hornbeam.model.concepts.negatives import intervals_of, valued_columns
from hornbeam.model.condition_file import ConditionReader, require, write_bound
from hornbeam.model.conjunction import Conjunction
from hornbeam.model.tree_file import write_totals
from hornbeam.model.version_space import VersionSpace


class SavedConstraint(msgspec.Struct, forbid_unknown_fields=True):
    column: str
    low: Level
    high: Level


class SavedConcept(msgspec.Struct, forbid_unknown_fields=True):
    positive: Level
    specific: list[SavedConstraint] | None


class SavedNegative(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    differs: str = ""
    values: tuple[Level | None, ...] = ()


def write_conjunction(model: Conjunction) -> dict[str, Any]:
    schema, specific = model.schema, []
    for one in model.constraints or ():
        column = schema.columns[one.column]
        specific.append(SavedConstraint(column.name, *(_write(column, end) for end in one[1:3])))
    positive = schema.classes[model.positive]
    return {
        "counts": write_totals(model)[0],
        "concept": SavedConcept(positive, None if model.constraints is None else specific),
        "negatives": _write_negatives(model) if isinstance(model, VersionSpace) else None,
    }


def _write_negatives(space: VersionSpace) -> list[SavedNegative]:
    schema, width = space.schema, len(space.constraints or ())
    columns = [schema.columns[at] for at in valued_columns(schema, space.constraints)]
    bits = np.unpackbits(space.marks.view(np.uint8), axis=1, count=width, bitorder="little")
    digits = (bits + ord("0")).tobytes().decode()
    return [
        SavedNegative(digits[row * width : (row + 1) * width], tuple(map(_write, columns, values)))
        for row, values in enumerate(space.values.tolist())
    ]


def _write(column: Column, value: float) -> Any:
    if math.isnan(value):
        return None
    if column.has_levels:
        return column.levels[int(value)]
    return "inf" if value == math.inf else write_bound(column, as_number(column, value))


def read_conjunction(
    common: dict[str, Any],
    saved: SavedConcept,
    counts: list[float],
    negatives: list[SavedNegative] | None,
) -> Conjunction:
    schema: Schema = common["schema"]
    require(len(schema.classes) == len(counts) == 2, "a concept has two classes, with counts")
    require(sum(counts) > 0, "it has no rows")
    require(saved.positive in schema.classes, "the positive label is not one of the classes")
    require(common["stakes"].are_equal, "a concept has no costs or class weights")
    reader, specific = ConditionReader(schema), None
    if saved.specific is not None:
        specific = tuple(_read_constraint(reader, one) for one in saved.specific)
        order = [one.column for one in specific]
        require(order == sorted(set(order)), "S must name its columns once each, in order")
    parts: dict[str, Any] = {
        **common,
        "totals": np.array([counts], np.float64),
        "positive": schema.classes.index(saved.positive),
        "constraints": specific,
    }
    if negatives is None:
        return Conjunction(**parts)
    return VersionSpace(**parts, **_read_negatives(schema, reader, specific, negatives))


def _read_constraint(reader: ConditionReader, saved: SavedConstraint) -> Constraint:
    at, column = reader.column(saved.column)
    low, high = (_read(reader, column, end) for end in (saved.low, saved.high))
    require(low <= high, f"S accepts no value of {column.name!r}")
    require(low == high or column.kind != "nominal", f"{column.name!r} takes a single value")
    return Constraint(at, low, high)


def _read_negatives(
    schema: Schema, reader: ConditionReader, specific: Conjunct, saved: list[SavedNegative]
) -> dict[str, Any]:
    columns = [schema.columns[at] for at in valued_columns(schema, specific)]
    width = len(specific or ())
    shapes = {(len(one.differs), len(one.values)) for one in saved}
    require(shapes <= {(width, len(columns))}, "a negative does not match S")
    digits = "".join(one.differs for one in saved).encode()
    require(not digits.translate(None, b"01"), "a negative's differences must be 0 or 1")
    bits = np.zeros((len(saved), 64 * -(-width // 64)), bool)
    bits[:, :width] = np.frombuffer(digits, np.uint8).reshape(len(saved), width) == ord("1")
    values = np.empty((len(saved), len(columns)))
    for place, column in enumerate(columns):
        values[:, place] = [_read(reader, column, one.values[place]) for one in saved]
    rejected = bits.any(axis=1)
    for place, one in enumerate(intervals_of(schema, specific)):
        marked = bits[:, (specific or ()).index(one)]
        require((marked == np.isnan(values[:, place])).all(), "a negative's gaps are mismarked")
        rejected |= ~one.accepts(values[:, place])
    require(specific is None or rejected.all(), "S accepts a negative, so the space is empty")
    return {"marks": np.packbits(bits, axis=1, bitorder="little").view("<u8"), "values": values}


def _read(reader: ConditionReader, column: Column, value: Level | None) -> float:
    if value is None:
        return math.nan
    if column.has_levels:
        return float(reader.level(column, value))
    number = math.inf if (value, column.kind) == ("inf", "number") else reader.bound(column, value)
    with np.errstate(over="ignore"):
        return float(np.float32(number)) if column.width == 32 else number
