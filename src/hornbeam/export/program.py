"""Either form as a table of steps, for a runtime that has arrays but no branches."""

import math
from typing import NamedTuple

from hornbeam.data.schema import Schema
from hornbeam.export.forms import Branches, Form, Guard, double_bound, passing_levels
from hornbeam.model.conditions import Selector


class Step(NamedTuple):
    """Passes a value from `low` to `high` whose level, if it has one, is in the table at `levels`.
    A gap multiplies the row's weight by `share`, and passes if that is not 0."""

    column: int
    low: float
    high: float
    levels: int
    share: float
    passed: int
    failed: int


class Program:
    """Each row starts at all of `starts`. The first steps are the ends, which lead to themselves:
    one for each part of the model, or one for each term of a sum and then one for none."""

    def __init__(self, schema: Schema, form: Form, n_parts: int) -> None:
        self._schema = schema
        self.n_ends = n_parts if isinstance(form, Branches) else len(form.terms) + 1
        self.steps = [Step(-1, 0.0, 0.0, -1, 1.0, at, at) for at in range(self.n_ends)]
        self.levels = [True]
        if isinstance(form, Branches):
            self.starts = [self._branches(form)]
            return
        self.starts = []
        for at, (factors, _) in enumerate(form.terms):
            for factor in factors:
                at = self._step(factor.selector, factor.share, at, len(form.terms))
            self.starts.append(at)

    def _branches(self, form: Branches | int) -> int:
        if isinstance(form, int):
            return form
        at = form.otherwise
        for guard, then in reversed(form.cases):
            at = self._guard(guard, self._branches(then), at)
        return at

    def _guard(self, guard: Guard, passed: int, failed: int) -> int:
        for selector in reversed(guard.selectors):
            at = self._step(selector, float(selector.gap), passed, failed)
            passed, failed = (passed, at) if guard.any else (at, failed)
        return failed if guard.any else passed

    def _step(self, selector: Selector, share: float, passed: int, failed: int) -> int:
        column, low, high, levels = self._schema.columns[selector.column], -math.inf, math.inf, -1
        if column.has_levels:
            levels, passing = len(self.levels), set(passing_levels(self._schema, selector)[0])
            self.levels += [level in passing for level in range(len(column.levels))] or [False]
        elif selector.above == math.inf:
            low, high = high, low
        elif selector.above is not None:
            low = math.nextafter(double_bound(column, selector.above), math.inf)
        elif selector.at_most is not None:
            high = double_bound(column, selector.at_most)
        self.steps.append(Step(selector.column, low, high, levels, share, passed, failed))
        return len(self.steps) - 1
