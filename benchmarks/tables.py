"""The tables that are measured: generated ones, and public ones from the data folder."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris, make_classification, make_regression

from benchmarks.timing import Skipped

COLUMNS = 28
MIN_ROWS = 500  # Ten folds need some rows, however small the scale.


@dataclass(frozen=True)
class Table:
    """The arguments of one call to `fit`."""

    X: np.ndarray | pd.DataFrame
    y: np.ndarray | pd.Series
    weights: np.ndarray | None = None

    def head(self, rows: int) -> "Table":
        weights = None if self.weights is None else self.weights[:rows]
        return Table(self.X[:rows], self.y[:rows], weights)


def scaled(rows: int, scale: float) -> int:
    return max(MIN_ROWS, round(rows * scale))


@lru_cache(maxsize=2)  # Both sides get the same object, and old tables do not pile up.
def numeric(rows: int, dtype: str, variant: str = "plain") -> Table:
    """Generate a table. The variants are `10-classes`, `weights`, `gaps` and `regression`."""
    if variant == "regression":
        X, y = make_regression(rows, COLUMNS, n_informative=14, noise=10.0, random_state=0)
    else:
        X, y = make_classification(
            rows,
            COLUMNS,
            n_informative=14,
            n_classes=10 if variant == "10-classes" else 2,
            flip_y=0.05,
            n_clusters_per_class=4,
            random_state=0,
        )
    random = np.random.default_rng(0)
    if variant == "gaps":
        X[random.random(X.shape) < 0.1] = np.nan
    weights = random.uniform(0.5, 1.5, rows) if variant == "weights" else None
    return Table(np.ascontiguousarray(X, dtype=dtype), y, weights)


def iris(as_frame: bool) -> Table:
    return Table(*load_iris(return_X_y=True, as_frame=as_frame))


def suite_index(data: Path | None) -> dict[str, dict[str, Any]]:
    return json.loads(find(data, "suite/suite.json").read_text("utf-8"))


def read_suite(data: Path | None, name: str) -> Table:
    """Read a set of the suite. Its index gives the types, as some categories look like numbers."""
    spec = suite_index(data).get(name)
    if spec is None:
        raise Skipped(f"no {name} in suite/suite.json")
    text = dict.fromkeys([*spec["categorical"], spec["target"]], str)
    path = find(data, f"suite/{spec['file']}")
    frame = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
    return Table(frame.drop(columns=spec["target"]), frame[spec["target"]])


@lru_cache(maxsize=1)
def public(data: Path | None, name: str, scale: float) -> Table:
    """Read a public set with its text as categories, which is how R and Weka hold it."""
    if name == "census-income":
        frame = pd.read_parquet(find(data, "large/census-income.parquet"))
        table = Table(frame.drop(columns="income"), frame["income"])
    else:
        table = read_suite(data, name)
    table = table.head(scaled(len(table.y), scale))
    text = table.X.select_dtypes(exclude="number").columns
    return Table(table.X.astype(dict.fromkeys(text, "category")), table.y.astype("category"))


def find(data: Path | None, name: str) -> Path:
    if data is None:
        raise Skipped("needs --data")
    if not (data / name).is_file():
        raise Skipped(f"no {name} in the data folder")
    return data / name
