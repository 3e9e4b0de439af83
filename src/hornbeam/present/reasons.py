"""The reasons for a table's rows. Each is worked out when it is asked for."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np

from hornbeam.data.columns import comparable, decoded
from hornbeam.data.frames import open_frame
from hornbeam.data.table import Table, encode_table, match_columns
from hornbeam.data.values import Levels, as_levels
from hornbeam.model.base import Model
from hornbeam.model.conditions import Selector, as_text, n_conditions, value_text
from hornbeam.model.file import model_of
from hornbeam.model.nodes import LEAF
from hornbeam.model.outline import counted
from hornbeam.model.rules import Rules
from hornbeam.model.tree import Tree
from hornbeam.model.version_space import VersionSpace
from hornbeam.present.flips import Flipper
from hornbeam.present.reason import Condition, Failure, Reason, Term
from hornbeam.present.regions import Regions
from hornbeam.present.rule_text import part_words
from hornbeam.present.summaries import Summariser
from hornbeam.threads import Team


def explain(model: Any, X: Any) -> "Reasons":
    """One reason for each row of X, from a model or a fitted estimator."""
    model = model_of(model)
    return Reasons(model, X, encode_table(model.schema, X, model.used_columns))


class Reasons(Sequence[Reason]):
    def __init__(self, model: Model, data: Any, table: Table) -> None:
        """`table` is `data`, encoded. It is copied, as its owner may change it meanwhile."""
        self._model, self._regions = model, Regions(model)
        self._table = Table([np.array(values) for values in table.columns], table.n_rows)
        self._given = _given_levels(model, data, table)
        self._arrivals = model.arrivals(self._table, Team())
        self._answers = model.answers(self._arrivals)
        self._summariser, self._flipper = Summariser(self._regions), Flipper(self._regions)

    def summaries(self) -> list[str]:
        """A line for each row, all at once, as `predict --reasons` writes them."""
        return self._summariser(self._table, self._arrivals).to_list()

    def __len__(self) -> int:
        return self._table.n_rows

    @overload
    def __getitem__(self, index: int) -> Reason: ...
    @overload
    def __getitem__(self, index: slice) -> list[Reason]: ...
    def __getitem__(self, index: int | slice) -> Reason | list[Reason]:
        rows = range(len(self))[index]
        return self._reason(rows) if isinstance(rows, int) else list(map(self._reason, rows))

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'reason')}>"

    def _reason(self, row: int) -> Reason:
        model, part = self._model, int(self._arrivals.leaves[row])
        answer, mixed = self._answers[row].item(), self._mixed
        support, terms = self._regions.support(part), list[Term]()
        if row not in mixed:
            selectors = self._summariser.conditions(self._table, part, row)
        else:
            selectors, terms = self._shares(row) if isinstance(model, Tree) else self._votes(row)
            support = f"{len(terms)} {'leaves' if isinstance(model, Tree) else 'rules'} together"
        has_rates = model.schema.classes and isinstance(model, Tree | Rules)
        rates = mixed.get(row, model.rates[part]) if has_rates else None
        overruled = rates is not None and bool(rates[answer] < rates.max())
        blank = [at for at in model.used_columns if np.isnan(self._table.columns[at][row])]
        given = {model.schema.names[at]: self._value(at, row)[0] for at in blank}
        return Reason(
            prediction=model.prediction_of(answer),
            probability=None if rates is None else float(rates[answer]),
            status=None if self._statuses is None else str(self._statuses[row]),
            support=support,
            conditions=tuple(self._condition(one, row) for one in selectors),
            failed=self._failures(part, row),
            terms=tuple(sorted(terms, key=lambda term: -term.weight)),
            gaps=tuple(name for name, value in given.items() if value is None),
            unseen={name: value for name, value in given.items() if value is not None},
            flip=self._flipper.smallest(self._table, row, answer),
            by_cost=overruled and not model.stakes.are_equal,
        )

    @cached_property
    def _mixed(self) -> dict[int, Any]:
        return dict(zip(self._arrivals.divided.tolist(), self._arrivals.mixed, strict=True))

    @cached_property
    def _statuses(self) -> Any:
        model = self._model
        return model.statuses(self._arrivals) if isinstance(model, VersionSpace) else None

    def _passes(self, selector: Selector, row: int) -> bool:
        return bool(self._summariser.passing(self._table, selector, np.array([row]))[0])

    def _value(self, at: int, row: int) -> tuple[Any, str]:
        column, given = self._model.schema.columns[at], self._given.get(at)
        value = comparable(column, self._table.columns[at][row : row + 1])[0]
        if np.isnan(value) and given is not None and given.codes[row] >= 0:
            level = given.levels[given.codes[row]]
            return level, f"{as_text(level)}, never seen"
        return decoded(column, float(value)), value_text(column, value)

    def _condition(self, selector: Selector, row: int) -> Condition:
        name, words = self._model.schema.names[selector.column], self._regions.words([selector])
        return Condition(name, words, *self._value(selector.column, row))

    def _failures(self, part: int, row: int) -> tuple[Failure, ...]:
        """A tree's test of one condition is among the conditions already."""
        model = self._model
        return tuple(
            Failure(
                f"rule {at}: " * isinstance(model, Rules) + self._regions.words(complex_),
                tuple(self._condition(one, row) for one in complex_ if not self._passes(one, row)),
            )
            for at, complex_ in enumerate(self._regions.of(part).failed, 1)
            if n_conditions(complex_) > 1 or not isinstance(model, Tree)
        )

    def _term(self, part: int, weight: float, rate: float) -> Term:
        regions = self._regions
        return Term(float(weight), float(rate), part_words(regions, part), regions.support(part))

    def _shares(self, row: int) -> tuple[list[Selector], list[Term]]:
        """C4.5: the conditions down to the first test that divides the row, and each leaf."""
        tree, terms, waiting, divided = self._model, [], [(0, 1.0)], []
        assert isinstance(tree, Tree)
        while waiting:
            node, share = waiting.pop()
            if tree.nodes["column"][node] == LEAF:
                terms.append(self._term(node, share, tree.rates[node, self._answers[row]]))
                continue
            branches = self._regions.branches(node)
            taken = [(at, share) for at, (way, _) in branches.items() if self._passes(way[0], row)]
            if not taken:
                divided.append(node)
                weights = {at: tree.weights[at] for at in branches if tree.weights[at]}
                taken = [(at, share * w / sum(weights.values())) for at, w in weights.items()]
            waiting += taken
        return list(self._regions.of(divided[0]).passed.values()), terms

    def _votes(self, row: int) -> tuple[list[Selector], list[Term]]:
        """A set of rules: the conditions of all that match, and the counts of each."""
        model, answer = self._model, self._answers[row]
        rules = np.flatnonzero(self._summariser.matches(self._table, np.array([row]))[0]).tolist()
        selectors = (one for at in rules for one in self._regions.of(at).passed.values())
        total, sizes = model.weights[rules].sum(), np.maximum(model.weights, 1e-300)
        terms = [self._term(r, sizes[r] / total, model.totals[r, answer] / sizes[r]) for r in rules]
        return list(self._regions.merged({}, selectors).values()), terms


def _given_levels(model: Model, data: Any, table: Table) -> dict[int, Levels]:
    """The columns that may hold values never seen, as they came."""
    frame, columns = open_frame(data), model.schema.columns
    positions = match_columns(model.schema, frame) or range(len(columns))
    found = {
        at: as_levels(frame.values(positions[at]))
        for at in model.used_columns
        if columns[at].has_levels and np.isnan(table.columns[at]).any()
    }
    return {at: each._replace(codes=each.codes.copy()) for at, each in found.items()}
