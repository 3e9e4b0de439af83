"""Labelled rows under the numbers that the user knows them by, and what is kept of them."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hornbeam.arrays import Bools, Floats, Ints
from hornbeam.data.examples import Examples
from hornbeam.data.joining import joined
from hornbeam.data.schema import Level, Schema
from hornbeam.data.table import Table, match_names
from hornbeam.model.concepts.constraints import Conjunct, accepted_rows
from hornbeam.model.concepts.notation import bracketed, place_text
from hornbeam.model.conditions import as_text


class Evidence(NamedTuple):
    schema: Schema
    positive: int  # a position in the classes
    table: Table
    is_positive: Bools
    numbers: Ints  # from 1, rising
    totals: Floats  # the weight of the negatives and of the positives, those let go included

    @classmethod
    def of(cls, examples: Examples, positive: int, n_before: int) -> "Evidence":
        table, is_positive = examples.table, examples.targets == positive
        rows = np.arange(table.n_rows) if examples.kept is None else np.flatnonzero(examples.kept)
        positives = examples.weights[is_positive].sum()
        totals = np.array([examples.weights.sum() - positives, positives])
        return cls(examples.schema, positive, table, is_positive, rows + n_before + 1, totals)

    def take(self, rows: Ints) -> "Evidence":
        table = self.table.take(rows)
        return self._replace(
            table=table, is_positive=self.is_positive[rows], numbers=self.numbers[rows]
        )

    def keeping(self, *rows: Ints) -> "Evidence":
        wanted = np.zeros(self.table.n_rows, bool)
        for some in rows:
            wanted[some] = True
        # Levels were encoded afresh, so those columns are not the user's and need no copy.
        if 2 * np.count_nonzero(wanted) > len(wanted) and all(
            column.has_levels for column in self.schema.columns
        ):
            return self
        return self.take(np.flatnonzero(wanted))

    def followed_by(self, later: "Evidence") -> "Evidence":
        names, width = later.schema.names if later.schema.named else None, len(later.schema.names)
        places = match_names(self.schema, names, width) or range(len(self.schema.names))
        pairs = [
            joined(column, cells, later.schema.columns[at], later.table.columns[at])
            for column, cells, at in zip(
                self.schema.columns, self.table.columns, places, strict=True
            )
        ]
        columns = tuple(column for column, _ in pairs)
        return Evidence(
            replace(self.schema, columns=columns, classes=later.schema.classes),
            later.positive,
            Table([cells for _, cells in pairs], self.table.n_rows + later.table.n_rows),
            np.concatenate([self.is_positive, later.is_positive]),
            np.concatenate([self.numbers, later.numbers]),
            self.totals + later.totals,
        )

    def covered_negatives(self, hypothesis: Conjunct) -> Ints:
        return accepted_rows(self.schema, hypothesis, self.table, among=~self.is_positive)

    def title(self, row: int) -> str:
        pairs = zip(self.schema.columns, self.table.columns, strict=True)
        values = bracketed([place_text(column, float(cells[row])) for column, cells in pairs])
        positive = self.is_positive[row]
        label = as_text(self.schema.classes[self.positive if positive else 1 - self.positive])
        sign = "positive" if positive else "negative"
        return f"Row {self.numbers[row]}: {values} -> {label} ({sign})"


class Memory(NamedTuple):
    """What the next batch of rows is added to."""

    evidence: Evidence  # the rows that still matter
    labels: tuple[Level, ...]  # seen or declared; a model may have had to make one up
    n_rows: int
