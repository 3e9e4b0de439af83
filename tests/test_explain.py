"""Reasons, flips and rules agree with `predict`, on awkward models and rows of every learner."""

import io
import itertools
import json
import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from test_cli import PENGUINS, run  # noqa: F401
from test_exports import LEARNERS, case

import hornbeam
from hornbeam.data.table import encode_table
from hornbeam.model.selectors import passes
from hornbeam.present.regions import Regions
from hornbeam.present.summaries import Summariser


def encoded(model, rows):
    return encode_table(model.schema, rows, model.used_columns)


def passing(model, table, selectors):
    each = [passes(model.schema.columns[s.column], s, table.columns[s.column]) for s in selectors]
    return np.all([np.ones(table.n_rows, bool), *each], axis=0)


def changed(row, changes):
    dtypes = row.schema
    return row.with_columns(pl.Series(k, [v], dtype=dtypes[k]) for k, v in changes.items())


@pytest.mark.parametrize("name", LEARNERS)
def test_reasons_and_flips_agree_with_predict(name):
    model, rows = case(name, 0)
    rows = rows[::19]
    reasons = list(hornbeam.explain(model, rows))
    assert [each.prediction for each in reasons] == model.predict(rows).tolist()
    for at, reason in enumerate(reasons):
        row = rows[at]
        assert str(reason).replace("\n", "").isprintable()
        assert all(failure.selectors for failure in reason.failed)
        assert all(row[name][0] == value for name, value in reason.unseen.items())
        assert all(row[name][0] is None or math.isnan(row[name][0]) for name in reason.gaps)
        if reason.probability is not None:
            rates = model.predict_proba(row)[0]
            assert reason.probability == rates[model.schema.classes.index(reason.prediction)]
        if reason.terms and isinstance(model, hornbeam.Tree):
            total = sum(term.weight * term.rate for term in reason.terms)
            assert total == pytest.approx(reason.probability)
        assert (reason.flip is None) == (name == "root")
        if reason.flip:
            after = model.predict(changed(row, reason.flip.changes))[0]
            assert after == reason.flip.prediction != reason.prediction


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", LEARNERS)
def test_each_region_holds_exactly_the_rows_of_its_part(name, seed):
    model, rows = case(name, seed)
    table, regions, arrivals = encoded(model, rows), Regions(model), model.arrive(rows, 1)
    alone = ~np.isin(np.arange(len(rows)), arrivals.divided)
    for part in model.deciding_parts:
        passed, failed = regions.simplest(part)
        inside = passing(model, table, passed.values())
        for complex_ in failed:
            inside &= ~passing(model, table, complex_)
        assert (inside == (arrivals.leaves == part))[alone].all()


@pytest.mark.parametrize("name", ["bct", "cart", "id3", "find-s"])
def test_a_rows_conditions_hold_and_are_enough(name):
    model, rows = case(name, 1)
    table, parts, summariser = encoded(model, rows), model.apply(rows), Summariser(Regions(model))
    for row in range(0, len(rows), 3):
        selectors = summariser.conditions(table, int(parts[row]), row)
        inside = passing(model, table, selectors)
        assert inside[row]
        assert (parts[inside] == parts[row]).all()
        assert len({one.column for one in selectors}) == len(selectors)


@pytest.mark.parametrize("name", LEARNERS)
def test_summaries_say_what_the_full_reasons_say(name):
    model, rows = case(name, 0)
    reasons = hornbeam.explain(model, rows)
    lines = reasons.summaries()
    assert len(lines) == len(rows)
    assert all(line[0].isalnum() and line.isprintable() for line in lines)
    for line, reason in zip(lines[::50], reasons[::50], strict=True):
        if not reason.terms:
            assert line.startswith(reason.support)
            assert all(condition.words in line for condition in reason.conditions)
        elif isinstance(model, hornbeam.Rules):
            assert all(term.conditions in line for term in reason.terms)
    assert hornbeam.explain(model, rows[:0]).summaries() == []


def test_c45_shows_its_weighted_sum():
    tree = hornbeam.C45Classifier(prune=False).fit({"x": [1] * 6 + [9] * 5}, list("aaaabbbbbbb"))
    reasons = hornbeam.explain(tree, {"x": [None]})
    assert (reasons[0].prediction, reasons[0].probability) == ("b", pytest.approx(7 / 11))
    assert "Weighted sum, 63.6%" in str(reasons[0])
    assert "63.6%" in reasons.summaries()[0]
    assert reasons.summaries()[0].endswith("no known value for x")


def test_conditions_merge_and_the_flip_is_the_nearest():
    tree = hornbeam.CARTClassifier(prune=False).fit({"x": [1, 3, 5, 7, 9, 11]}, list("aabbcc"))
    low, high = hornbeam.explain(tree, {"x": [4.5, 8]})
    assert [(each.words, each.value) for each in low.conditions] == [("4 < x <= 8 or missing", 4.5)]
    assert (low.support, low.flip.changes, low.flip.prediction) == (
        "2 of 2 such rows",
        {"x": 4},
        "a",
    )
    assert (high.flip.words, high.flip.prediction) == ("x were just over 8", "c")


