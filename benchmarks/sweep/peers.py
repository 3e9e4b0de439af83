"""Each learner's nearest peer."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks import external
from benchmarks.tables import Table
from benchmarks.timing import Skipped

_FIRST_ROWS = 2_000


class Time(NamedTuple):
    seconds: float
    at_least: bool = False  # for only some of the rows


def seconds(run: Callable[[], object]) -> float:
    """The best of as many runs as fit in 0.4 s, and of at least one."""
    times = []
    while sum(times) < 0.4 and len(times) < 50:
        began = perf_counter()
        run()
        times.append(perf_counter() - began)
    return min(times)


def as_numbers(X: pd.DataFrame) -> pd.DataFrame:
    """scikit-learn's tree takes few levels, so it gets their codes, and for free."""
    return X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")})


def sklearn_tree(table: Table, kind: Any = DecisionTreeClassifier, **options: Any) -> float:
    X, y = as_numbers(table.X), np.asarray(table.y)
    return seconds(lambda: kind(random_state=0, **options).fit(X, y))


def rpart(table: Table) -> float:
    learner = "rpart-surrogates" if table.X.isna().any(axis=None) else "rpart-cv"
    return external.time_r(learner, table, once=True).value


class Peer:
    """It gets more and more rows, and is spared the rest once it is clearly the slower."""

    def __init__(self, name: str, time: Callable[[Table], float]) -> None:
        self.name, self._time, self._known = name, time, {}

    def beside(self, ours: float, table: Table, shape: str) -> Time | None:
        """None if it is not installed."""
        try:
            return self._beside(ours, table, shape)
        except Skipped:
            return None

    def _beside(self, ours: float, table: Table, shape: str) -> Time:
        rows, taken = self._known.get(shape, (0, 0.0))
        enough = max(1.2 * ours, min(3 * ours, 5))
        while rows < len(table.y) and taken < enough:
            step = np.clip((enough / max(taken, 1e-3)) ** 0.7, 1.4, 6)
            rows = min(max(round(rows * step), _FIRST_ROWS), len(table.y))
            self._known[shape] = rows, (taken := self._time(_spread_rows(table, rows)))
        return Time(taken, rows < len(table.y))


def _spread_rows(table: Table, count: int) -> Table:
    """With each class's share of them."""
    by_class = np.asarray(table.y).argsort(kind="stable")
    rows = np.sort(by_class[np.linspace(0, len(by_class) - 1, count).astype(int)])
    return Table(
        table.X.iloc[rows].reset_index(drop=True), table.y.iloc[rows].reset_index(drop=True)
    )


GINI = Peer("scikit-learn", sklearn_tree)
ENTROPY = Peer("scikit-learn, entropy", partial(sklearn_tree, criterion="entropy"))
REGRESSION = Peer("scikit-learn", partial(sklearn_tree, kind=DecisionTreeRegressor))
CONCEPT = Peer("scikit-learn", sklearn_tree)
RPART = Peer("rpart, ten folds", rpart)
C50 = Peer("C5.0", lambda table: external.time_r("c50", table, once=True).value)
JRIP = Peer("JRip", lambda table: external.time_jrip(table, once=True).value)
