"""A model as one SELECT. sqlglot quotes the names and values, and writes each dialect."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from hornbeam.arrays import Floats
from hornbeam.data.schema import Column, Level
from hornbeam.errors import HornbeamError, OptionError
from hornbeam.export.forms import Branches, Factor, Guard, Sum, double_bound, lower, passing_levels
from hornbeam.export.names import has_text, level_texts, may_be_typed, unused
from hornbeam.model.base import Model
from hornbeam.model.conditions import Selector
from hornbeam.model.file import model_of

Sql = Any  # an expression of sqlglot's

DIALECTS = ("duckdb", "sqlite", "postgres", "mysql", "bigquery", "snowflake", "spark")
_MOST_ARGUMENTS = 50
_EXCEPT = "except_" if "except_" in exp.Star.arg_types else "except"  # by version of sqlglot
# The dialects that can name values in a subquery and keep them out of `*`, and how many.
_MOST_WEIGHTS = {"duckdb": math.inf, "bigquery": 5000, "snowflake": 5000, "postgres": 1600}
# A term is written out for each class that it adds to, until there are this many in all and each.
_MOST_COPIES, _MOST_COPIES_EACH = 1000, 5


def to_sql(model: Any, table: str = "data", dialect: str = "duckdb", *, proba: bool = False) -> str:
    """A SELECT of the table's columns and `prediction`; with `proba`, also `p_LABEL` by class.

    Dots in `table` divide a catalog, a schema and a name.
    """
    model, dialect = (
        model_of(model),
        {"postgresql": "postgres"}.get(dialect.lower(), dialect.lower()),
    )
    if dialect not in DIALECTS:
        raise OptionError(f"dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}")
    if proba and not model.gives_rates:
        raise OptionError("this model has no class probabilities to export")
    _check_names(model, dialect)
    writer = _Writer(model, dialect, table.rsplit(".", 1)[-1])
    prediction, rates = writer.outputs(proba=proba)
    wanted = ["prediction", *(f"p_{label}" for label in model.schema.classes)]
    outputs: dict[str, Sql] = {}
    for name, value in zip(wanted, [prediction, *rates], strict=False):
        outputs[unused(name, [*model.schema.names, *outputs], str.lower)] = value
    named = [exp.Alias(this=value, alias=_name(name)) for name, value in outputs.items()]
    parts = dict(
        zip(("this", "db", "catalog"), map(_name, table.rsplit(".", 2)[::-1]), strict=False)
    )
    query = _select(exp.Table(**parts), named, writer.weights, dialect)
    text: str = query.sql(dialect=dialect, pretty=True, copy=False)
    return text


def _select(table: Sql, outputs: list[Sql], weights: list[Sql], dialect: str) -> Sql:
    """The table's columns and the outputs, which may use the weights by name."""
    if not weights:
        return exp.Select(expressions=[exp.Star(), *outputs]).from_(table, copy=False)
    alias = exp.TableAlias(this=_name(unused("weights", [table.name], str.lower)))
    if dialect == "postgres":  # which would copy each weight back into its uses, but for OFFSET
        once = exp.Subquery(this=exp.Select(expressions=weights).offset(0, copy=False))
        star = exp.Column(this=exp.Star(), table=table.this.copy())
        query = exp.Select(expressions=[star, *outputs]).from_(table, copy=False)
        return query.join(exp.Lateral(this=once, alias=alias), join_type="cross", copy=False)
    hidden = [exp.Column(this=_name(each.alias)) for each in weights]
    others = exp.Star(**{_EXCEPT: hidden})
    weighted = exp.Subquery(this=_select(table, weights, [], dialect), alias=alias)
    return exp.Select(expressions=[others, *outputs]).from_(weighted, copy=False)


def _check_names(model: Model, dialect: str) -> None:
    """Refuse a tested column that the engine could not name, or would take for another."""
    counts = Counter(name.encode().lower() for name in model.schema.names)  # ASCII's case only
    for name in (model.schema.names[at] for at in model.used_columns):
        if not name and dialect != "sqlite":
            raise HornbeamError(f"{dialect} needs a name for each column: name it, and fit again")
        if counts[name.encode().lower()] > 1 and dialect not in ("postgres", "snowflake"):
            raise HornbeamError(
                f"{dialect} cannot tell column {name!r} from one that differs only by case: "
                "rename one, and fit again"
            )


