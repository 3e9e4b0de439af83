"""The folds that one machine would deal, for rows that lie in shards."""

from functools import reduce

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints
from hornbeam.cluster.parcels import concatenated
from hornbeam.cluster.session import Remote
from hornbeam.cluster.shards import Shards
from hornbeam.data.examples import Examples
from hornbeam.learn import folds


class SpreadFolds:
    def __init__(self, shards: Shards, n_folds: int, seed: int) -> None:
        self._shards, self._seed, submit = shards, seed, shards.cluster.submit
        lasts = [None, *(submit(_last_row, part) for part in shards.parts[:-1])]
        self._new = [submit(_new_rows, *each) for each in zip(shards.parts, lasts, strict=True)]
        surveys = [submit(_survey, *each) for each in zip(shards.parts, self._new, strict=True)]
        new, copies, plain, whole = map(np.array, zip(*shards.cluster.fetch(surveys), strict=True))
        self._copies = not plain.all() and whole.all() and self._allow_few_rows(int(new.sum()))
        counts = copies if self._copies else new
        line = counts.T.ravel()  # by class, and then by shard
        self._starts = (line.cumsum() - line).reshape(counts.T.shape).T
        self._n = min(n_folds, int(line.sum()))

    def __len__(self) -> int:
        return self._n if self._n > 1 else 0

    def weights(self, fold: int, *, held_out: bool) -> list[Remote[Floats]]:
        """For each shard."""
        deal = self._copies, self._n, self._seed
        return [
            self._shards.cluster.submit(
                _weights, part, new, starts=starts, deal=deal, at=(fold, held_out)
            )
            for part, new, starts in zip(self._shards.parts, self._new, self._starts, strict=True)
        ]

    def _allow_few_rows(self, n_distinct: int) -> bool:
        cluster, parts = self._shards.cluster, self._shards.parts
        values = cluster.reduce(_unite, [cluster.submit(_few_values, part) for part in parts])
        return folds.allow_few_rows(values, n_distinct)


def _last_row(shard: Examples) -> Examples:
    return shard.take(np.array([-1]))


def _new_rows(shard: Examples, before: Examples | None) -> Bools:
    new = folds.new_rows(shard)
    if before is not None:
        new[0] = folds.new_rows(concatenated([before, shard.take(np.array([0]))]))[1]
    return new


def _survey(shard: Examples, new: Bools) -> tuple[Ints, Ints, bool, bool]:
    weights = shard.weights
    plain, whole = bool((weights == new).all()), bool((weights == np.rint(weights)).all())
    return folds.count_cards(shard, new), folds.count_cards(shard, weights), plain, whole


def _few_values(shard: Examples) -> list[Floats]:
    """Of each column, no more than show that it has too many."""
    enough = folds.MOST_TABULATED_VALUES + 1
    firsts = (np.unique(column[:1024]) for column in shard.table.columns)
    pairs = zip(firsts, shard.table.columns, strict=True)
    return [(few if len(few) >= enough else np.unique(column))[:enough] for few, column in pairs]


def _unite(parts: list[list[Floats]]) -> list[Floats]:
    enough = folds.MOST_TABULATED_VALUES + 1
    return [reduce(np.union1d, values)[:enough] for values in zip(*parts, strict=True)]


def _weights(
    shard: Examples, new: Bools, starts: Ints, deal: tuple[bool, int, int], at: tuple[int, bool]
) -> Floats:
    (copies, n_folds, seed), (fold, held_out) = deal, at
    dealt = folds.DealtFolds(shard, shard.weights if copies else new, starts, n_folds, seed)
    return dealt[fold][held_out]
