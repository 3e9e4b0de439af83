"""Small tables that other tools get wrong, for every tree learner."""

import math
from datetime import date

import numpy as np
import pandas as pd
import pytest
from test_textbook import root_children

from hornbeam import BCTClassifier, C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

CLASSIFIERS = {
    "id3": ID3Classifier,
    "c45": C45Classifier,
    "bct": BCTClassifier,
    "gini": CARTClassifier,
    "entropy": lambda **options: CARTClassifier(criterion="entropy", **options),
}


@pytest.fixture(params=CLASSIFIERS)
def learner(request):
    return CLASSIFIERS[request.param]


def column(values):
    return pd.DataFrame({"x": list(values)})


def fit(learner, values, labels, **options):
    options = {"prune": False, "min_samples_leaf": 1} | options
    return learner(**options).fit(column(values), list(labels))


def predict(fitted, values):
    return "".join(fitted.predict(column(values)))


def printed_cut(fitted):
    return str(fitted.model_).split("x <= ")[1].split()[0]


def test_three_colours_and_three_classes(learner):
    colours = ["red", "green", "blue"]
    fitted = fit(learner, colours * 2, "abcabc")
    assert predict(fitted, colours) == "abc"
    assert fitted.predict_proba(column(colours)).shape == (3, 3)
    text = str(fitted.model_)
    assert sum(colour in text for colour in colours) + ("otherwise ->" in text) == 3
    assert "<=" not in str(fitted.model_)


@pytest.mark.parametrize("classes", ["ab", "abcde"])
def test_three_hundred_levels(learner, classes):
    values = [f"v{level}" for level in range(300)] * 2
    labels = "".join(classes[level % len(classes)] for level in range(300)) * 2
    assert predict(fit(learner, values, labels), values) == labels


def test_a_value_on_the_cut_follows_the_printed_rule(learner):
    fitted = fit(learner, [0.5, 0.7], "ab")
    cut = float(printed_cut(fitted))
    assert predict(fitted, [0.6]) == ("a" if cut >= 0.6 else "b")
    assert predict(fitted, [cut, math.nextafter(cut, 1)]) == "ab"


def test_numbers_too_close_for_float32(learner):
    values = [20240103, 20240104, 20240105]
    assert predict(fit(learner, values, "abb"), values) == "abb"


def test_a_small_cut_prints_in_full(learner):
    assert 0.001 <= float(printed_cut(fit(learner, [0.001, 0.003], "ab"))) < 0.003


def test_a_tie_goes_to_the_first_column_with_any_seed(learner):
    for seed in range(5):
        fitted = learner(prune=False, min_samples_leaf=1, random_state=seed)
        assert fitted.fit([[0, 0], [1, 1]], ["a", "b"]).model_.used_columns == [0]


def test_an_unseen_value_is_a_gap_with_a_warning(learner):
    fitted = fit(learner, "xxxxxxxyyy", "aaaaaaabbb")
    with pytest.warns(UserWarning, match="'x'"):
        unseen, gap = fitted.predict_proba(column(["new", None]))
    assert unseen.tolist() == gap.tolist()
    assert predict(fitted, ["new", None]) == "aa"


def test_class_weights_leave_the_shown_counts_alone(learner):
    fitted = fit(learner, [1] * 10, ["ok"] * 9 + ["bad"], class_weight="balanced")
    assert fitted.model_.totals.tolist() == [[1, 9]]
    assert all(count in str(fitted.model_) for count in ("10 rows", "1 bad", "9 ok"))


def test_a_row_with_a_gap_does_not_vanish(learner):
    model = fit(learner, [1, 2, 8, 9, None], "aabba").model_
    assert root_children(model).sum(axis=0).tolist() == [3, 2]


@pytest.mark.parametrize("name", ["id3", "bct", "gini", "entropy"])
def test_a_gap_alone_can_be_the_test(name):
    fitted = fit(CLASSIFIERS[name], [1, 2, 3, 4, None, None, None, None], "aaaabbbb")
    assert "x is missing -> b" in str(fitted.model_)
    assert "inf" not in str(fitted.model_)
    assert predict(fitted, [None, -math.inf, 2, 1e300, math.inf]) == "baaaa"


def test_one_class(learner):
    fitted = fit(learner, "xy", "aa")
    assert predict(fitted, ["x", "y", None]) == "aaa"
    assert fitted.predict_proba(column(["x", "y", None])).tolist() == [[1], [1], [1]]


def test_rare_levels_are_not_pooled(learner):
    fitted = fit(learner, "xxxxyyyy", "aaaabbbb", max_depth=1)
    assert (fitted.model_.n_conditions, predict(fitted, "xy")) == (1, "ab")


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_pruning_drops_a_split_whose_sides_decide_alike(name):
    fitted = fit(CLASSIFIERS[name], [0, 0, 0, 0, 1, 1, 1], "aaaaaab", prune=True)
    assert fitted.get_n_leaves() == 1


RARE = "u" * 90 + "v" * 10, ["bad"] + ["ok"] * 89 + ["bad"] * 3 + ["ok"] * 7


@pytest.mark.parametrize("prune", [False, True])
def test_costs_bring_out_a_rare_class(learner, prune):
    fitted = fit(learner, *RARE, prune=prune, costs={"bad": {"ok": 10}, "ok": {"bad": 1}})
    assert fitted.predict(column("uv")).tolist() == ["ok", "bad"]


@pytest.mark.parametrize("prune", [False, True])
def test_a_class_that_is_never_predicted_gets_a_notice(learner, prune):
    with pytest.warns(UserWarning, match="never predicts.*bad.*costs"):
        fitted = fit(learner, *RARE, prune=prune)
    assert fitted.predict(column("uv")).tolist() == ["ok", "ok"]


def test_a_cut_between_dates_prints_as_a_date(learner):
    days = [date(2024, 1, 1)] * 4 + [date(2024, 6, 1)] * 4
    for values in (days, pd.to_datetime(days)):
        fitted = fit(learner, values, "aaaabbbb")
        assert days[0] <= date.fromisoformat(printed_cut(fitted)) < days[-1]
        assert predict(fitted, values) == "aaaabbbb"


def test_c45_answers_a_gap_by_the_weighted_sum():
    fitted = fit(C45Classifier, [1] * 6 + [9] * 5, "aaaabbbbbbb")
    assert fitted.get_n_leaves() == 2
    assert predict(fitted, [math.nan]) == "b"
    np.testing.assert_allclose(fitted.predict_proba(column([math.nan])), [[4 / 11, 7 / 11]])


@pytest.mark.parametrize(
    ("values", "targets"),
    [
        (["red", "green", "blue"] * 2, [1, 2, 3] * 2),
        ([f"v{level}" for level in range(300)] * 2, [level % 7 for level in range(300)] * 2),
        ([20240103, 20240104, 20240105], [1, 2, 2]),
        ([0.001, 0.003], [1, 2]),
        ([1, 2, 8, 9, None], [1, 1, 2, 2, 1]),
        ([1, 2, 3, 4, None, None, None, None], [1, 1, 1, 1, 2, 2, 2, 2]),
        (["x", "y"], [1, 1]),
        ([date(2024, 1, 1), date(2024, 6, 1)], [1, 2]),
    ],
)
def test_regression_fits_the_awkward_columns_exactly(values, targets):
    fitted = fit(CARTRegressor, values, targets)
    assert fitted.predict(column(values)).tolist() == targets
    assert fitted.get_n_leaves() == len(set(targets))
