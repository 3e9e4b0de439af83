"""Measures against scikit-learn's and SciPy's, and the commands that report them."""

import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics
from test_cli import PENGUINS, run  # noqa: F401
from test_exports import LEARNERS, case

import hornbeam
from hornbeam.evaluate.measures import margin_over_folds

CLASSIFIERS = [name for name in LEARNERS if name != "regression"]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_measures_match_scikit_learn(name, weighted):
    (model, rows), rng = case(name, 0), np.random.default_rng(0)
    predicted, rates = np.array(model.predict(rows).tolist()), model.predict_proba(rows)
    labels = list(model.schema.classes)
    y = np.where(rng.random(len(rows)) < 0.5, predicted, rng.choice(labels, len(rows)))
    w = rng.integers(4, size=len(y)) if weighted else None
    found = hornbeam.assess(model, rows, y, w)
    confusion = metrics.confusion_matrix(y, predicted, sample_weight=w)
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        y, predicted, sample_weight=w, zero_division=0, average=None
    )
    scores = rates if len(labels) > 2 else rates[:, 1]
    auc = metrics.roc_auc_score(y, scores, sample_weight=w, multi_class="ovr")
    interval = stats.binomtest(int(confusion.trace()), int(confusion.sum())).proportion_ci(
        method="wilson"
    )
    assert np.array_equal(found.confusion, confusion)
    assert found.accuracy == pytest.approx(metrics.accuracy_score(y, predicted, sample_weight=w))
    assert found.interval == pytest.approx(tuple(interval))
    assert [each.recall for each in found.classes] == pytest.approx(recall)
    assert [each.precision or 0 for each in found.classes] == pytest.approx(precision)
    assert found.auc == pytest.approx(auc)
    assert found.log_loss == pytest.approx(metrics.log_loss(y, rates, sample_weight=w))
    assert sum(each.rows for each in found.parts) == found.rows == confusion.sum()
    assert not found.looks_like_training


def test_errors_match_scikit_learn():
    (model, rows), rng = case("regression", 0), np.random.default_rng(0)
    predicted, w = model.predict(rows), rng.random(len(rows))
    y = predicted + rng.normal(size=len(rows))
    found = hornbeam.assess(model, rows, y, w)
    theirs = (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score)
    expected = [measure(y, predicted, sample_weight=w) for measure in theirs]
    assert [found.rmse, found.mae, found.r2] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["bct", "c45", "cart", "id3", "list", "set", "aq", "regression"])
def test_training_rows_are_recognised(name):
    table = hornbeam.read_table(PENGUINS)
    X, y = table.drop("species"), table["species"]
    y = y.str.len_chars().to_numpy() / 7 if name == "regression" else y
    model = type(LEARNERS[name])(**LEARNERS[name].get_params() | {"categorical": None})
    model.set_params(**{"class_weight": None} if name == "set" else {}).fit(X, y)
    assert hornbeam.assess(model, X, y).looks_like_training
    assert not hornbeam.assess(model, X, y[::-1]).looks_like_training


def test_cost_lift_and_odd_labels():
    X, y = {"x": ["u"] * 90 + ["v"] * 10}, ["ok"] * 89 + ["bad"] * 4 + ["ok"] * 7
    tree = hornbeam.CARTClassifier(prune=False, costs={"bad": {"ok": 10}}).fit(X, y)
    found = hornbeam.assess(tree, X, y)
    assert (found.cost, found.baseline_cost, found.baseline) == (0.17, 0.4, 0.96)
    assert [each.lift for each in found.parts if each.prediction == "bad"] == [7.5]
    odd = hornbeam.assess(tree, {"x": ["u"] * 3}, ["ok", "what", None])
    assert (odd.rows, odd.unlabelled, odd.accuracy, odd.unknown_labels) == (2, 1, 0.5, (0, 1))
    for labels, message in (([None], "no row has"), (["ok", "ok"], "2 values"), ("ok", "1d")):
        with pytest.raises(hornbeam.HornbeamError, match=message):
            hornbeam.assess(tree, {"x": ["u"]}, labels)


