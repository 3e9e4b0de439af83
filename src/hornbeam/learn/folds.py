"""Folds for cross-validation, as the weight of each row in training and when held out."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from hornbeam.arrays import Array, Bools, Floats, Ints
from hornbeam.data.examples import Examples
from hornbeam.errors import OptionError

MOST_TABULATED_VALUES = 32
_SPARSEST_TABLE = 10


class Folds(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, fold: int) -> tuple[Floats, Floats]: ...


def make_folds(examples: Examples, cv: int | Iterable[Any], seed: int) -> Folds:
    if not isinstance(cv, int | np.integer):
        return GivenFolds(examples, cv)
    dealt = new_rows(examples)
    copies = (examples.weights != dealt).any() and holds_frequencies(examples, int(dealt.sum()))
    cards = examples.weights if copies else dealt
    counts = count_cards(examples, cards)
    n_folds = min(int(cv), int(counts.sum()))
    return DealtFolds(examples, cards, counts.cumsum() - counts, n_folds, seed)


def holds_frequencies(examples: Examples, n_distinct: int) -> bool:
    """Whether the weights are whole, and the columns allow so few different rows that the same
    one must come up again and again by chance."""
    if (examples.weights != np.rint(examples.weights)).any():
        return False
    return allow_few_rows(map(np.unique, examples.table.columns), n_distinct)


def allow_few_rows(distinct_values: Iterable[Floats], n_distinct: int) -> bool:
    possible = 1
    for values in distinct_values:
        possible *= len(values)
        if len(values) > MOST_TABULATED_VALUES or possible > _SPARSEST_TABLE * n_distinct:
            return False
    return True


def new_rows(examples: Examples) -> Bools:
    """Which rows differ from the row before."""
    rows = np.flatnonzero(examples.targets[1:] == examples.targets[:-1]) + 1
    for values in examples.table.columns:
        own, before = values[rows], values[rows - 1]
        rows = rows[(own == before) | ((own != own) & (before != before))]
        if len(rows) == 0:
            break
    new = np.ones(examples.table.n_rows, bool)
    new[rows] = False
    return new


def count_cards(examples: Examples, cards: Array) -> Ints:
    """By class."""
    n_classes = len(examples.schema.classes)
    return np.bincount(_suits(examples), cards, n_classes or 1).astype(np.int64)


def _suits(examples: Examples) -> Ints:
    if examples.schema.classes:
        return examples.targets.astype(np.int16)
    return np.zeros(examples.table.n_rows, np.int16)


class DealtFolds:
    """Rows are lined up by class and dealt out like cards, each round from a random fold on.

    So folds are stratified and depend only on position. A run of identical rows is one card, as is
    a row with a weight, or the held-out copies would vouch for those in training. But in a table
    of frequencies each copy is a case of its own, and so a card.

    `cards` is how many each row adds. `starts` is where the first of each class lies in the line,
    which may hold other rows than these.
    """

    def __init__(
        self, examples: Examples, cards: Array, starts: Ints, n_folds: int, seed: int
    ) -> None:
        self._weights, self._n = examples.weights, n_folds
        suits, counts = _suits(examples), count_cards(examples, cards)
        order, stops = suits.argsort(kind="stable"), (starts + counts - counts.cumsum())[suits]
        stops[order] += cards[order].astype(np.int64).cumsum()
        self._cards = np.maximum(cards, 1).astype(np.int64)
        self._first, self._stop = self._deal(stops - self._cards, seed), self._deal(stops, seed)

    def _deal(self, positions: Ints, seed: int) -> tuple[Ints, Ints, Ints]:
        rounds, places = np.divmod(positions, self._n)
        bits = (rounds + seed).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0xD6E8FEB86659FD93)
        return rounds, places, (bits >> np.uint64(33)).astype(np.int64) % self._n

    def __len__(self) -> int:
        return self._n if self._n > 1 else 0

    def __getitem__(self, fold: int) -> tuple[Floats, Floats]:
        turns = (np.arange(self._n) + fold) % self._n
        before, after = (
            rounds + (turns.take(starts) < places)
            for rounds, places, starts in (self._first, self._stop)
        )
        held = (after - before) * (self._weights / self._cards)
        return self._weights - held, held


class GivenFolds:
    """Pairs of training and test rows, as scikit-learn's splitters give them."""

    def __init__(self, examples: Examples, splits: Iterable[Any]) -> None:
        self._examples = examples
        try:
            self._splits = [(self._rows(train), self._rows(test)) for train, test in splits]
        except (TypeError, ValueError, IndexError):
            message = "cv must be a number of folds, or pairs of training and test row positions"
            raise OptionError(message) from None
        self._splits = [pair for pair in self._splits if len(pair[0]) and len(pair[1])]
        if not self._splits:
            raise OptionError("cv has no split with both training rows and test rows")

    def _rows(self, given: Sequence[int]) -> Ints:
        """Positions among the examples, which lack the user's rows of weight 0."""
        kept = self._examples.kept
        kept = np.ones(self._examples.table.n_rows, bool) if kept is None else kept
        rows = np.arange(len(kept))[np.asarray(given) if len(given) else []]
        return np.asarray((kept.cumsum() - 1)[rows[kept[rows]]])

    def __len__(self) -> int:
        return len(self._splits)

    def __getitem__(self, fold: int) -> tuple[Floats, Floats]:
        weights = self._examples.weights
        train, test = (np.bincount(rows, minlength=len(weights)) for rows in self._splits[fold])
        return train * weights, test * weights
