"""AQ's stars, its preferences, and its promise to fit any table without conflicts."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbeam import AQClassifier, HornbeamError

NUMBERS = st.sampled_from([None, -np.inf, -1.5, 0.0, 0.1, 0.2, 7.0, np.inf])
WORDS = st.sampled_from([None, "p", "q", "r", "s"])
LEFS = ["gain", "positives", "negatives", "selectors", [("positives", 0.3), "negatives"]]


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    st.dictionaries(
        st.tuples(NUMBERS, WORDS, NUMBERS, WORDS), st.sampled_from("abc"), min_size=1, max_size=40
    ),
    st.integers(1, 4),
    st.sampled_from(LEFS),
)
def test_whole_rules_are_complete_and_consistent(table, maxstar, lef):
    X = pd.DataFrame(list(table), columns=list("wxyz")).astype({"w": float, "y": float})
    y = list(table.values())
    rules = AQClassifier(prune=False, maxstar=maxstar, lef=lef).fit(X, y)
    assert list(rules.predict(X)) == y
    assert (np.count_nonzero(rules.model_.totals[:-2], axis=1) == 1).all()
    assert rules.model_.weights[-2] == 0 or len(set(y)) == 1


def test_more_rows_than_a_star_samples_are_fitted_exactly():
    X = np.random.default_rng(0).random((3000, 3))
    y = X.sum(axis=1) > 1.5
    assert AQClassifier(prune=False).fit(X, y).score(X, y) == 1


def test_a_wide_star_holds_the_best_consistent_complex():
    """The only row of class 0 is the seed, so the best complex is the shortest."""
    random = np.random.default_rng(0)
    for _ in range(10):
        X = np.unique(random.integers(0, 2, (14, 6)), axis=0)
        shortest = min(
            size
            for size in range(1, 7)
            for columns in itertools.combinations(range(6), size)
            if (X[1:, columns] != X[0, columns]).any(axis=1).all()
        )
        rules = AQClassifier(prune=False, maxstar=64, lef="selectors").fit(X, np.arange(len(X)) > 0)
        assert len(rules.model_.complexes[0]) == shortest


def test_rules_have_intervals_and_value_sets():
    X = pd.DataFrame(itertools.product(range(9), "pqrs"), columns=["n", "hue"])
    y = np.where(X["n"].between(3, 5) & X["hue"].isin(["p", "r"]), "a", "b")
    rule = str(AQClassifier(prune=False).fit(X, y).model_).splitlines()[1]
    assert "2.5 < n <= 5.5" in rule
    assert "hue in {p, r}" in rule
    assert rule.endswith("-> a (6 rows, 100% right)")


def test_conflicting_rows_go_to_their_majority_and_are_still_counted():
    X, y = [["p"]] * 3 + [["q"]] * 3 + [["r"]] * 2, list("aababbab")
    rules = AQClassifier(prune=False).fit(X, y)
    assert list(rules.predict([["p"], ["q"], ["r"]])) == ["a", "b", "a"]
    assert rules.model_.totals[:2].tolist() == [[3, 2], [1, 2]]


def test_truncation_drops_light_rules():
    X = np.arange(600)[:, None]
    y = (X[:, 0] < 200) | (X[:, 0] >= 570)
    assert AQClassifier().fit(X, y).score(X, y) == 1
    assert not AQClassifier(truncation=0.3).fit(X, y).predict(X[570:]).any()


@pytest.mark.parametrize(
    "option",
    [{"maxstar": 0}, {"truncation": 2}, *({"lef": lef} for lef in ("", [], 3, [("gain", 2)]))],
)
def test_a_bad_option_is_named(tennis, option):
    with pytest.raises(HornbeamError, match=next(iter(option))):
        AQClassifier(**option).fit(*tennis)
