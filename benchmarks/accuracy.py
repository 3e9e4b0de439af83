"""Score ID3, C4.5 and CART by ten folds on the suite, beside the peers' recorded figures."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import machine, tables
from benchmarks.estimators import ours
from benchmarks.report import print_headings, print_row
from benchmarks.tables import Table
from benchmarks.timing import WARM_UP_ROWS, Skipped

FOLDS = 10
LEARNERS = {"ID3": "ID3Classifier", "C4.5": "C45Classifier", "CART": "CARTClassifier"}


def assign_folds(labels: np.ndarray) -> np.ndarray:
    """Deal the shuffled rows of each class to the folds in turn, as was done for the peers."""
    shuffled = np.random.RandomState(0).permutation(len(labels))
    by_class = shuffled[labels[shuffled].argsort(kind="stable")]
    return by_class.argsort() % FOLDS


def cross_validate(make: Callable[[], Any], table: Table) -> dict[str, float]:
    """Return the share of rows predicted right, the mean size, and the total time to fit."""
    labels = table.y.to_numpy(dtype=str)
    folds = assign_folds(labels)
    warm_up = table.head(WARM_UP_ROWS)
    make().fit(warm_up.X, warm_up.y)  # Keeps compiling out of the time.
    right, conditions, seconds = 0, 0, 0.0
    for fold in range(FOLDS):
        test = folds == fold
        X, y = table.X[~test], table.y[~test]
        start = perf_counter()
        tree = make().fit(X, y)
        seconds += perf_counter() - start
        right += np.count_nonzero(tree.predict(table.X[test]) == labels[test])
        conditions += tree.model_.n_conditions
    return {"accuracy": right / len(labels), "conditions": conditions / FOLDS, "seconds": seconds}


def print_summary(name: str, scores: pd.DataFrame) -> None:
    # A bare root counts as one condition, or it would take the geometric mean to zero.
    conditions = np.exp(np.log(scores["conditions"].clip(lower=1)).mean())
    seconds = f"{scores['seconds'].sum():.1f} s" if "seconds" in scores else ""
    accuracy = scores["accuracy"].mean()
    print_row(name, str(len(scores)), f"{accuracy:.2%}", f"{conditions:,.1f}", seconds)


def read_sets(data: Path) -> dict[str, Table]:
    sets = {}
    for name in tables.suite_index(data):
        try:
            sets[name] = tables.read_suite(data, name)
        except Skipped as reason:
            print(f"Skipped {name}: {reason}", file=sys.stderr)
    if not sets:
        raise Skipped("none of the suite's sets is in the data folder")
    return sets


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, metavar="DIR", help="holds suite/ and peers.csv"
    )
    data = parser.parse_args().data
    try:
        sets = read_sets(data)
    except Skipped as reason:
        parser.error(str(reason))

    print(machine.describe(with_peers=False), end="\n\n")
    print_headings("Learner", "Sets", "Mean accuracy", "Conditions (geometric mean)", "Fit time")
    for name, estimator in LEARNERS.items():
        scores = [cross_validate(ours(estimator), table) for table in sets.values()]
        print_summary(f"Hornbeam {name}", pd.DataFrame(scores))
    try:
        peers = pd.read_csv(tables.find(data, "peers.csv"))
    except Skipped as reason:
        print(f"Skipped the peers: {reason}", file=sys.stderr)
        return
    for name, recorded in peers[peers["set"].isin(sets)].groupby("peer", sort=False):
        print_summary(name, recorded)


if __name__ == "__main__":
    main()
