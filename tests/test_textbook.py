"""Known answers: worked examples, and the results of J48, C4.5 release 8 and rpart."""

from statistics import NormalDist

import datasets
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, entropy
from sklearn.datasets import load_iris

from hornbeam import C45Classifier, CARTClassifier, ID3Classifier
from hornbeam.learn.tree.charges import added_errors


def leaves(model, node=0, path=()):
    """Each leaf's path in brief, with its class, weight and errors to two places."""
    branches = model.branches(node)
    if not branches:
        label, weight = model.verdicts[node], float(model.weights[node])
        errors = weight - float(model.totals[node, label])
        return {", ".join(path): (model.classes[label], round(weight, 2), round(errors, 2))}
    found = {}
    for child, selector in enumerate(branches, model.nodes["first_child"][node]):
        column = model.schema.columns[selector.column]
        if selector.levels is not None:
            test = "=" + "|".join(column.levels[level] for level in sorted(selector.levels))
        else:
            test = f"<={selector.at_most:g}" if selector.above is None else f">{selector.above:g}"
        found |= leaves(model, child, (*path, column.name + test))
    return found


def root_children(model):
    return model.totals[1:][model.nodes["parent"][1:] == 0]


def root_gain(model, impurity=lambda counts: entropy(counts, base=2)):
    below = sum(counts.sum() * impurity(counts) for counts in root_children(model))
    return impurity(model.totals[0]) - below / model.weights[0]


def root_column(model):
    return model.schema.names[model.branches(0)[0].column]


def n_correct(estimator, X, y):
    return int((estimator.predict(X) == y).sum())


# PlayTennis

TENNIS_TREE = {
    "outlook=overcast": ("yes", 4, 0),
    "outlook=rain, wind=strong": ("no", 2, 0),
    "outlook=rain, wind=weak": ("yes", 3, 0),
    "outlook=sunny, humidity=high": ("no", 3, 0),
    "outlook=sunny, humidity=normal": ("yes", 2, 0),
}


@pytest.mark.parametrize("learner", [ID3Classifier, C45Classifier])
def test_tennis_tree(tennis, learner):
    model = learner().fit(*tennis).model_
    assert leaves(model) == TENNIS_TREE
    assert (model.n_conditions, model.depth) == (4, 2)


def test_numeric_tennis_is_cut_at_a_value_from_the_data():
    found = leaves(C45Classifier().fit(*datasets.play_tennis(numeric=True)).model_)
    assert found == {
        path.replace("=high", ">75").replace("=normal", "<=75"): leaf
        for path, leaf in TENNIS_TREE.items()
    }


@pytest.mark.parametrize(
    ("days", "column", "gain"),
    [
        ("sunny|overcast|rain", "outlook", 0.246750),
        ("sunny|overcast|rain", "temperature", 0.029223),
        ("sunny|overcast|rain", "humidity", 0.151836),
        ("sunny|overcast|rain", "wind", 0.048127),
        ("sunny", "temperature", 0.570951),
        ("sunny", "humidity", 0.970951),
        ("sunny", "wind", 0.019973),
    ],
)
def test_tennis_gains(tennis, days, column, gain):
    """`min_gain` shows the gain that the engine computed, as the point where it stops splitting."""
    rows = tennis[0]["outlook"].str.fullmatch(days)
    X, y = tennis[0].loc[rows, [column]], tennis[1][rows]
    assert root_gain(ID3Classifier().fit(X, y).model_) == pytest.approx(gain, abs=1e-6)
    assert ID3Classifier(min_gain=gain - 1e-6).fit(X, y).get_depth() == 1
    assert ID3Classifier(min_gain=gain + 1e-6).fit(X, y).get_depth() == 0


@pytest.mark.parametrize(
    ("learner", "order"),
    [
        (ID3Classifier(), ["outlook", "humidity", "wind", "temperature"]),
        (C45Classifier(prune=False), ["outlook", "humidity"]),  # the rest correct no error
    ],
)
def test_tennis_order_of_merit(tennis, learner, order):
    X, y = tennis
    for at, best in enumerate(order):
        assert root_column(learner.fit(X.drop(columns=order[:at]), y).model_) == best


