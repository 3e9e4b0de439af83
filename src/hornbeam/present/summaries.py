"""A line of reason for every row of a table. Rows with the same reason share the work."""

from functools import cache, lru_cache

import numpy as np
import polars as pl

from hornbeam.arrays import Array, Bools, Ints
from hornbeam.data.table import Table, group_positions
from hornbeam.model.base import Model
from hornbeam.model.conditions import Complex, Selector, as_text
from hornbeam.model.rules import Rules
from hornbeam.model.scoring import Arrivals
from hornbeam.model.selectors import passes
from hornbeam.present.regions import Regions
from hornbeam.present.rule_text import part_words

_LINES_KEPT = 1 << 17  # so that a long file does not fill the memory


def summariser(model: Model) -> "Summariser":
    """A worker makes its own, since the caches in one cannot be sent."""
    return Summariser(Regions(model))


class Summariser:
    """Every line starts with a digit or a word of ours, so a spreadsheet takes it as text."""

    def __init__(self, regions: Regions) -> None:
        self._regions, self._model = regions, regions.model
        self._line = lru_cache(_LINES_KEPT)(self._part_line)
        self._open = cache(self._open_complexes)
        self._support, self._tested = cache(regions.support), cache(self._tested_columns)

    def __call__(self, table: Table, arrivals: Arrivals) -> pl.Series:
        if table.n_rows == 0:
            return pl.Series([], dtype=pl.String)
        parts = arrivals.leaves
        firsts, kinds = _distinct(self._keys(table, parts))
        lines = pl.Series([self._line(part, tuple(rest)) for part, *rest in firsts]).gather(kinds)
        if len(rows := arrivals.divided):
            voted = isinstance(self._model, Rules)
            own = self._votes(table, rows) if voted else self._sums(arrivals) + lines.gather(rows)
            lines = lines.scatter(rows, own)
        notes = self._gap_notes(table, parts)
        return lines if notes is None else lines + notes

    def conditions(self, table: Table, part: int, row: int) -> list[Selector]:
        """What brings one row to its part: one selector a column, and all of them pass."""
        return self._conditions(part, tuple(self._failing(table, part, np.array([row]))[0]))

    def passing(self, table: Table, selector: Selector, rows: Ints) -> Bools:
        at = selector.column
        return passes(self._model.schema.columns[at], selector, table.columns[at][rows])

    def matches(self, table: Table, rows: Ints) -> Bools:
        """For each of these rows, whether each rule of a set matches it."""
        assert isinstance(self._model, Rules)
        passing = cache(lambda one: self.passing(table, one, rows))
        each = [np.all([passing(one) for one in c], axis=0) for c in self._model.complexes]
        return np.array(each).T

    def _open_complexes(self, part: int) -> tuple[Complex, ...]:
        """Those that can fail in several ways. A column that is named anyway comes first."""
        if isinstance(self._model, Rules):  # a rule's own conditions are its reason
            return ()
        passed, failed = self._regions.simplest(part)
        return tuple(tuple(sorted(c, key=lambda one: one.column not in passed)) for c in failed)

    def _failing(self, table: Table, part: int, rows: Ints) -> Ints:
        """For each row, the first condition that it fails in each open complex."""
        found = np.zeros((len(rows), len(self._open(part))), np.int32)
        for at, complex_ in enumerate(self._open(part)):
            passed = np.ones(len(rows), bool)
            for one in complex_[:-1]:
                passed &= self.passing(table, one, rows)
                found[:, at] += passed
        return found

    def _keys(self, table: Table, parts: Ints) -> Ints:
        width = max(len(self._open(part)) for part in np.flatnonzero(np.bincount(parts)).tolist())
        keys = np.zeros((len(parts), 1 + width), np.int32, order="F")
        keys[:, 0] = parts
        for part, rows in group_positions(parts) if width else ():
            keys[rows, 1 : 1 + len(self._open(part))] = self._failing(table, part, rows)
        return keys

    def _conditions(self, part: int, failing: tuple[int, ...]) -> list[Selector]:
        regions = self._regions
        passed = (regions.of if isinstance(self._model, Rules) else regions.simplest)(part).passed
        for complex_, at in zip(self._open(part), failing, strict=False):
            if not any(regions.excludes(passed, one) for one in complex_):
                passed = regions.merged(passed, [regions.opposite(complex_[at])])
        return list(passed.values())

    def _part_line(self, part: int, failing: tuple[int, ...]) -> str:
        if self._open(part):
            words = self._regions.words(self._conditions(part, failing))
        else:
            words = part_words(self._regions, part)
        return f"{self._support(part)}: {words}"

    def _votes(self, table: Table, rows: Ints) -> pl.Series:
        firsts, kinds = _distinct(np.packbits(self.matches(table, rows), axis=1))
        lines = [
            "; ".join(self._line(rule, ()) for rule in np.flatnonzero(bits).tolist())
            for bits in np.unpackbits(np.array(firsts, np.uint8), axis=1)
        ]
        return "several rules add their counts; " + pl.Series(lines).gather(kinds)

    def _sums(self, arrivals: Arrivals) -> pl.Series:
        mixed = arrivals.mixed
        rates = mixed[np.arange(len(mixed)), self._model.stakes.decide(mixed)]
        percents = pl.Series(100 * rates).round(1).cast(pl.String)
        return "divided among leaves, whose weighted sum is " + percents + "%; the largest part, "

    def _tested_columns(self, part: int) -> list[bool]:
        tested = self._regions.of(part).columns()
        return [at in tested for at in self._model.used_columns]

    def _gap_notes(self, table: Table, parts: Ints) -> pl.Series | None:
        used = self._model.used_columns
        gaps = np.array([np.isnan(table.columns[at]) for at in used]).T
        if not gaps.any():
            return None
        rows = np.flatnonzero(gaps.any(axis=1))
        present, places = np.unique(parts[rows], return_inverse=True)
        gaps[rows] &= np.array([self._tested(part) for part in present.tolist()])[places]
        firsts, kinds = _distinct(np.packbits(gaps, axis=1))
        names = np.array([as_text(self._model.schema.names[at]) for at in used], object)
        patterns = np.unpackbits(np.array(firsts, np.uint8), axis=1, count=len(used)).view(bool)
        notes = [f"; no known value for {', '.join(names[p])}" if p.any() else "" for p in patterns]
        return pl.Series(notes).gather(kinds)


def _distinct(keys: Array) -> tuple[list[list[int]], Ints]:
    """The different rows of a matrix, and which of them each row is."""
    frame = pl.DataFrame(keys, orient="row")
    first = frame.with_row_index().select(pl.first("index").over(frame.columns))["index"].to_numpy()
    is_first = first == np.arange(len(first))
    return keys[is_first].tolist(), (is_first.cumsum() - 1)[first]