def _name(name: str) -> Sql:
    return exp.Identifier(this=_without_nul(name), quoted=True)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise HornbeamError(f"SQL cannot hold the NUL character in {text!r}")
    return text


def _double(number: float) -> Sql:
    """An exponent makes a double of it in the engines that would take it for a decimal."""
    text = repr(float(np.clip(number, -sys.float_info.max, sys.float_info.max)))
    literal = exp.Literal.number(
        text.lstrip("-") if "e" in text else f"{text.lstrip('-').removesuffix('.0')}e0"
    )
    return exp.Neg(this=literal) if number < 0 else literal


def _literal(value: Level) -> Sql:
    if isinstance(value, str):
        return exp.Literal.string(_without_nul(value))
    if isinstance(value, bool):
        return exp.Boolean(this=value)
    return _double(value) if isinstance(value, float) else exp.Literal.number(value)


def _joined(kind: Any, parts: Sequence[Sql]) -> Sql:
    """Balanced, as engines limit the depth of an expression."""
    if len(parts) > 8:
        half = len(parts) // 2
        parts = [_joined(kind, parts[:half]), _joined(kind, parts[half:])]
    if len(parts) == 1:
        return parts[0]
    whole, *rest = (
        exp.Paren(this=p) if isinstance(p, exp.Connector | exp.Add) else p for p in parts
    )
    for part in rest:
        whole = kind(this=whole, expression=part)
    return whole


def _case(cases: Sequence[tuple[Sql, Sql]], otherwise: Sql, subject: Sql = None) -> Sql:
    whens = [exp.If(this=when, true=then) for when, then in cases]
    return exp.Case(this=subject, ifs=whens, default=otherwise) if whens else otherwise


def _is_null(value: Sql) -> Sql:
    return exp.Is(this=value, expression=exp.Null())


def _sqlite_number(value: Sql) -> Sql:
    """SQLite imports a CSV as text, in which '10' < '2'. Text that is no number becomes NULL."""
    numeric = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="NUMERIC")
    is_number = exp.EQ(this=value.copy(), expression=exp.Cast(this=value.copy(), to=numeric))
    return _case([(is_number, exp.cast(value, "double"))], None)