@pytest.mark.parametrize(
    ("column", "statistic", "freedom"),
    [("outlook", 3.5467, 2), ("temperature", 0.5704, 2), ("humidity", 2.8, 1), ("wind", 0.9333, 1)],
)
def test_tennis_chi_squares(tennis, column, statistic, freedom):
    X, y, level = tennis[0][[column]], tennis[1], chi2.sf(statistic, freedom)
    assert ID3Classifier(significance=level + 1e-4).fit(X, y).get_depth() == 1
    assert ID3Classifier(significance=level - 1e-4).fit(X, y).get_depth() == 0


@pytest.mark.parametrize(
    "stop", [{"significance": 0.05}, {"significance": 0.01}, {"min_gain": 0.3}]
)
def test_stops_leave_tennis_one_leaf_unless_pruning_is_off(tennis, stop):
    assert leaves(ID3Classifier(**stop).fit(*tennis).model_) == {"": ("yes", 14, 5)}
    assert leaves(ID3Classifier(prune=False, **stop).fit(*tennis).model_) == TENNIS_TREE


def test_a_significant_column_is_used_when_the_best_is_not(tennis):
    assert root_column(ID3Classifier(significance=0.1).fit(*tennis).model_) == "humidity"


def test_tennis_by_gini(tennis):
    model = CARTClassifier(prune=False, max_depth=1).fit(*tennis).model_
    assert set(leaves(model)) == {"outlook=overcast", "outlook=rain|sunny"}
    gain = root_gain(model, lambda counts: 1 - ((counts / counts.sum()) ** 2).sum())
    assert gain == pytest.approx(0.102041, abs=1e-6)


def test_c45_divides_a_day_of_unknown_outlook(tennis):
    X, y = tennis
    X = X.assign(outlook=X["outlook"].mask(X.index == 11))
    # Outlook's ratio falls to 0.110, under humidity's 0.152.
    assert root_column(C45Classifier(prune=False).fit(X, y).model_) == "humidity"
    model = C45Classifier(prune=False).fit(X[["outlook"]], y).model_
    expected = [[0, 3 + 3 / 13], [2, 3 + 5 / 13], [3, 2 + 5 / 13]]
    np.testing.assert_allclose(root_children(model), expected)


def test_an_empty_branch_has_its_parents_majority(tennis):
    X, y = tennis
    X = X.assign(humidity=pd.Categorical(X["humidity"], ["high", "normal", "low"]))
    for learner in (ID3Classifier, C45Classifier):
        fitted = learner().fit(X, y)
        assert leaves(fitted.model_) == TENNIS_TREE | {"outlook=sunny, humidity=low": ("no", 0, 0)}
        np.testing.assert_allclose(fitted.predict_proba(X[:1].assign(humidity="low")), [[0.6, 0.4]])


# XOR

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5), np.array([0, 1, 1, 0] * 5)


@pytest.mark.parametrize("categorical", [None, "all"])
def test_xor_is_learnt_by_id3_and_cart_but_not_by_j48(categorical):
    for learner in (ID3Classifier(), CARTClassifier(prune=False)):
        fitted = learner.set_params(categorical=categorical).fit(*XOR)
        assert (n_correct(fitted, *XOR), fitted.get_n_leaves()) == (20, 4)
    assert C45Classifier(categorical=categorical).fit(*XOR).get_n_leaves() == 1


@pytest.mark.parametrize("stop", [{"min_gain": 1e-6}, {"significance": 0.5}])
def test_either_stop_makes_id3_miss_xor(stop):
    assert ID3Classifier(**stop).fit(*XOR).get_n_leaves() == 1


# J48


