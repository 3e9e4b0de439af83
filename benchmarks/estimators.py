"""Time Hornbeam's and scikit-learn's estimators, which share one interface."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn import tree

import hornbeam
from benchmarks.tables import Table
from benchmarks.timing import THREADS, WARM_UP_ROWS, Measurement, best_time, with_leaves, with_rules


@dataclass
class Learner:
    """An estimator on a table. It keeps its tree, as a full one can take a minute to grow."""

    make: Callable[[], Any]
    table: Callable[[], Table]
    fitted: Any = None

    def fit(self, table: Table) -> Any:
        return self.make().fit(table.X, table.y, sample_weight=table.weights)

    def time_fit(self) -> Measurement:
        table = self.table()
        seconds, self.fitted = best_time(
            lambda: self.fit(table), lambda: self.fit(table.head(WARM_UP_ROWS))
        )
        if isinstance(model := getattr(self.fitted, "model_", None), hornbeam.Rules):
            return with_rules(seconds, len(model.complexes))
        return with_leaves(seconds, self.fitted.get_n_leaves())

    def time_predict(self, rows: Callable[[], Table]) -> Measurement:
        if self.fitted is None:
            self.fitted = self.fit(self.table())
        X, predict = rows().X, self.fitted.predict
        seconds, _ = best_time(lambda: predict(X), lambda: predict(X[:WARM_UP_ROWS]))
        return with_leaves(seconds, self.fitted.get_n_leaves())


def ours(name: str, **options: Any) -> Callable[[], Any]:
    return lambda: getattr(hornbeam, name)(n_jobs=THREADS, **options)


def cart_pair(
    table: Callable[[], Table], kind: str = "Classifier", **options: Any
) -> tuple[Learner, Learner]:
    """Hornbeam's unpruned CART and scikit-learn's tree, with the same options."""
    peer = getattr(tree, f"DecisionTree{kind}")
    return (
        Learner(ours(f"CART{kind}", prune=False, **options), table),
        Learner(lambda: peer(random_state=0, **options), table),
    )