def test_the_evaluate_command(run, monkeypatch):  # noqa: F811
    run("fit", PENGUINS, "--no-evaluate", "--out", "m.json")
    table = hornbeam.read_table(PENGUINS)
    expected = hornbeam.assess(hornbeam.load("m.json"), table, table["species"])
    monkeypatch.setattr("hornbeam.read.batches._BLOCK", 4096)
    report = json.loads(run("evaluate", "m.json", PENGUINS, "--json")[1])
    assert (report["accuracy"], report["auc"]) == (expected.accuracy, expected.auc)
    assert "look like the training rows" in run("evaluate", "m.json", PENGUINS)[1]
    table.rename({"species": "kind"}).with_columns(w=2).write_csv("new.csv")
    code, _, err = run("evaluate", "m.json", "new.csv")
    assert (code, "needs the column 'species'" in err) == (1, True)
    out = run("evaluate", "m.json", "new.csv", "--target", "kind", "--weight", "w")[1]
    assert "Rows judged: 688" in out


def test_the_costs_that_fit_suggests_find_the_missed_class(run):  # noqa: F811
    Path("t.csv").write_text("x,y\n" + ("u,ok\n" * 9 + "v,ok\nv,b:d\nv,ok\n") * 20)
    err = run("fit", "t.csv", "--learner", "cart")[2]
    assert "mostly misses 'b:d': it found 0 of 20" in err
    costs = shlex.split(err[err.index("--costs") :])[1]
    _, out, err = run("fit", "t.csv", "--learner", "cart", "--costs", costs, "--json")
    assert (json.loads(out)["recall"]["b:d"], "mostly misses" in err) == (1, False)


def test_compare_uses_the_folds_of_fit(run):  # noqa: F811
    report = json.loads(run("compare", PENGUINS, "--json")[1])
    scores = {each["learner"]: each["accuracy"] for each in report["results"]}
    assert set(scores) == {"bct", "c45", "cart", "id3", "cn2", "aq"}
    assert set(report["skipped"]) == {"find-s", "candidate-elimination"}
    assert (
        scores["c45"]
        == json.loads(run("fit", PENGUINS, "--learner", "c45", "--json")[1])["accuracy"]
    )


@pytest.mark.parametrize("n_rows", [400, 10_000])
def test_compare_tells_a_real_difference_from_noise(n_rows):
    X = pl.DataFrame(np.random.default_rng(0).integers(2, size=(n_rows, 3)))
    y = (X["column_0"] + X["column_1"] > 0).to_numpy()
    found = hornbeam.compare(X, y, learners=["find-s", "cart", "c45", "candidate-elimination"])
    verdicts = {each.learner: each.within_noise for each in found.results}
    assert verdicts == {"cart": True, "c45": True, "find-s": False}
    assert "Skipped candidate-elimination" in str(found)


def test_the_margin_over_folds():
    differences = np.random.default_rng(0).normal(size=10)
    plain = stats.t.ppf(0.975, 9) * stats.sem(differences)
    assert margin_over_folds(differences) == pytest.approx(plain * (1 + 10 / 9) ** 0.5, rel=1e-3)


def test_compare_on_amounts_and_bad_input():
    X, y = {"x": list(range(40))}, np.arange(40) / 3
    (only,) = hornbeam.compare(X, y, regression=True).results
    assert (only.learner, only.accuracy, only.rmse < y.std()) == ("cart", None, True)
    for options, message in (({"learners": ["j48"]}, "not 'j48'"), ({"depth": 1}, "none of")):
        with pytest.raises(hornbeam.HornbeamError, match=message):
            hornbeam.compare(X, y > 5, **options)
    with pytest.raises(hornbeam.HornbeamError, match="too few"):
        hornbeam.compare({"x": [1]}, ["a"])
