"""Fitting on pandas, polars and NumPy; a loaded model; and a grid search."""

import pickle
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import hornbeam
from benchmarks.sweep import peers, shapes
from benchmarks.sweep.peers import Peer, Time, as_numbers, seconds
from benchmarks.tables import Table

LEARNERS: dict[str, tuple[Any, Peer]] = {
    "cart-full": (partial(hornbeam.CARTClassifier, prune=False), peers.GINI),
    "regression": (partial(hornbeam.CARTRegressor, prune=False), peers.REGRESSION),
    "id3": (hornbeam.ID3Classifier, peers.ENTROPY),
    "cart": (hornbeam.CARTClassifier, peers.RPART),
    "c45": (hornbeam.C45Classifier, peers.C50),
    "bct": (hornbeam.BCTClassifier, peers.RPART),
    "cn2": (hornbeam.CN2Classifier, peers.JRIP),
    "aq": (hornbeam.AQClassifier, peers.JRIP),
    "find-s": (hornbeam.FindS, peers.CONCEPT),
    "candidate-elimination": (hornbeam.CandidateElimination, peers.CONCEPT),
}
_SLOW = 2  # seconds, beside which the kind of frame makes no difference


class Result(NamedTuple):
    work: str
    ours: float
    peer: str = ""
    theirs: Time | None = None
    growth: float | None = None  # of our time, from a quarter of the rows to all


def sweep(shape: str, table: Table, only: str, folder: Path) -> Iterator[Result]:
    """Each model is saved in the folder."""
    tree = None
    for name in filter(partial(re.search, only), LEARNERS):
        own = shapes.with_a_concept(table) if LEARNERS[name][1] is peers.CONCEPT else table
        yield from _fits(name, shape, own, folder / f"{name}.json")
        tree = tree or pickle.dumps(sklearn_model(table))
        yield _loaded(name, table, folder / f"{name}.json", tree)


def sklearn_model(table: Table) -> Any:
    """From at most 100,000 rows, so that it is on the small side, and quick to run."""
    step = len(table.y) // 100_000 + 1
    return DecisionTreeClassifier(random_state=0).fit(as_numbers(table.X[::step]), table.y[::step])


def _fits(name: str, shape: str, table: Table, path: Path) -> Iterator[Result]:
    (make, peer), X, y = LEARNERS[name], table.X, np.asarray(table.y)
    estimator = make().fit(X[:1500], y[:1500])  # loads the kernels
    quarter = seconds(lambda: make().fit(X[::4], y[::4])) if len(y) > 100 else None
    ours = seconds(lambda: estimator.fit(X, y))
    hornbeam.save(estimator, path)
    theirs = peer.beside(ours, table, shape)
    yield Result(f"{name}: fit, pandas", ours, peer.name, theirs, quarter and ours / quarter)
    if ours < _SLOW:
        nominal = np.flatnonzero(X.dtypes == "category").tolist()
        frames = {"polars": pl.from_pandas(X), "NumPy": np.ascontiguousarray(as_numbers(X))}
        for kind, frame in frames.items():
            fit = partial(make(categorical=nominal or None).fit, frame, y)
            yield Result(f"{name}: fit, {kind}", seconds(fit), peer.name, theirs)


def _loaded(name: str, table: Table, path: Path, tree: bytes) -> Result:
    model, peer, numbers = hornbeam.load(path), pickle.loads(tree), as_numbers(table.X)
    model.predict(table.X[:10])
    ours, theirs = seconds(lambda: model.predict(table.X)), seconds(lambda: peer.predict(numbers))
    return Result(f"{name}: loaded model", ours, "scikit-learn", Time(theirs))


def grid_searches(only: str, scale: float) -> Iterator[Result]:
    """Nine fits in two processes. A peer in R or Java is given half the time of nine."""
    table = shapes.make("sorted-constant", scale / 10)
    X, y, grid = table.X, np.asarray(table.y), {"min_samples_leaf": [1, 5, 25]}

    def time(estimator: Any) -> float:
        search = GridSearchCV(estimator, grid, cv=3, n_jobs=2, refit=False, error_score="raise")
        search.fit(X, y)  # starts the processes
        return seconds(lambda: search.fit(X, y))

    tree = Time(time(DecisionTreeClassifier(random_state=0)))
    for name in filter(partial(re.search, only), LEARNERS):
        make, peer = LEARNERS[name]
        if peer in (peers.GINI, peers.ENTROPY):
            yield Result(f"{name}: grid search", time(make()), "scikit-learn", tree)
        elif peer not in (peers.CONCEPT, peers.REGRESSION):
            one = peer.beside(np.inf, table.head(2 * len(y) // 3), "grid")
            theirs = one and Time(9 * one.seconds / 2)
            yield Result(f"{name}: grid search", time(make()), peer.name, theirs)