class _Writer:
    def __init__(self, model: Model, dialect: str, table: str) -> None:
        self._model, self._schema, self._dialect = model, model.schema, dialect
        self._table = table
        self.weights: list[Sql] = []  # the terms of a sum, if they are worked out once, by name
        columns = [model.schema.columns[at] for at in model.used_columns]
        self._texts = {each.name: level_texts(each) for each in columns if has_text(each)}
        self._typed = {each.name for each in columns if has_text(each) and may_be_typed(each)}

    def outputs(self, *, proba: bool) -> tuple[Sql, list[Sql]]:
        model, form, classes = self._model, lower(self._model), self._schema.classes
        labels = range(len(classes) if proba else 0)
        if isinstance(form, Sum):
            self.weights = self._named_weights(form)
            return self._cheapest(form), [self._rate(form, label) for label in labels]

        def rate(label: int) -> Sql:
            return self._branches(form, lambda part: _double(model.rates[part, label]))

        answers = [classes[at] for at in model.verdicts] if classes else model.verdicts.tolist()
        return self._branches(form, lambda part: _literal(answers[part])), list(map(rate, labels))

    def _branches(self, form: Branches | int, answer: Callable[[int], Sql]) -> Sql:
        if isinstance(form, int):
            return answer(form)
        cases = [(self._guard(guard), self._branches(then, answer)) for guard, then in form.cases]
        return _case(cases, answer(form.otherwise))

    def _named_weights(self, form: Sum) -> list[Sql]:
        """With many classes, most of the text would be copies of the same tests."""
        copies = sum(np.count_nonzero(vector) for _, vector in form.costs(self._model).terms)
        few = copies <= max(_MOST_COPIES, _MOST_COPIES_EACH * len(form.terms))
        if few or len(form.terms) > _MOST_WEIGHTS.get(self._dialect, 0):
            return []
        taken = [name for name in self._schema.names if name.startswith("_")]
        names = (unused(f"_hornbeam_{at}", taken, str.lower) for at in range(len(form.terms)))
        return [
            exp.Alias(this=self._term(factors, 1), alias=_name(name))
            for name, (factors, _) in zip(names, form.terms, strict=True)
        ]

    def _cheapest(self, form: Sum) -> Sql:
        costs, classes = form.costs(self._model), self._schema.classes

        def cost(label: int) -> Sql:
            return self._sum(costs, lambda vector: vector[label])

        answer = self._first_least(list(map(cost, range(len(classes)))), classes)
        if form.otherwise is None:
            return answer
        default = classes[self._model.stakes.decide(form.otherwise[None])[0]]
        return _case([(self._any_term(form), answer)], _literal(default))

    def _first_least(self, costs: list[Sql], classes: Sequence[Level]) -> Sql:
        labels, least = list(map(_literal, classes)), [cost.copy() for cost in costs]
        if self._dialect == "duckdb":  # which would copy the subject of a CASE for each WHEN
            lowest = exp.Anonymous(this="LIST_MIN", expressions=[exp.Array(expressions=least)])
            at = exp.Anonymous(
                this="LIST_POSITION", expressions=[exp.Array(expressions=costs), lowest]
            )
            return exp.Anonymous(
                this="LIST_EXTRACT", expressions=[exp.Array(expressions=labels), at]
            )
        name = "MIN" if self._dialect == "sqlite" else "LEAST"
        while len(least) > 1:
            groups = (
                least[at : at + _MOST_ARGUMENTS] for at in range(0, len(least), _MOST_ARGUMENTS)
            )
            least = [exp.Anonymous(this=name, expressions=g) if g[1:] else g[0] for g in groups]
        return _case(list(zip(costs, labels[:-1], strict=False)), labels[-1], least[0])

    def _rate(self, form: Sum, label: int) -> Sql:
        rate = self._sum(form, lambda vector: vector[label])
        if form.otherwise is None:  # the shares of a divided row sum to 1
            return rate
        total = exp.Paren(this=self._sum(form, np.sum))
        rate = exp.Div(this=exp.Paren(this=rate), expression=total, typed=True)
        return _case([(self._any_term(form), rate)], _double(form.otherwise[label]))

    def _any_term(self, form: Sum) -> Sql:
        guards = (Guard(tuple(factor.selector for factor in term)) for term, _ in form.terms)
        return _joined(exp.Or, list(map(self._guard, guards)))

    def _sum(self, form: Sum, amount: Callable[[Floats], Any]) -> Sql:
        def term(at: int, size: float) -> Sql:
            if not self.weights:
                return self._term(form.terms[at][0], size)
            return exp.Mul(
                this=_double(size), expression=exp.Column(this=_name(self.weights[at].alias))
            )

        terms = [term(at, amount(each)) for at, (_, each) in enumerate(form.terms) if amount(each)]
        base = [_double(amount(form.base))] if amount(form.base) or not terms else []
        return _joined(exp.Add, base + terms)

    def _term(self, factors: list[Factor], amount: float) -> Sql:
        """The amount, if no known value fails, times the share of each value that is not known."""
        if not factors:
            return _double(amount)
        guard = Guard(tuple(factor.selector.with_gap(factor.share > 0) for factor in factors))
        shares = [
            _case([(self._unknown(factor.selector.column), _double(factor.share))], _double(1))
            for factor in factors
            if 0 < factor.share < 1
        ]
        return _case(
            [(self._guard(guard), _joined(exp.Mul, [_double(amount), *shares]))], _double(0)
        )

    def _unknown(self, index: int) -> Sql:
        nominal = self._schema.columns[index].kind == "nominal"
        none = Selector(index, levels=frozenset()) if nominal else Selector(index, above=math.inf)
        return self._test(none.with_gap(True))

    def _guard(self, guard: Guard) -> Sql:
        return _joined(exp.Or if guard.any else exp.And, list(map(self._test, guard.selectors)))

    def _test(self, selector: Selector) -> Sql:
        column = self._schema.columns[selector.column]
        if column.has_levels:
            return self._level_test(column, selector)
        bound = selector.at_most if selector.above is None else selector.above
        if bound is None or bound == math.inf:
            if (selector.above is None) == selector.gap:
                return exp.Boolean(this=selector.gap)
            gap = _is_null(self._value(column))
            return gap if selector.gap else exp.Not(this=exp.Paren(this=gap))
        if column.kind == "number":
            kind: Any = exp.LTE if selector.above is None else exp.GT
            limit = _double(double_bound(column, bound))
        else:  # before the next day or microsecond, so that a time of day belongs to its day
            kind, limit = (
                exp.LT if selector.above is None else exp.GTE,
                self._time(column, int(bound) + 1),
            )
        test = kind(this=self._value(column), expression=limit)
        return _joined(exp.Or, [test, _is_null(self._value(column))]) if selector.gap else test

    def _level_test(self, column: Column, selector: Selector) -> Sql:
        """Unseen values go where gaps go, so a test that gaps pass names the levels that fail."""
        places = passing_levels(self._schema, selector)[selector.gap]
        levels = [column.levels[at] for at in places]
        if texts := self._texts.get(column.name):
            levels = [text for at in places for text in texts[at]]
        if not levels:
            return exp.Boolean(this=selector.gap)
        listed = self._among(self._value(column), levels)
        if not selector.gap:
            return listed
        return _joined(exp.Or, [exp.Not(this=listed), _is_null(self._column(column))])

    def _among(self, value: Sql, levels: Sequence[Level]) -> Sql:
        literals = list(map(_literal, levels))
        if self._dialect != "duckdb" or len(levels) < 5 or not isinstance(levels[0], str):
            return exp.In(this=value, expressions=literals)
        # DuckDB would make a join of each long IN, and a model may have hundreds.
        arguments = [exp.Array(expressions=literals), exp.cast(value, "text")]
        return exp.Anonymous(this="LIST_CONTAINS", expressions=arguments)

    def _column(self, column: Column) -> Sql:
        """SQLite takes a bare quoted name for text if the table lacks it, and would answer."""
        table = _name(self._table) if self._dialect == "sqlite" else None
        return exp.Column(this=_name(column.name), table=table)

    def _value(self, column: Column) -> Sql:
        value, dialect = self._column(column), self._dialect
        if column.kind == "number" and dialect == "sqlite":
            return _sqlite_number(value)
        if column.kind == "number" and dialect == "bigquery":
            is_nan = exp.Anonymous(this="IS_NAN", expressions=[value.copy()])
            return _case([(is_nan, exp.Null())], value)
        if column.kind == "number" and dialect != "mysql":  # which has no NaN
            return exp.Nullif(this=value, expression=exp.cast(exp.Literal.string("NaN"), "double"))
        if column.kind == "datetime" and dialect == "sqlite":
            return exp.Anonymous(this="REPLACE", expressions=[value, _literal("T"), _literal(" ")])
        if (
            column.name in self._texts and dialect == "mysql"
        ):  # which would ignore case and trailing spaces
            return exp.cast(value, "binary")
        if column.name in self._typed:
            return exp.cast(value, "text")  # codes may be stored as numbers
        if dialect in ("duckdb", "postgres") and float in map(type, column.levels):
            # A float32 means its shortest decimal.
            return exp.Cast(this=exp.cast(value, "text"), to=exp.DataType.build("double"))
        return value

    def _time(self, column: Column, ticks: int) -> Sql:
        text = str(np.datetime64(ticks, "D" if column.kind == "date" else "us")).replace("T", " ")
        if self._dialect == "sqlite":  # it has only text, in which a prefix comes first
            return _literal(text.rstrip("0").rstrip(".") if "." in text else text)
        if column.utc and column.kind != "date" and self._dialect != "mysql":
            return exp.cast(_literal(f"{text}+00:00"), "timestamptz")
        if self._dialect == "mysql" and column.kind != "date":
            return exp.cast(_literal(text), "datetime(6)")
        return exp.cast(_literal(text), "date" if column.kind == "date" else "timestamp")
