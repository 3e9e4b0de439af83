"""The report, as a browser shows it."""

import re
from pathlib import Path

import numpy as np
import pytest
from browser import probe
from test_cli import PENGUINS, run  # noqa: F401
from test_exports import LEARNERS, case
from test_pictures import MARKUP, SAVED, wordy

import hornbeam
from hornbeam.model.conditions import as_text
from hornbeam.present.diagram import Diagram

N_CASES = 120


def typed(model, rows):
    """Each cell as a user would enter it."""

    def cell(column, value):
        if column.has_levels:
            return None if value is None else as_text(value)
        return "" if value is None or value != value else str(value).removesuffix("+00:00")

    return [[*map(cell, model.schema.columns, row)] for row in rows.iter_rows()]


def large_tree():
    x = np.arange(1024.0)
    labels = np.random.default_rng(0).permutation(1024).astype(float)
    return hornbeam.CARTRegressor(prune=False, min_samples_leaf=1).fit({"x": x}, labels).model_


def dated_tree():
    days = np.array(["2024-01-01", "2024-06-01"] * 2, "datetime64[D]")
    learner = hornbeam.CARTClassifier(prune=False, min_samples_leaf=1)
    return learner.fit({"x": [1, 1, 2, 2], "day": days}, list("abcd"))


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    jobs = {}
    for name in LEARNERS:
        model, rows = case(name, 0)
        jobs[name] = (hornbeam.report(model), "cases", typed(model, rows[-N_CASES:]))
    divided = hornbeam.C45Classifier(prune=False).fit({"x": [1] * 6 + [9] * 5}, list("aaaabbbbbbb"))
    jobs["divided"] = (hornbeam.report(divided), "cases", [[""]])
    jobs["mistyped"] = (hornbeam.report(dated_tree()), "cases", [["1,5", ""], ["", "2024-02-30"]])
    jobs["wordy"] = (hornbeam.report(*wordy(), title=MARKUP), "contents", None)
    jobs["large"] = (hornbeam.report(large_tree()), "browse", "X <= 700.5")
    return probe(tmp_path_factory.mktemp("report"), jobs)


@pytest.mark.parametrize("name", LEARNERS)
def test_the_form_agrees_with_predict(seen, name):
    model, rows = case(name, 0)
    rows, boxes = rows[-N_CASES:], Diagram(model).boxes
    arrivals = model.arrive(rows, None)
    for at, (shown, answer) in enumerate(
        zip(seen[name], model.predict(rows).tolist(), strict=True)
    ):
        assert arrivals.leaves[at] in [boxes[box].part for box in shown["path"]]
        if not model.schema.classes:
            assert float(shown["verdict"]) == pytest.approx(answer, rel=1e-5)
            continue
        assert shown["verdict"] == as_text(answer)
        if model.gives_rates:
            rates = dict(re.findall(r"(\S+) ([\d.]+)%", shown["rates"]))
            percents = [float(rates.get(as_text(label), 0)) for label in model.schema.classes]
            assert percents == pytest.approx(100 * model.probabilities(arrivals)[at], abs=0.051)


def test_the_form_divides_a_gap_as_c45_does(seen):
    rates = "Probability: b 63.6%, a 36.4%"
    assert seen["divided"] == [{"verdict": "b", "rates": rates, "path": [0, 1, 2]}]


def test_the_form_refuses_what_it_cannot_read(seen):
    assert [(each["verdict"], each["rates"]) for each in seen["mistyped"]] == [
        ("", "Write x as a number, such as 2.5."),
        ("", "Write day as YYYY-MM-DD."),
    ]


def test_names_stay_text_and_nothing_is_requested(seen):
    page = seen["wordy"]
    assert (page["scripts"], page["links"], page["requests"]) == (1, 0, 0)
    assert all(label in page["text"] for label in wordy()[2])
    assert not re.search(r"url\(|@import|https?:|fetch\(", hornbeam.report(*wordy()))


def test_a_large_tree_folds_zooms_and_is_searched(seen):
    page = seen["large"]
    assert (page["first"], page["unfolded"], page["shut"]) == (27, 2047, 1)
    assert page["zoomed"] == pytest.approx(1.25 * page["width"], abs=1)
    assert (page["matches"], page["current"][0][:10]) == ("1 of 1", "x <= 700.5")
    assert page["folded"]["faults"] == page["whole"]["faults"] == []
    assert page["whole"]["shapes"] > 2047


def test_the_page_holds_no_row():
    x = np.random.default_rng(0).random(200)
    X = {"x": x, "name": [f"person {at % 2}" for at in range(200)]}
    page = hornbeam.report(hornbeam.CARTClassifier().fit(X, x > 0.5), X, x > 0.5)
    assert "person" not in page
    assert not any(str(value)[:8] in page for value in x)


def test_a_version_space_leaves_out_its_negatives():
    X, y = {"x": [1.0, 2.0, 77.125], "z": [1.0, 2.0, -88.375]}, [True, True, False]
    space = hornbeam.CandidateElimination().fit(X, y)
    assert "77.125" in str(space.model_)
    assert not re.search(r"77\.1\d|88\.3\d", hornbeam.report(space, X, y))


@pytest.mark.parametrize("learner", [hornbeam.CARTClassifier, hornbeam.CARTRegressor])
def test_the_page_says_where_its_figures_come_from(learner):
    rng = np.random.default_rng(0)
    X = rng.random((300, 2))
    y = (X[:, 0] + rng.random(300) > 1).astype(int)
    fitted = learner().fit(X[:200], y[:200])
    assert "The counts are those of the training rows" in hornbeam.report(fitted)
    assert "200 rows that look like the training rows" in hornbeam.report(fitted, X[:200], y[:200])
    page = hornbeam.report(fitted, X[200:], y[200:])
    assert "100 rows that look like new rows" in page
    assert f"<b>{fitted.score(X[200:], y[200:]):.1%}</b>" in page
    assert f"<td>{fitted.feature_importances_[0]:.1%}</td>" in page
    assert "held-out rows" in page
    assert "held-out rows" not in hornbeam.report(fitted.model_)


@pytest.mark.parametrize("name", ["bct", "set", "root", "find-s"])
def test_each_leaf_or_rule_has_its_results(name):
    model, rows = case(name, 0)
    page = hornbeam.report(model, rows, model.predict(rows))
    results = re.findall(r"<td>([\d,]+)</td><td>[^<]+</td><td>[^<]+</td>\n", page)
    assert max(map(int, results)) == np.bincount(model.apply(rows)).max()


def test_very_many_classes_get_a_list_of_mistakes():
    X, y = {"x": np.arange(200.0)}, np.arange(200) // 4
    page = hornbeam.report(hornbeam.CARTClassifier(prune=False, max_depth=2).fit(X, y), X, y)
    assert ("The commonest mistakes" in page, 'class="matrix' in page) == (True, False)


def test_x_needs_y():
    with pytest.raises(hornbeam.HornbeamError, match="both X and y"):
        hornbeam.report(*wordy()[:2])


def test_the_command_writes_the_same_page(run):  # noqa: F811
    model, table = hornbeam.load(SAVED), hornbeam.read_table(PENGUINS)
    assert run("report", SAVED, PENGUINS, "--out", "r.html")[0] == 0
    assert Path("r.html").read_text("utf-8") == hornbeam.report(model, table, table["species"])
    assert run("report", SAVED, "--title", "T")[:2] == (0, hornbeam.report(model, title="T"))
    code, _, err = run("report", SAVED, "--weight", "year")
    assert (code, "no DATA" in err) == (1, True)