@pytest.mark.parametrize(
    ("weight", "errors", "extra"),
    [
        (1, 0, 0.75),
        (6, 0, 1.23780),
        (16, 1, 1.47571),
        (14, 5, 1.76112),
        (100, 10, 2.74961),
        (5, 0.5, 1.23052),
        (1.4, 1, 0.4),
    ],
)
def test_pessimistic_extra_errors(weight, errors, extra):
    found = added_errors(float(weight), float(errors), 0.25, NormalDist().inv_cdf(0.75))
    assert found == pytest.approx(extra, abs=1e-5)


def weka_set(name):
    """A set as J48 sees it. A level that is declared and never occurs still gets a branch."""
    if name in ("weather.nominal", "contact-lenses", "labor", "breast-cancer", "credit-g"):
        return datasets.arff(name)
    X, y = datasets.suite(name)
    if name == "soybean":
        X["fruit-spots"] = X["fruit-spots"].astype("category").cat.add_categories("distort")
    if name == "glass":  # J48 makes no cut between values within 1e-5, so merge those for it
        values = np.unique(X["RI"])
        tops = values[np.append(values[:-1] + 1e-5 < values[1:], True)]
        X["RI"] = tops[tops.searchsorted(X["RI"])]
    return X, y


@pytest.mark.parametrize(
    ("name", "n_leaves", "grown", "pruned", "correct"),
    [
        ("weather.nominal", 5, 8, 8, 14),
        ("contact-lenses", 4, 7, 7, 22),
        ("iris", 5, 9, 9, 147),
        ("labor", 3, 22, 5, 50),
        ("vote", 6, 37, 11, 423),
        ("breast-cancer", 4, 179, 6, 217),
        ("lymphography", 21, 38, 34, 138),
        ("primary-tumor", 47, 123, 88, 208),
        ("credit-g", 103, 466, 140, 855),
        ("diabetes", 20, 43, 39, 646),
        ("glass", 30, 59, 59, 206),
        ("soybean", 61, 175, 93, 658),
    ],
)
def test_j48_sizes(name, n_leaves, grown, pruned, correct):
    X, y = weka_set(name)
    fitted, unpruned = C45Classifier().fit(X, y), C45Classifier(confidence=None).fit(X, y)
    sizes = (fitted.get_n_leaves(), len(unpruned.model_.nodes), len(fitted.model_.nodes))
    assert (*sizes, n_correct(fitted, X, y)) == (n_leaves, grown, pruned, correct)


ASTIGMATIC = "tear-prod-rate=normal, astigmatism=yes"
MIDDLING = "petalwidth>0.6, petalwidth<=1.7"
RAISE = "wage-increase-first-year"
FREEZE, SYNFUELS = "physician-fee-freeze=y", "synfuels-corporation-cutback"
NO_MISSILE = f"{FREEZE}, {SYNFUELS}=y, mx-missile=n, adoption-of-the-budget-resolution"
J48_TREES = {
    "contact-lenses": {
        "tear-prod-rate=reduced": ("none", 12, 0),
        "tear-prod-rate=normal, astigmatism=no": ("soft", 6, 1),
        f"{ASTIGMATIC}, spectacle-prescrip=myope": ("hard", 3, 0),
        f"{ASTIGMATIC}, spectacle-prescrip=hypermetrope": ("none", 3, 1),
    },
    "iris": {
        "petalwidth<=0.6": ("Iris-setosa", 50, 0),
        f"{MIDDLING}, petallength<=4.9": ("Iris-versicolor", 48, 1),
        f"{MIDDLING}, petallength>4.9, petalwidth<=1.5": ("Iris-virginica", 3, 0),
        f"{MIDDLING}, petallength>4.9, petalwidth>1.5": ("Iris-versicolor", 3, 1),
        "petalwidth>0.6, petalwidth>1.7": ("Iris-virginica", 46, 1),
    },
    "labor": {
        f"{RAISE}<=2.5": ("bad", 15.27, 2.27),
        f"{RAISE}>2.5, statutory-holidays<=10": ("bad", 10.77, 4.77),
        f"{RAISE}>2.5, statutory-holidays>10": ("good", 30.96, 1),
    },
    "vote": {
        "physician-fee-freeze=n": ("democrat", 253.41, 3.75),
        f"{FREEZE}, {SYNFUELS}=n": ("republican", 145.71, 4),
        f"{FREEZE}, {SYNFUELS}=y, mx-missile=y": ("democrat", 6.03, 1.03),
        f"{NO_MISSILE}=n": ("republican", 22.61, 3.32),
        f"{NO_MISSILE}=y, anti-satellite-test-ban=n": ("democrat", 5.04, 0.02),
        f"{NO_MISSILE}=y, anti-satellite-test-ban=y": ("republican", 2.21, 0),
    },
}


