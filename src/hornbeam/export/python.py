"""A model as a Python module that needs only the standard library."""

import builtins
import keyword
import math
import re
from collections.abc import Iterator
from importlib import resources
from typing import Any

import numpy as np

from hornbeam.data.schema import Column
from hornbeam.export.forms import Branches, Factor, Guard, Sum, double_bound, lower, passing_levels
from hornbeam.export.names import has_text, may_be_typed
from hornbeam.model.base import Model
from hornbeam.model.conditions import Selector, time_text
from hornbeam.model.file import model_of

_TAKEN = {
    *dir(builtins),
    "row",
    "terms",
    "base",
    "otherwise",
    "datetime",
    "math",
    "decide",
    "predict",
    "predict_proba",
}


def to_python(model: Any) -> str:
    """The source of a module with `predict(row)` and, for classes, `predict_proba(row)`.

    A row is a dict from column name to value, with None or NaN for a gap.
    """
    return _Writer(model_of(model)).source()


def _reader(column: Column) -> str:
    if has_text(column):
        return "_level" if may_be_typed(column) else "_text"
    if column.has_levels:
        return "_code"
    return {"number": "_number", "date": "_day"}.get(column.kind, "_time")


def _read(column: Column) -> str:
    reader = _reader(column)
    levels = f", {column.levels!r}" if reader == "_level" else ""
    return f"{reader}(row[{column.name!r}]{levels})"


def _helpers(code: str) -> list[str]:
    """The functions of the runtime that some code calls, and those that they call."""
    runtime = resources.files(__package__).joinpath("runtime.txt").read_text("utf-8")
    needed = []
    for function in reversed(runtime.strip().split("\n\n\n")):  # callers come last
        name = function[4 : function.index("(")]
        if re.search(rf"{name}\((?<!\w{name}\()", code):  # a pattern that begins with \b is slow
            needed.append(function)
            code += function
    return needed[::-1]


class _Writer:
    def __init__(self, model: Model) -> None:
        self._model, self._schema = model, model.schema
        self._variables: dict[int, str] = {}
        taken = set(_TAKEN)
        for at in model.used_columns:
            name = "_".join(re.findall("[a-z0-9]+", model.schema.names[at].lower()))[:40]
            name = name if name[:1].isalpha() else f"column_{name}"
            while name in taken or keyword.iskeyword(name):
                name = f"{name}_{at + 1}"
            taken.add(name)
            self._variables[at] = name

    def source(self) -> str:
        model, form, columns = self._model, lower(self._model), self._schema.columns
        body = [f"{name} = {_read(columns[at])}" for at, name in self._variables.items()]
        body += self._branches(form) if isinstance(form, Branches) else self._sum(form)
        functions = [
            'def decide(row):\n    """The answer, and the rate of each class."""\n    '
            + "\n    ".join(body),
            "def predict(row):\n    return decide(row)[0]",
        ]
        if model.gives_rates:
            functions.append(
                "def predict_proba(row):\n    return dict(zip(CLASSES, decide(row)[1]))"
            )
        top = [
            '"""A model learnt by Hornbeam. A row is a dict by column; None or NaN is a gap."""',
            "import datetime\nimport math",
            f"TARGET = {self._schema.target!r}\nCLASSES = {list(self._schema.classes)!r}",
        ]
        return (
            "\n\n".join(top) + "\n\n\n" + "\n\n\n".join(functions + _helpers(functions[0])) + "\n"
        )

    def _branches(self, form: Branches | int) -> Iterator[str]:
        if isinstance(form, int):
            model, classes = self._model, self._schema.classes
            answer = classes[model.verdicts[form]] if classes else float(model.verdicts[form])
            yield f"return {answer!r}, {model.rates[form].tolist() if model.gives_rates else None}"
            return
        for guard, then in form.cases:
            yield f"if {self._guard(guard)}:"
            yield from (f"    {line}" for line in self._branches(then))
        yield from self._branches(form.otherwise)

    def _sum(self, form: Sum) -> Iterator[str]:
        yield "terms = [  # how much of the row each gets, and its classes"
        for factors, vector in form.terms:
            yield f"    ([{', '.join(map(self._factor, factors))}], {vector.tolist()}),"
        yield "]"
        stakes, n_classes = self._model.stakes, len(self._schema.classes)
        costs = None if stakes.are_equal else stakes.expected_costs(np.eye(n_classes)).tolist()
        otherwise = None if form.otherwise is None else form.otherwise.tolist()
        yield f"base, otherwise = {form.base.tolist()}, {otherwise}"
        yield f"return _vote(terms, base, otherwise, costs={costs})"

    def _factor(self, factor: Factor) -> str:
        if factor.share in (0, 1):
            return self._test(factor.selector.with_gap(factor.share == 1))
        column, name = (
            self._schema.columns[factor.selector.column],
            self._variables[factor.selector.column],
        )
        unknown = (
            f"{name} not in {self._levels(column, range(len(column.levels)))}"
            if column.has_levels
            else f"math.isnan({name})"
        )
        return f"{factor.share!r} if {unknown} else {self._test(factor.selector.with_gap(False))}"

    def _guard(self, guard: Guard) -> str:
        tests = list(map(self._test, guard.selectors))
        if len(tests) > 1 and not guard.any:
            tests = [
                f"({test})" if selector.gap else test
                for test, selector in zip(tests, guard.selectors, strict=True)
            ]
        return (" or " if guard.any else " and ").join(tests)

    def _test(self, selector: Selector) -> str:
        column, name = self._schema.columns[selector.column], self._variables[selector.column]
        if column.has_levels:  # a value never seen goes where a gap goes
            levels = self._levels(column, passing_levels(self._schema, selector)[selector.gap])
            return f"{name} {'not in' if selector.gap else 'in'} {levels}"
        sign, bound = ("<=", selector.at_most) if selector.above is None else (">", selector.above)
        if bound is None or math.isinf(bound):
            limit = "-math.inf" if bound == -math.inf else "math.inf"
        elif column.kind == "number":
            limit = repr(double_bound(column, bound))
        else:
            limit = f"{_reader(column)}({time_text(column, bound)!r})"
        return f"{name} {sign} {limit}" + f" or math.isnan({name})" * selector.gap

    def _levels(self, column: Column, places: Any) -> str:
        listed = ", ".join(repr(column.levels[at]) for at in places)
        return f"{{{listed}}}" if listed else "()"
