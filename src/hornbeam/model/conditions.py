"""The vocabulary of all models, and its wording. A selector tests one column, and a complex is
an AND of selectors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from hornbeam.data.columns import as_number
from hornbeam.data.schema import Column, Level, Schema
from hornbeam.text import printable

# A set of up to this many values is named, even if its complement is shorter.
_SHORT_SET = 3
_RESERVED = ("missing", "anything else")


@dataclass(frozen=True, slots=True)
class Selector:
    """Passes `levels` of a nominal column; of any other, values over `above` and up to `at_most`.

    Bounds and levels are encoded as the column's values are. `gap` says whether a missing value
    passes, and so whether one that was never seen does.
    """

    column: int
    above: float | None = None
    at_most: float | None = None
    levels: frozenset[int] | None = None
    gap: bool = False

    def words(self, column: Column, *, last_resort: bool = False) -> str:
        """A last resort is read after its siblings, so it need not list a long set of values."""
        name = as_text(column.name)
        gap = "missing or anything else" if column.has_levels else "missing"
        if self.above == math.inf or self.levels == frozenset():
            return f"{name} is {gap}"
        if self.at_most == math.inf:
            return f"{name} is {'a known value' if column.has_levels else 'not missing'}"
        if self.levels is None:
            passed = self._bounds(name, column)
        elif last_resort and len(self.levels) > _SHORT_SET:
            return f"{name} is {gap}"
        else:
            passed = _value_set(name, column, self.levels, self.gap)
        return f"{passed} or {gap}" if self.gap else passed

    def _bounds(self, name: str, column: Column) -> str:
        if self.at_most is None:
            return f"{name} > {bound_text(column, self.above or 0.0)}"
        upper = f"{name} <= {bound_text(column, self.at_most)}"
        return upper if self.above is None else f"{bound_text(column, self.above)} < {upper}"

    def with_gap(self, gap: bool) -> "Selector":
        return replace(self, gap=gap)

    def opposite(self, column: Column) -> "Selector":
        """What fails a selector of one condition."""
        levels = None if self.levels is None else frozenset(range(len(column.levels))) - self.levels
        return Selector(self.column, self.at_most, self.above, levels, not self.gap)


Complex: TypeAlias = tuple[Selector, ...]


def n_conditions(complex_: Complex) -> int:
    return sum(1 + (None not in (selector.above, selector.at_most)) for selector in complex_)


def single_conditions(complex_: Complex) -> Complex:
    """An interval becomes two bounds, so that each condition has an opposite."""
    parts: list[Selector] = []
    for one in complex_:
        interval = one.above is not None and one.at_most is not None
        parts += [replace(one, at_most=None), replace(one, above=None)] if interval else [one]
    return tuple(parts)


def complex_words(schema: Schema, complex_: Complex) -> str:
    def words(selector: Selector) -> str:
        column = schema.columns[selector.column]
        if names_the_others(schema, selector):
            others = sorted(selector.opposite(column).levels or ())
            listed = _braced(column, others) if others[1:] else as_text(column.levels[others[0]])
            return f"{as_text(column.name)} is anything but {listed}"
        text = selector.words(column)
        return f"({text})" if selector.gap and len(complex_) > 1 else text

    return " and ".join(map(words, complex_))


def names_the_others(schema: Schema, selector: Selector) -> bool:
    """Whether a set that gaps pass is shorter told by the values that fail it."""
    if not (selector.gap and selector.levels):
        return False
    n_others = len(schema.columns[selector.column].levels) - len(selector.levels)
    return 0 < n_others <= max(len(selector.levels) + 1, _SHORT_SET)


def _value_set(name: str, column: Column, levels: frozenset[int], gap: bool) -> str:
    n_others = len(column.levels) - len(levels)
    if n_others == 0 and len(levels) > _SHORT_SET:
        return f"{name} is a known value"
    if len(levels) > max(_SHORT_SET, n_others):
        others = [level for level in range(len(column.levels)) if level not in levels]
        if gap:
            return f"{name} not in {_braced(column, others)}"
        return f"{name} is a known value not in {_braced(column, others)}"
    if len(levels) == 1:
        return f"{name} = {as_text(column.levels[min(levels)])}"
    return f"{name} in {_braced(column, sorted(levels))}"


def _braced(column: Column, levels: Iterable[int]) -> str:
    return "{" + ", ".join(as_text(column.levels[level]) for level in levels) + "}"


def bound_text(column: Column, bound: float) -> str:
    """A bound exactly as it is tested."""
    if column.kind == "ordinal":
        return as_text(column.levels[int(bound)])
    if column.kind == "number":
        return repr(float(bound)).removesuffix(".0")
    return time_text(column, bound).replace("T", " ") + (" UTC" if column.utc else "")


def value_text(column: Column, value: "float | np.floating[Any]") -> str:
    """An encoded value in words. A float32 is its shortest decimal."""
    if math.isnan(value):
        return "missing"
    if column.has_levels:
        return as_text(column.levels[int(value)])
    return bound_text(column, as_number(column, float(str(value))))


def time_text(column: Column, bound: float) -> str:
    if column.kind == "date":
        return str(np.datetime64(int(bound), "D"))
    unit = "m" if bound % 60e6 == 0 else "s" if bound % 1e6 == 0 else "us"
    return str(np.datetime64(int(bound), "us").astype(f"datetime64[{unit}]"))


def as_text(value: Level) -> str:
    """A name or value, quoted if it could be taken for syntax, with control codes spelt out."""
    text = str(value)
    plain = text.isprintable() and text == text.strip().removeprefix('"') and text not in _RESERVED
    if text and plain and not any(mark in text for mark in (",", "{", "}", " or ", " and ")):
        return text
    return f'"{printable(text)}"'