@pytest.mark.parametrize("name", J48_TREES)
def test_j48_trees(name):
    assert leaves(C45Classifier().fit(*weka_set(name)).model_) == J48_TREES[name]


def test_c45_tells_apart_values_that_j48_merges():
    X, y = [[1.000001]] * 4 + [[1.000002]] * 4, list("aaaabbbb")
    assert C45Classifier().fit(X, y).predict(X).tolist() == y


# The MONK's problems: correct answers among all 432 cases


@pytest.mark.parametrize(
    ("problem", "nodes", "correct"), [(1, 18, 327), (2, 31, 281), (3, 12, 420)]
)
def test_monks_by_c45(problem, nodes, correct):
    fitted = C45Classifier().fit(*datasets.monks(problem, "train"))
    assert len(fitted.model_.nodes) == nodes
    assert n_correct(fitted, *datasets.monks(problem, "test")) == correct


@pytest.mark.parametrize(("problem", "correct"), [(1, 432), (2, 304), (3, 432)])
def test_monks_by_c45_with_subsets(problem, correct):
    fitted = C45Classifier(subsets=True).fit(*datasets.monks(problem, "train"))
    assert n_correct(fitted, *datasets.monks(problem, "test")) == correct


@pytest.mark.parametrize(("problem", "correct", "empty"), [(1, 339, 38), (2, 279, 34), (3, 408, 8)])
def test_monks_by_id3(problem, correct, empty):
    """Weka's Id3 stops at a gain under 1e-6, and gives no answer in an empty branch."""
    fitted = ID3Classifier(min_gain=1e-6).fit(*datasets.monks(problem, "train"))
    X, y = datasets.monks(problem, "test")
    answered = fitted.model_.weights[fitted.apply(X)] > 0
    assert (n_correct(fitted, X[answered], y[answered]), (~answered).sum()) == (correct, empty)


# rpart


@pytest.fixture
def iris():
    """Fisher's own figures, as R has them."""
    X, y = load_iris(return_X_y=True)
    return pd.DataFrame(X, columns=["sepal_length", "sepal_width", "length", "width"]), y


def test_rpart_iris(iris):
    """rpart's cuts are the midpoints 2.45 and 1.75. Ours are the plainest numbers near them."""
    limits = {"min_samples_split": 20, "min_samples_leaf": 7}
    model = CARTClassifier(**limits).fit(*iris).model_
    assert list(leaves(model).values()) == [(0, 50, 0), (1, 54, 5), (2, 46, 1)]
    first, second = model.branches(0)[0], model.branches(2)[0]
    assert (first.column, second.column) == (2, 3)
    assert first.at_most == pytest.approx(2.45, abs=(3.0 - 1.9) / 4)
    assert second.at_most == 1.75


def test_rpart_pruning_sequence_of_iris(iris):
    path = CARTClassifier().fit(*iris).pruning_path_
    assert path.n_conditions.tolist() == [8, 6, 3, 2, 1, 0]
    np.testing.assert_allclose(path.alphas / path.risks[-1], [0, 0.005, 0.01, 0.02, 0.44, 0.5])
    np.testing.assert_allclose(path.risks * 150, [0, 1, 4, 6, 50, 100], atol=1e-9)


# Small inputs that are easy to get wrong
