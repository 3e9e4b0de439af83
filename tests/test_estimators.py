"""The scikit-learn contract, and the options that all estimators share."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from hornbeam import (
    BCTClassifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    HornbeamError,
    HornbeamWarning,
    ID3Classifier,
)

TREES = [ID3Classifier, C45Classifier, CARTClassifier, BCTClassifier]


def cannot_meet(estimator):
    if isinstance(estimator, ID3Classifier):
        return {"check_class_weight_classifiers": "ID3 grows pure leaves, which no weight turns"}
    return {}


@parametrize_with_checks(
    [kind() for kind in [*TREES, CARTRegressor]], expected_failed_checks=cannot_meet
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def penguins():
    table = pd.read_csv(Path(__file__).parents[1] / "examples" / "penguins.csv")
    return table, table.pop("species")


@pytest.mark.parametrize("kind", TREES)
def test_grid_search_on_a_frame_with_text_and_gaps(kind, penguins):
    search = GridSearchCV(make_pipeline(kind()), {f"{kind.__name__.lower()}__max_depth": [1, 4]})
    search.fit(*penguins)
    assert list(search.best_params_.values()) == [4]
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("kind", TREES)
def test_boosting_and_bagging_improve_on_one_tree(kind):
    X, y = make_classification(900, 8, n_informative=6, random_state=1)
    small = kind(max_depth=2)
    alone = clone(small).fit(X[:600], y[:600]).score(X[600:], y[600:])
    for many in (
        AdaBoostClassifier(small, random_state=0),
        BaggingClassifier(kind(), random_state=0),
    ):
        assert many.fit(X[:600], y[:600]).score(X[600:], y[600:]) > alone + 0.03


def test_sparse_output_of_an_encoder():
    X, y = [["a"], ["b"], ["c"]] * 4, [0, 1, 1] * 4
    assert make_pipeline(OneHotEncoder(), CARTClassifier()).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kind", TREES)
def test_pickle_keeps_an_immutable_model(kind, penguins):
    tree = kind().fit(*penguins)
    copy = pickle.loads(pickle.dumps(tree))
    assert copy.model_ == tree.model_
    assert (copy.predict_proba(penguins[0]) == tree.predict_proba(penguins[0])).all()
    with pytest.raises(ValueError, match="read-only"):
        copy.model_.totals[0] = 0
    with pytest.raises(AttributeError):
        copy.model_.learner = "other"


@pytest.mark.parametrize("kind", TREES)
def test_paths_lead_to_the_leaves(kind, penguins):
    tree = kind().fit(*penguins)
    paths, leaves = tree.decision_path(penguins[0]), tree.apply(penguins[0])
    parents = tree.model_.nodes["parent"]
    for row, leaf in enumerate(leaves):
        path = paths[row].indices
        assert (path[0], path[-1]) == (0, leaf)
        assert (parents[path[1:]] == path[:-1]).all()
    assert paths.sum(axis=1).max() == tree.get_depth() + 1
    assert len(set(leaves)) == tree.get_n_leaves()
    assert tree.feature_importances_.sum() == pytest.approx(1)
    leading = tree.feature_names_in_[tree.feature_importances_.argmax()]
    assert leading in ("flipper_length_mm", "bill_length_mm")  # each sets one species apart


@pytest.mark.parametrize("kind", TREES)
@pytest.mark.parametrize("prune", [True, False])
def test_max_conditions_is_a_budget(kind, prune, penguins):
    for budget in range(6):
        size = kind(max_conditions=budget, prune=prune).fit(*penguins).model_.n_conditions
        assert min(budget, 2) <= size <= budget


@pytest.mark.parametrize("kind", TREES)
@pytest.mark.parametrize(
    "stakes", [{"class_weight": {0: 5}}, {"costs": {0: {1: 4, 2: 0.5}, 2: {1: 7}}}]
)
def test_predict_takes_the_least_expected_cost(kind, stakes):
    X, y = make_classification(400, 5, n_informative=3, n_classes=3, flip_y=0.3, random_state=0)
    tree = kind(max_depth=4, **stakes).fit(X, y)
    costs = (
        [[0, 5, 5], [1, 0, 1], [1, 1, 0]]
        if "class_weight" in stakes
        else [[0, 4, 0.5], [1, 0, 1], [1, 7, 0]]
    )
    expected = tree.predict_proba(X) @ costs
    assert expected[np.arange(400), tree.predict(X)] == pytest.approx(expected.min(axis=1))
    assert tree.model_.totals[0].tolist() == np.bincount(y).tolist()


def test_smoothing_tempers_a_small_leaf_but_never_turns_it():
    X, y = np.arange(40.0)[:, None], [0] * 39 + [1]
    weights = [1.0] * 39 + [0.01]
    tree = CARTClassifier(prune=False).fit(X, y, weights)
    assert tree.predict(X).tolist() == y
    assert 0.5 < tree.predict_proba(X)[-1, 1] < 1


def rare_class(seed, lift):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(4000, 4))
    return X, rng.random(4000) < 0.02 * (1 + lift * (X[:, 0] > 1))


def test_a_rare_class_is_sized_by_log_loss_with_a_notice():
    X, y = rare_class(0, lift=8)
    with pytest.warns(HornbeamWarning) as caught:
        tree = CARTClassifier().fit(X, y)
    assert "log loss" in str(caught[0].message)
    assert "log loss" in str(tree.model_)
    bare = CARTClassifier(sizing="errors").fit(X, y)
    assert bare.get_n_leaves() == 1
    X, y = rare_class(1, lift=8)
    assert log_loss(y, tree.predict_proba(X)) < 0.95 * log_loss(y, bare.predict_proba(X))


def test_a_rare_class_that_nothing_predicts_leaves_a_root():
    tree = CARTClassifier().fit(*rare_class(0, lift=0))
    assert tree.get_n_leaves() == 1
    assert "log loss" not in str(tree.model_)


def test_cv_takes_a_splitter_or_splits():
    X, y = load_iris(return_X_y=True)
    splitter = KFold(5, shuffle=True, random_state=0)
    given = CARTClassifier(cv=list(splitter.split(X))).fit(X, y).pruning_path_
    assert (CARTClassifier(cv=splitter).fit(X, y).pruning_path_.losses == given.losses).all()
    by_class = CARTClassifier(cv=list(GroupKFold(3).split(X, groups=y)), sizing="errors").fit(X, y)
    assert (by_class.pruning_path_.losses == 1).all()


def test_held_out_losses_are_those_of_real_fits():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = 1000 + X[:, 0] + rng.normal(size=200)
    train, test = np.arange(150), np.arange(150, 200)
    path = CARTRegressor(cv=[(train, test)]).fit(X, y).pruning_path_
    for step in (0, 30, len(path.alphas) - 3):
        alpha = np.sqrt(path.alphas[step] * path.alphas[step + 1])
        tree = CARTRegressor(ccp_alpha=alpha).fit(X[train], y[train])
        losses = (tree.predict(X[test]) - y[test]) ** 2
        assert path.losses[step] == pytest.approx(losses.mean())
        assert path.standard_errors[step] == pytest.approx(losses.std() / 50**0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_depth": -1}, "max_depth"),
        ({"max_depth": 2.5}, "max_depth"),
        ({"min_samples_leaf": 0}, "min_samples_leaf"),
        ({"criterion": "twoing"}, "criterion must be one of"),
        ({"criterion": "squared_error"}, "does not apply"),
        ({"cv": 1}, "cv"),
        ({"cv": [([0], [999])]}, "cv"),
        ({"prune": "no"}, "prune"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"max_features": "half"}, "max_features"),
        ({"categorical": ["petals"]}, "'petals'"),
        ({"class_weight": {7: 2}}, "names 7"),
        ({"class_weight": {0: -1}}, "class weight"),
        ({"costs": {0: 3}}, "dict of dicts"),
        ({"costs": [[0, 1], [1, 0]]}, "square matrix"),
        ({"costs": {0: {1: float("nan")}}}, "cost"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(HornbeamError, match=message):
        CARTClassifier(**options).fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize("weight", [2, 50])
def test_whole_weights_leave_pruning_sound(weight):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y = X[:, 0] + rng.normal(size=600) > 0
    weighted = CARTClassifier().fit(X, y, np.full(600, weight))
    assert weighted.get_n_leaves() == CARTClassifier().fit(X, y).get_n_leaves() < 10
    assert weighted.model_ == CARTClassifier().fit(X.repeat(weight, 0), y.repeat(weight)).model_


def test_a_table_of_frequencies_counts_each_case():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]] * 2, [0, 0, 0, 1, 1, 1, 1, 0]
    tree = CARTClassifier().fit(X, y, [90] * 4 + [10] * 4)
    assert tree.predict(X[:4]).tolist() == [0, 0, 0, 1]


def test_a_huge_cost_does_not_blur_the_small_ones():
    X, y = [[0], [1], [2]], ["a", "b", "c"]
    assert ID3Classifier(costs={"b": {"c": 1e20}}).fit(X, y).predict(X).tolist() == y
