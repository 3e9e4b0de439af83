"""CART against scikit-learn's trees, on numeric tables.

scikit-learn breaks ties at random and works in float32. So the values here are exact in float32,
and trees are compared by the rows that reach each node, down to where two tests tie.
"""

import datasets
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from hornbeam import CARTClassifier, CARTRegressor

TASKS = [("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 4), ("squared_error", 0)]
each_task = pytest.mark.parametrize(("criterion", "n_classes"), TASKS)


def make_table(seed, n_classes, n_rows=600):
    rng = np.random.default_rng(seed)
    X = np.rint(rng.normal(size=(n_rows, 6)) * [1024, 1024, 1024, 64, 8, 2]) / 1024
    a, b, c, _, d, e = (X / X.std(axis=0)).T
    y = a + b * c + np.sin(2 * d) + e / 2 + rng.normal(size=n_rows) / 2
    if n_classes:
        y = y.argsort().argsort() * n_classes // n_rows
    return X, y, rng.uniform(0.2, 3, n_rows)


def make_pair(criterion, **options):
    regression = criterion == "squared_error"
    ours = CARTRegressor if regression else CARTClassifier
    theirs = DecisionTreeRegressor if regression else DecisionTreeClassifier
    options["criterion"] = criterion
    return ours(prune=False, **options), theirs(random_state=0, **options)


def fit_pair(criterion, X, y, weights=None, **options):
    return [each.fit(X, y, sample_weight=weights) for each in make_pair(criterion, **options)]


def impurity(criterion, y, weights):
    if criterion == "squared_error":
        return weights @ (y - np.average(y, weights=weights)) ** 2
    shares = np.bincount(y, weights) / weights.sum()
    shares = shares[shares > 0]
    return weights.sum() * (
        1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares)
    )


def count_equal_splits(ours, theirs, X, y, weights=None):
    """Walks both trees, and asserts that wherever they part, their tests are equally good."""
    weights = np.ones(len(y)) if weights is None else weights
    model, tree = ours.model_, theirs.tree_

    def remaining(rows, left):
        sides = rows[left], rows[~left]
        return sum(impurity(ours.criterion, y[side], weights[side]) for side in sides)

    def walk(rows, our, their):
        branches = model.branches(our)
        if np.ptp(y[rows]) == 0:  # rounding can lead scikit-learn to split a pure node
            assert not branches
            return 0
        assert bool(branches) == (tree.children_left[their] >= 0)
        if not branches:
            return 0
        values, first = X[rows, branches[0].column], model.nodes["first_child"][our]
        left = np.where(np.isnan(values), branches[0].gap, values <= branches[0].at_most)
        values, gap = X[rows, tree.feature[their]], bool(tree.missing_go_to_left[their])
        their_left = np.where(np.isnan(values), gap, values <= tree.threshold[their])
        children = [tree.children_left[their], tree.children_right[their]]
        if (left != their_left).all():
            children.reverse()
        elif (left != their_left).any():
            assert remaining(rows, left) == pytest.approx(remaining(rows, their_left), rel=1e-9)
            return 0
        return 1 + walk(rows[left], first, children[0]) + walk(rows[~left], first + 1, children[1])

    return walk(np.arange(len(y)), 0, 0)


def assert_same_leaves(ours, theirs, X):
    pairs = set(zip(ours.apply(X), theirs.apply(X), strict=True))
    assert len(pairs) == ours.get_n_leaves() == theirs.get_n_leaves()
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)


@each_task
@pytest.mark.parametrize("weights", ["none", "whole", "fractional"])
@pytest.mark.parametrize("n_rows", [300, 2000])
def test_full_trees(criterion, n_classes, weights, n_rows):
    X, y, drawn = make_table(n_rows, n_classes, n_rows)
    weights = {"none": None, "whole": np.ceil(drawn), "fractional": drawn}[weights]
    ours, theirs = fit_pair(criterion, X, y, weights)
    assert count_equal_splits(ours, theirs, X, y, weights) > ours.get_n_leaves() / 3
    np.testing.assert_allclose(ours.predict(X), y)


