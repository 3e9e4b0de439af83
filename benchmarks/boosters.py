"""One two-class tree by LightGBM, XGBoost or YDF, building the library's data set included."""

import logging
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.tables import Table
from benchmarks.timing import THREADS, WARM_UP_ROWS, Measurement, Skipped, best_time, with_leaves

DEPTH = 8


def time_lightgbm(table: Table) -> Measurement:
    lightgbm = _library("lightgbm")
    options = {
        "objective": "binary",
        "max_depth": DEPTH,
        "num_leaves": 2**DEPTH,
        "num_threads": THREADS,
        "force_col_wise": True,  # Trying both layouts first does not pay for one tree.
        "verbosity": -1,
    }

    def fit(part: Table) -> Any:
        return lightgbm.train(options, lightgbm.Dataset(part.X, _labels(part)), num_boost_round=1)

    seconds, model = _time(fit, table)
    return with_leaves(seconds, model.dump_model()["tree_info"][0]["num_leaves"])


def time_xgboost(table: Table) -> Measurement:
    xgboost = _library("xgboost")
    options = {
        "objective": "binary:logistic",
        "tree_method": "hist",
        "max_depth": DEPTH,
        "nthread": THREADS,
    }

    def fit(part: Table) -> Any:
        data = xgboost.QuantileDMatrix(
            part.X, _labels(part), nthread=THREADS, enable_categorical=True
        )
        return xgboost.train(options, data, num_boost_round=1)

    seconds, model = _time(fit, table)
    return with_leaves(seconds, model.get_dump()[0].count("leaf="))


def time_ydf(table: Table) -> Measurement:
    ydf = _library("ydf")
    ydf.verbose(0)
    logging.getLogger("absl").setLevel(logging.ERROR)  # It warns of categories like "94".

    def fit(part: Table) -> Any:
        learner = ydf.CartLearner(
            label="label",
            max_depth=DEPTH + 1,  # YDF counts the root as depth 1.
            validation_ratio=0.0,  # All rows train, and nothing is pruned.
            sorting_strategy="PRESORT",  # Its default sorts again in every node.
            num_threads=THREADS,
        )
        if isinstance(part.X, pd.DataFrame):
            return learner.train(part.X.assign(label=_labels(part)))
        columns = {f"x{i}": column for i, column in enumerate(part.X.T)}
        return learner.train({**columns, "label": _labels(part)})

    seconds, model = _time(fit, table)
    return with_leaves(seconds, (model.num_nodes() + 1) // 2)


BOOSTERS = {"LightGBM": time_lightgbm, "XGBoost": time_xgboost, "YDF": time_ydf}


def _time(fit: Callable[[Table], Any], table: Table) -> tuple[float, Any]:
    return best_time(lambda: fit(table), lambda: fit(table.head(WARM_UP_ROWS)))


def _labels(table: Table) -> np.ndarray:
    return table.y.cat.codes.to_numpy() if isinstance(table.y, pd.Series) else table.y


def _library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise Skipped(f"no {name}") from None
