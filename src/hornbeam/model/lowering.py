"""Turns complexes into chains of one-column tests, so that one kernel runs every model."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from hornbeam.arrays import Records
from hornbeam.data.schema import Schema
from hornbeam.model.conditions import Complex, Selector
from hornbeam.model.nodes import AS_GAP, LEAF, NODE, ROUTE
from hornbeam.model.scoring import Scorer

# A node's fields. It names its children by place, so a copy of it anywhere leads the same way.
_Step: TypeAlias = tuple[Any, ...]


def tree_scorer(schema: Schema, nodes: Records, complexes: Sequence[Complex]) -> Scorer:
    program, steps = _Program(schema), [_end(at) for at in range(len(nodes))]
    for at, first in reversed(list(enumerate(nodes["first_child"].tolist()))):
        if complexes[at]:
            steps[at] = program.test(complexes[at], steps[first], steps[first + 1])
    return program.scorer(steps[0])


def list_scorer(schema: Schema, complexes: Sequence[Complex]) -> Scorer:
    """A row arrives at the first complex that it passes, or one past the last."""
    program, step = _Program(schema), _end(len(complexes))
    for at in reversed(range(len(complexes))):
        step = program.test(complexes[at], _end(at), step)
    return program.scorer(step)


def _end(part: int) -> _Step:
    return 0.0, LEAF, 0, 0, 0, 0, 0, 0, part


class _Program:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._steps: list[_Step] = [_end(0)]
        self._routes: list[tuple[int, int]] = []

    def test(self, complex_: Complex, passed: _Step, failed: _Step) -> _Step:
        for selector in reversed(complex_):
            if selector.levels is not None:
                passed = self._levels(selector, selector.levels, passed, failed)
            if selector.at_most is not None:
                passed = self._step(
                    selector.column, selector.at_most, not selector.gap, passed, failed
                )
            if selector.above is not None:
                passed = self._step(selector.column, selector.above, selector.gap, failed, passed)
        return passed

    def scorer(self, root: _Step) -> Scorer:
        nodes = np.array([root, *self._steps[1:]], NODE)
        routes = np.array(self._routes, ROUTE)
        return Scorer(self._schema, nodes, routes, parts=nodes["parent"].copy())

    def _levels(
        self, selector: Selector, levels: frozenset[int], passed: _Step, failed: _Step
    ) -> _Step:
        if not levels:
            return self._step(selector.column, math.inf, selector.gap, failed, passed)
        start = len(self._routes)
        self._routes += [(level, 0) for level in sorted(levels)]
        step = self._step(selector.column, math.nan, not selector.gap, passed, failed)
        return *step[:5], 1, start, len(self._routes), 0

    def _step(self, column: int, cut: float, gap: bool, first: _Step, second: _Step) -> _Step:
        self._steps += [first, second]
        return cut, column, len(self._steps) - 2, 2, int(gap), AS_GAP, 0, 0, 0