@each_task
def test_gaps(criterion, n_classes):
    X, y, weights = make_table(1, n_classes)
    X[np.random.default_rng(1).random(X.shape) < 0.15] = np.nan
    ours, theirs = fit_pair(criterion, X, y, weights, max_depth=5)
    assert count_equal_splits(ours, theirs, X, y, weights) > 10


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("name", ["diabetes", "glass", "iris", "letter", "vehicle"])
def test_public_sets(criterion, name):
    X, y = datasets.suite(name)
    X, y = X.rank(method="dense").to_numpy(), y.factorize()[0]
    ours, theirs = fit_pair(criterion, X, y, min_samples_leaf=2)
    assert count_equal_splits(ours, theirs, X, y) > ours.get_n_leaves() / 3


def test_public_regression_set():
    X, y = datasets.regression("abalone")
    X, y = X.select_dtypes("number").rank(method="dense").to_numpy(), y.to_numpy(float)
    ours, theirs = fit_pair("squared_error", X, y, min_samples_leaf=5)
    assert count_equal_splits(ours, theirs, X, y) > ours.get_n_leaves() / 2


@each_task
@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 3},
        {"min_samples_leaf": 7},
        {"min_samples_leaf": 0.031},
        {"min_samples_split": 25},
        {"min_samples_split": 0.101},
        {"min_samples_split": 30, "min_samples_leaf": 10, "max_depth": 6},
    ],
    ids=str,
)
def test_size_limits(criterion, n_classes, limits):
    X, y, _ = make_table(2, n_classes)
    ours, theirs = fit_pair(criterion, X, y, **limits)
    assert count_equal_splits(ours, theirs, X, y) >= ours.get_n_leaves() / 2


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 5.5, 2: 0.3}], ids=str)
def test_class_weights(criterion, class_weight):
    X, y, _ = make_table(3, 6)
    y = np.array([0, 0, 0, 1, 2, 2])[y]
    assert_same_leaves(*fit_pair(criterion, X, y, class_weight=class_weight, max_depth=3), X)


# Fractional weights leave no ties among the large nodes, so the rest compare whole trees.


@each_task
@pytest.mark.parametrize("n_leaves", [2, 3, 7, 20])
def test_max_leaf_nodes(criterion, n_classes, n_leaves):
    X, y, weights = make_table(4, n_classes)
    ours, theirs = fit_pair(criterion, X, y, weights, max_leaf_nodes=n_leaves)
    assert ours.get_n_leaves() == n_leaves
    assert_same_leaves(ours, theirs, X)


@each_task
@pytest.mark.parametrize("weighted", [False, True])
def test_cost_complexity_pruning_path(criterion, n_classes, weighted):
    X, y, weights = make_table(5, n_classes)
    ours, theirs = (
        each.cost_complexity_pruning_path(X, y, weights if weighted else None)
        for each in make_pair(criterion, max_depth=6 if weighted else 3)
    )
    last_of_equals = np.append(np.diff(theirs.ccp_alphas) > 1e-12, True)
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas[last_of_equals], atol=1e-12)
    np.testing.assert_allclose(ours.impurities, theirs.impurities[last_of_equals], atol=1e-12)


@each_task
def test_ccp_alpha(criterion, n_classes):
    X, y, weights = make_table(6, n_classes)
    alphas = make_pair(criterion)[1].cost_complexity_pruning_path(X, y, weights).ccp_alphas
    for alpha in [*np.sqrt(alphas[-16:-1:3] * alphas[-15::3]), 2 * alphas[-1]]:
        ours, theirs = fit_pair(criterion, X, y, weights, ccp_alpha=alpha)
        assert_same_leaves(ours, theirs, X)
        assert ours.model_ == ours.set_params(prune=True).fit(X, y, weights).model_


@each_task
@pytest.mark.parametrize("weighted", [False, True])
def test_feature_importances(criterion, n_classes, weighted):
    X, y, weights = make_table(7, n_classes)
    ours, theirs = fit_pair(criterion, X, y, weights if weighted else None, max_leaf_nodes=12)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