@pytest.mark.parametrize("most_trials", [0, 50_000])
def test_a_failed_complex_names_its_selectors(most_trials, monkeypatch):
    monkeypatch.setattr("hornbeam.present.flips._MOST_TRIALS", most_trials)
    X = {"p": list("ynyy"), "q": list("yyny"), "r": list("yyyn")}
    model = hornbeam.FindS().fit(X, ["yes", "no", "no", "no"])
    (reason,) = hornbeam.explain(model, {"p": ["y"], "q": ["n"], "r": ["new"]})
    assert [each.words for each in reason.failed[0].selectors] == ["q = y", "r = y"]
    assert (reason.unseen, reason.flip.changes) == ({"r": "new"}, {"q": "y", "r": "y"})


def test_the_commands(run):  # noqa: F811
    run("fit", PENGUINS, "--no-evaluate", "--out", "m.json")
    model, table = hornbeam.load("m.json"), hornbeam.read_table(PENGUINS)
    reasons = hornbeam.explain(model, table)
    assert run("explain", "m.json", PENGUINS, "--row", 4)[1] == f"Row 4: {reasons[3]}\n"
    one = json.loads(run("explain", "m.json", PENGUINS, "--row", 344, "--json")[1])
    every = json.loads(run("explain", "m.json", PENGUINS, "--json")[1])
    assert (every[-1], [each["prediction"] for each in every]) == (one, list(model.predict(table)))
    code, out, err = run("explain", "m.json", PENGUINS, "--row", 0)
    assert (code, out, "from 1 to 344" in err) == (1, "", True)
    written = pl.read_csv(io.StringIO(run("predict", "m.json", PENGUINS, "--reasons")[1]))
    assert written["reason"].to_list() == reasons.summaries()
    rules = run("show", "m.json", "--rules")[1]
    assert (rules, rules.count(" -> ")) == (hornbeam.to_rules(model) + "\n", model.n_leaves)
    assert len(json.loads(run("show", "m.json", "--rules", "--json")[1])) == model.n_leaves


def test_names_stay_text(run):  # noqa: F811
    Path("t.csv").write_text("=cmd,y\n" + "=a\x1b[2J,@no\nb\x9b,+yes\n" * 6, encoding="utf-8")
    run("fit", "t.csv", "--learner", "c45", "--no-evaluate", "--out", "m.json")
    written = pl.read_csv(io.StringIO(run("predict", "m.json", "t.csv", "--reasons")[1]))
    assert not any(cell[0] in "=+-@" for row in written.rows() for cell in row)
    for command in (["explain", "t.csv"], ["evaluate", "t.csv"], ["show", "--rules"]):
        for form in ([], ["--json"]):
            code, out, _ = run(command[0], "m.json", command[1], *form)
            assert (code, out.replace("\n", "").isprintable()) == (0, True)


def test_a_flip_changes_the_fewest_columns():
    rng = np.random.default_rng(0)
    X = np.array(list(itertools.product(range(3), repeat=4)), float)
    tree = hornbeam.BCTClassifier(prune=False).fit(X, X.sum(axis=1) + rng.random(len(X)) > 6)
    answers = tree.predict(X)
    fewest = [
        (X[answers != answer] != row).sum(axis=1).min()
        for row, answer in zip(X, answers, strict=True)
    ]
    assert [len(reason.flip.changes) for reason in hornbeam.explain(tree, X)] == fewest
    assert max(fewest) > 1


@pytest.mark.parametrize("kind", [hornbeam.BCTClassifier, hornbeam.CN2Classifier])
def test_a_flip_past_the_limit_on_trials_is_still_checked(kind, monkeypatch):
    monkeypatch.setattr("hornbeam.present.flips._MOST_TRIALS", 0)
    X = np.array(list(itertools.product(range(3), repeat=4)), float)
    model = kind(prune=False).fit(X, X.sum(axis=1) > 5)
    flips = [reason.flip for reason in hornbeam.explain(model, X)]
    after = [
        [flip.changes.get(f"x{at}", x) for at, x in enumerate(row)]
        for flip, row in zip(flips, X, strict=True)
    ]
    assert (model.predict(after) != model.predict(X)).all()


def test_the_commands_take_a_regression_tree_of_unnamed_columns(run):  # noqa: F811
    X = np.arange(40.0).reshape(20, 2)
    hornbeam.save(hornbeam.CARTRegressor(prune=False).fit(X, X[:, 0] // 20 / 4), "m.json")
    pl.DataFrame({"x0": X[:, 0], "x1": X[:, 1], "y": X[:, 0] // 20 / 4}).write_csv("t.csv")
    assert "RMSE 0, against" in run("evaluate", "m.json", "t.csv")[1]
    assert "It would be 0.25 if x0 were just over 19" in run("explain", "m.json", "t.csv")[1]
