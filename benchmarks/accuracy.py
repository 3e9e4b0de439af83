"""Score every learner by ten folds on the suite, beside a forest and the peers' own figures."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks import machine, noisy, tables
from benchmarks.estimators import ours
from benchmarks.plot import plot_summaries
from benchmarks.report import print_headings, print_row
from benchmarks.tables import Table
from benchmarks.timing import THREADS, WARM_UP_ROWS, Skipped

FOLDS = 10
BUDGETS = (5, 10, 20)
LEAST_RATE = 1e-3  # In log loss, so that one certain mistake is not infinite.
LEARNERS = {
    "BCT": ours("BCTClassifier"),
    "BCT, plain": ours("BCTClassifier", significance=0.01),
    "CART": ours("CARTClassifier"),
    "C4.5": ours("C45Classifier"),
    "ID3": ours("ID3Classifier"),
    "CN2": ours("CN2Classifier"),
    "CN2, 1989": ours("CN2Classifier", criterion="entropy"),
    "AQ": ours("AQClassifier"),
}
HEADINGS = ("Learner", "Sets", "Mean accuracy", "Conditions", "Log loss", "Fit time")


def assign_folds(labels: np.ndarray) -> np.ndarray:
    """Deal the shuffled rows of each class to the folds in turn, as was done for the peers."""
    shuffled = np.random.RandomState(0).permutation(len(labels))
    by_class = shuffled[labels[shuffled].argsort(kind="stable")]
    return by_class.argsort() % FOLDS


def cross_validate(make: Callable[[], Any], table: Table) -> dict[str, float]:
    """Return the share of rows predicted right, the log loss, and the mean size and time."""
    labels = table.y.to_numpy(dtype=str)
    folds = assign_folds(labels)
    right, loss, conditions, seconds = 0, 0.0, 0, 0.0
    for fold in range(FOLDS):
        test = folds == fold
        X, y = table.X[~test], table.y[~test]
        start = perf_counter()
        fitted = make().fit(X, y)
        seconds += perf_counter() - start
        right += np.count_nonzero(fitted.predict(table.X[test]) == labels[test])
        rates = fitted.predict_proba(table.X[test]) * (fitted.classes_ == labels[test, None])
        loss -= np.log(rates.sum(axis=1).clip(LEAST_RATE)).sum()
        conditions += count_conditions(fitted)
    return {
        "accuracy": right / len(labels),
        "log_loss": loss / len(labels),
        "conditions": conditions / FOLDS,
        "seconds": seconds / FOLDS,
    }


def count_conditions(fitted: Any) -> int:
    if isinstance(fitted, RandomForestClassifier):
        return sum(tree.get_n_leaves() - 1 for tree in fitted.estimators_)
    return fitted.model_.n_conditions


def score(make: Callable[[], Any], sets: list[Table]) -> pd.DataFrame:
    for table in sets:  # Keeps compiling out of the time.
        if len(table.y) > WARM_UP_ROWS or table is sets[0]:
            make().fit(table.X[:WARM_UP_ROWS], table.y[:WARM_UP_ROWS])
    return pd.DataFrame([cross_validate(make, table) for table in sets])


def summarise(name: str, scores: pd.DataFrame) -> tuple[float, float]:
    """Print a row, and return the conditions and the accuracy."""
    # A bare root counts as one condition, or it would take the geometric mean to zero.
    conditions = np.exp(np.log(scores["conditions"].clip(lower=1)).mean())
    accuracy, more = scores["accuracy"].mean(), ("", "")
    if "log_loss" in scores:
        more = f"{scores['log_loss'].mean():.3f}", f"{scores['seconds'].sum():.1f} s"
    print_row(name, str(len(scores)), f"{accuracy:.2%}", f"{conditions:,.1f}", *more)
    return conditions, accuracy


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


def on_the_suite(sets: dict[str, Table], peers: pd.DataFrame, plot: Path | None) -> None:
    print_headings(*HEADINGS)
    plain = list(sets.values())
    scores = {name: score(make, plain) for name, make in LEARNERS.items()}
    own = {name: summarise(name, each) for name, each in scores.items()}
    one_hot = [Table(pd.get_dummies(table.X, dtype="float32"), table.y) for table in plain]
    forest = score(lambda: RandomForestClassifier(n_jobs=THREADS, random_state=0), one_hot)
    summarise("scikit-learn's forest", forest)
    peers = peers[peers["set"].isin(sets) & (peers["peer"] != "random-forest")]
    theirs = {name: summarise(name, rows) for name, rows in peers.groupby("peer", sort=False)}
    curves = {
        name: [
            summarise(
                f"{name}, budget {budget}",
                score(ours(f"{name}Classifier", max_conditions=budget), plain),
            )
            for budget in BUDGETS
        ]
        for name in ("BCT", "CART")
    }
    if plot is not None:
        whole = peers.groupby("peer")["set"].count() >= len(sets) - 1
        plot_summaries(own, {name: theirs[name] for name in whole[whole].index}, curves, plot)
    best = peers.loc[peers.groupby("set")["accuracy"].idxmax()].set_index("set")
    print("\nWhere the best peer is a point or more ahead of BCT:\n")
    print_headings("Set", "BCT", "Conditions", "Peer", "Accuracy", "Conditions")
    for name, bct in zip(sets, scores["BCT"].itertuples(), strict=True):
        peer = best.loc[name]
        if peer.accuracy - bct.accuracy >= 0.01:
            figures = ((f"{each.accuracy:.1%}", f"{each.conditions:.0f}") for each in (bct, peer))
            print_row(name, *next(figures), peer.peer, *next(figures))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="holds suite/ and peers.csv")
    add("--plot", type=Path, metavar="SVG", help="draw accuracy against size in this file")
    add("--noisy", action="store_true", help="spoil the sets, and compare BCT with rpart")
    args = parser.parse_args()
    try:
        sets, peers = read_sets(args.data), pd.read_csv(tables.find(args.data, "peers.csv"))
        print(machine.describe(with_peers=False), end="\n\n")
        if args.noisy:
            print_headings(*HEADINGS)
            for name, scores in noisy.compare(list(sets.values()), assign_folds).items():
                summarise(name, scores)
        else:
            on_the_suite(sets, peers, args.plot)
    except Skipped as reason:
        parser.error(str(reason))


if __name__ == "__main__":
    main()
