"""Time the concept learners beside the encoding of their table, which they cannot do without."""

from functools import lru_cache

import numpy as np
import pandas as pd

import hornbeam
from benchmarks.tables import Table
from benchmarks.timing import WARM_UP_ROWS, Measurement, best_time
from hornbeam.data.examples import gather_examples

COLUMNS = 50


@lru_cache(maxsize=1)
def nominal(rows: int, positives: str) -> Table:
    """Categories, which are the quickest to encode. The positives are `many` or `few`."""
    random = np.random.default_rng(0)
    codes = random.integers(3, size=(COLUMNS, rows), dtype=np.int8)
    y = (codes[:2] == 0).all(axis=0)
    if positives == "few":  # they differ in five columns, so S keeps the others
        y = np.arange(rows) < 3
        codes[5:, y] = 0
    columns = (pd.Categorical.from_codes(column, ["a", "b", "c"]) for column in codes)
    return Table(pd.DataFrame({f"c{at}": column for at, column in enumerate(columns)}), y)


def time_concept(estimator: str, rows: int, positives: str) -> Measurement:
    table, fit = nominal(rows, positives), getattr(hornbeam, estimator)().fit
    head = table.head(WARM_UP_ROWS)
    seconds, fitted = best_time(lambda: fit(table.X, table.y), lambda: fit(head.X, head.y))
    return Measurement(seconds, f"{len(fitted.specific_)} constraints in S")


def time_encoding(rows: int, positives: str) -> Measurement:
    table = nominal(rows, positives)
    head = table.head(WARM_UP_ROWS)
    seconds, _ = best_time(
        lambda: gather_examples(table.X, table.y), lambda: gather_examples(head.X, head.y)
    )
    return Measurement(seconds)
