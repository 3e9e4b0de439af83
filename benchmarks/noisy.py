"""BCT beside cross-validated rpart, on sets with noisy labels and irrelevant columns."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks import external
from benchmarks.estimators import ours
from benchmarks.tables import Table

SHUFFLED_LABELS = 0.3
NOISE_COLUMNS = 10
MOST_ROWS = 10_000


def spoil(table: Table) -> Table:
    random = np.random.default_rng(2027)
    kept = np.sort(random.permutation(len(table.y))[:MOST_ROWS])
    X, y = table.X.iloc[kept].reset_index(drop=True), table.y.iloc[kept].to_numpy(dtype=str)
    noise = pd.DataFrame(random.normal(size=(len(y), NOISE_COLUMNS))).add_prefix("noise")
    y = np.where(random.random(len(y)) < SHUFFLED_LABELS, random.permutation(y), y)
    text = dict.fromkeys(X.select_dtypes(exclude="number").columns, "category")
    return Table(pd.concat([X.astype(text), noise], axis=1), pd.Series(y, dtype="category"))


def compare(
    sets: list[Table], assign_folds: Callable[[np.ndarray], np.ndarray]
) -> dict[str, pd.DataFrame]:
    scores: dict[str, list[tuple[float, float]]] = {"BCT": [], "rpart": []}
    for table in map(spoil, sets):
        folds = assign_folds(table.y.to_numpy(dtype=str))
        right, sizes = 0, []
        for test in (folds == fold for fold in np.unique(folds)):
            tree = ours("BCTClassifier")().fit(table.X[~test], table.y[~test])
            right += np.count_nonzero(tree.predict(table.X[test]) == table.y[test].to_numpy(str))
            sizes.append(tree.model_.n_conditions)
        scores["BCT"].append((right / len(folds), np.mean(sizes)))
        scores["rpart"].append(external.score_rpart(table, folds))
    columns = ["accuracy", "conditions"]
    return {name: pd.DataFrame(rows, columns=columns) for name, rows in scores.items()}
