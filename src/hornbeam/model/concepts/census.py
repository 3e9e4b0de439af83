"""Lists and counts the members of a version space, a column at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import TypeAlias

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.model.concepts.budget import Budget, too_large
from hornbeam.model.concepts.choices import Choices, first_of
from hornbeam.model.concepts.constraints import Conjunct, Constraint
from hornbeam.model.concepts.negatives import MOST_NEGATIVES

MOST_OPTIONS = 10_000

# For each option of a column, the negatives that it lets through.
Sieves: TypeAlias = tuple[int, ...]
_Partial: TypeAlias = tuple[tuple[Constraint, ...], int]


def members(choices: Choices) -> Iterator[Conjunct]:
    """S comes first. After a positive no branch is a dead end, so each member comes quickly."""
    columns = choices.columns
    hopeless = _hopeless(choices, columns)

    def extended(chosen: tuple[Constraint, ...], covered: int, place: int) -> Iterator[_Partial]:
        for one in choices.options(columns[place]):
            left = covered & choices.passed(one)
            if not left & hopeless[place + 1]:
                yield chosen if one is None else (*chosen, one), left

    if choices.specific is None:
        yield None
    waiting: list[Iterator[_Partial]] = [iter([((), choices.everyone)])]
    while waiting:
        partial = next(waiting[-1], None)
        if partial is None:
            waiting.pop()
        elif len(waiting) > len(columns):
            yield partial[0]
        else:
            waiting.append(extended(*partial, len(waiting) - 1))


def _hopeless(choices: Choices, columns: list[int]) -> list[int]:
    """For each place, negatives that no column from there on can shut out."""
    found = [choices.everyone]
    for at in reversed(columns):
        found.append(found[-1] & choices.passed(choices.tightest[at]) if choices.specific else 0)
    return found[::-1]


class Census:
    """Counts exactly. Part hypotheses that cover the same negatives are counted together."""

    def __init__(self, choices: Choices) -> None:
        if choices.n_negatives > MOST_NEGATIVES:
            raise too_large(f"{MOST_NEGATIVES:,} stored negatives")
        self.choices = choices
        # Finishing with one negative before starting on the next keeps the groups few.
        self.columns = sorted(
            choices.columns,
            key=lambda at: first_of(choices.everyone & ~choices.passed(choices.tightest.get(at))),
        )
        self._hopeless = _hopeless(choices, self.columns)
        self._options = {at: self._listed(at) for at in self.columns}
        every = [tuple(map(choices.passed, self._options[at])) for at in self.columns]
        self.size = self.count(every, Budget()) + (choices.specific is None)

    def votes(self, columns: Sequence[Floats]) -> list[int]:
        """How many members accept each row, given its values in each of `self.columns`."""
        sieves = []
        for at, values in zip(self.columns, columns, strict=True):
            distinct, places = np.unique(values, return_inverse=True)
            accepting = [self.accepting(at, value) for value in distinct.tolist()]
            sieves.append([accepting[place] for place in places.tolist()])
        count = cache(lambda row: self.count(row, Budget()))
        return [count(row) for row in zip(*sieves, strict=True)]

    def accepting(self, at: int, value: float) -> Sieves:
        options = (one for one in self._options[at] if one is None or one.accepts(value))
        return tuple(map(self.choices.passed, options))

    def count(self, sieves: Sequence[Sieves], budget: Budget) -> int:
        """The ways to choose an option in each column, so that no negative passes them all."""
        ways = {self.choices.everyone: 1}
        for options, hopeless in zip(sieves, self._hopeless[1:], strict=True):
            budget.spend(len(ways) * len(options))
            before, ways = ways, defaultdict(int)
            for covered, number in before.items():
                for passed in options:
                    if not (left := covered & passed) & hopeless:
                        ways[left] += number
        return ways.get(0, 0)

    def _listed(self, at: int) -> list[Constraint | None]:
        options = list(islice(self.choices.options(at), MOST_OPTIONS + 1))
        if len(options) > MOST_OPTIONS:
            raise too_large(f"{MOST_OPTIONS:,} constraints to choose from in a column")
        return options
