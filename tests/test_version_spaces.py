"""Find-S and Candidate-Elimination: the textbook's tables, large spaces, files and pictures."""

import datetime as dt
import itertools
import json
import pickle
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_cli import run  # noqa: F401

import hornbeam
from hornbeam import CandidateElimination, FindS, HornbeamError, HornbeamWarning, Interval, Rules
from hornbeam.model.file import dumps, loads

EXAMPLES = Path(__file__).parents[1] / "examples"

NO_CONJUNCTION = dict.fromkeys(
    [
        "check_classifier_data_not_an_array",
        "check_classifiers_train",
        "check_dtype_object",
        "check_estimator_sparse_array",
        "check_estimator_sparse_matrix",
        "check_estimator_sparse_tag",
        "check_estimators_dtypes",
        "check_estimators_fit_returns_self",
        "check_estimators_overwrite_params",
        "check_estimators_pickle",
        "check_fit_check_is_fitted",
        "check_fit_idempotent",
        "check_fit_score_takes_y",
        "check_n_features_in",
        "check_n_features_in_after_fitting",
        "check_readonly_memmap_input",
        "check_sample_weights_list",
        "check_sample_weights_not_an_array",
        "check_sample_weights_pandas_series",
        "check_supervised_y_2d",
    ],
    "no conjunction fits its labels, and nothing predicts from an empty space",
)
NO_CONCEPT = {
    "check_classifiers_classes": "it does not say which of its labels is positive",
    "check_classifiers_one_label": "a row outside S is negative, even if no training row was",
}


def cannot_apply(estimator):
    return NO_CONCEPT | (NO_CONJUNCTION if isinstance(estimator, CandidateElimination) else {})


@parametrize_with_checks([FindS(), CandidateElimination()], expected_failed_checks=cannot_apply)
def test_scikit_learn_check(estimator, check):
    check(estimator)


def example(name):
    table = pd.read_csv(EXAMPLES / f"{name}.csv", dtype=str)
    return table.iloc[:, :-1], table.iloc[:, -1]


def drinks(text):
    rows = [row.split() for row in text.split(";")]
    return pd.DataFrame([row[:2] for row in rows], columns=["drink", "heat"]), [r[2] for r in rows]


def haussler(pairs):
    X = np.vstack([np.ones(2 * pairs, bool), ~np.eye(pairs, dtype=bool).repeat(2, axis=1)])
    return X, [1] + [0] * pairs


TEXTBOOK = {
    "sick": [("H H", [""], 4), ("H H", ["H", "H"], 3), ("H", ["H"], 1)],
    "enjoysport": [
        ("Sunny Warm Normal Strong Warm Same", [""], 64),
        ("Sunny Warm Strong Warm Same", [""], 32),
        ("Sunny Warm Strong Warm Same", ["Sunny", "Warm", "Same"], 28),
        ("Sunny Warm Strong", ["Sunny", "Warm"], 6),
    ],
    "economy-car": [
        ("Japan Honda Blue 1980 Economy", [""], 32),
        ("Japan Honda Blue 1980 Economy", ["Honda", "Blue", "1980", "Economy"], 30),
        ("Japan Blue Economy", ["Blue", "Economy"], 6),
        ("Japan Blue Economy", ["Blue", "Japan Economy"], 5),
        ("Japan Economy", ["Japan Economy"], 1),
    ],
}


@pytest.mark.parametrize("name", TEXTBOOK)
def test_textbook_tables_step_by_step(name):
    (X, y), space, find_s = example(name), CandidateElimination(), FindS()
    steps = hornbeam.trace(space, X, y).steps
    for row, (specific, general, size) in enumerate(TEXTBOOK[name]):
        for learner in (space, find_s):
            learner.partial_fit(X[row : row + 1], y[row : row + 1])
            assert " ".join(learner.specific_.values()) == specific
        assert sorted(" ".join(one.values()) for one in space.general_) == sorted(general)
        assert space.n_hypotheses_ == steps[row].facts["hypotheses"] == size
        assert steps[row].facts["G"] == list(map(str, space.general_))


def test_enjoysport_votes_and_queries():
    X, y = example("enjoysport")
    space = CandidateElimination(domains={"Wind": ["Strong", "Light"]}).fit(X, y)
    assert str(space.specific_) == "⟨Sunny, Warm, ?, Strong, ?, ?⟩"
    new = [
        "Sunny Warm Normal Strong Cool Change",
        "Rainy Cold Normal Light Warm Same",
        "Sunny Warm Normal Light Warm Same",
        "Sunny Cold Normal Strong Warm Same",
    ]
    new = [row.split() for row in new]
    assert space.predict_proba(new)[:, 1] * 6 == pytest.approx([6, 0, 3, 2])
    assert space.predict(new).tolist() == ["Yes", "No", "No", "No"]
    assert space.best_query(new) == 2
    assert space.best_query(new[:2]) is None
    assert space.votes([space.make_query()]) == [3]
    assert pickle.loads(pickle.dumps(space)).model_ == space.model_


def test_a_later_batch_that_empties_the_space_changes_nothing():
    space = CandidateElimination().fit(*example("economy-car"))
    space.partial_fit([["Japan", "Toyota", "Green", "1980", "Economy"]], ["+"])
    with pytest.raises(ValueError, match=r"empty at row 7.*C4\.5"):
        space.partial_fit([["Japan", "Honda", "Red", "1990", "Economy"]], ["-"])
    assert space.converged_
    assert space.make_query() is None


def test_negatives_first_and_any_order():
    domains = {"drink": ["tea", "milk", "juice"], "heat": ["hot", "cold"]}
    space = CandidateElimination(domains=domains).fit(*drinks("tea cold -"))
    assert space.specific_ is None
    assert set(map(str, space.general_)) == {"⟨milk, ?⟩", "⟨juice, ?⟩", "⟨?, hot⟩"}
    for rows in itertools.permutations(["tea cold no", "tea hot YES", "milk hot YES"]):
        space = CandidateElimination().fit(*drinks(";".join(rows)))
        assert [space.specific_] == list(space.general_) == [{"heat": "hot"}]


def test_rows_to_blame():
    with pytest.raises(ValueError, match=r"at row 3\. Rows 1 and 3 contradict each other"):
        CandidateElimination().fit(*drinks("tea hot +; milk cold -; tea hot -"))
    table = drinks("tea hot +; milk cold +; tea cold -")
    with pytest.raises(ValueError, match=r"no conjunction fits.*Rows 1, 2 and 3"):
        CandidateElimination().fit(*table)
    with pytest.warns(HornbeamWarning, match="covers row 3"):
        assert str(FindS().fit(*table).specific_) == "⟨?, ?⟩"
    trace = hornbeam.trace(CandidateElimination(), *table, max_steps=1)
    assert [step.title[:5] for step in trace.steps] == ["Row 1", "Row 3"]
    assert trace.steps[-1].table[0]["why"] == "covers this negative"
    assert trace.omitted == {"row": 1}
    assert "empty at row 3" in trace.error


@pytest.mark.parametrize(
    ("labels", "positive", "classes"),
    [
        (["no"], None, ["no", "yes"]),
        (["TRUE"], None, ["FALSE", "TRUE"]),
        ([False], None, [False, True]),
        ([0], "1", [0, 1]),
        (["sick"], "sick", ["not sick", "sick"]),
        (["well"], "sick", ["sick", "well"]),
    ],
)
def test_a_class_with_no_rows_gets_a_label(labels, positive, classes):
    assert FindS(positive=positive).fit([["a"]], np.array(labels)).classes_.tolist() == classes


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({}, "aab", "which label is the positive one"),
        ({"positive": "z"}, "aab", "positive names 'z'"),
        ({"positive": "a"}, "abc", "Only binary"),
        ({"domains": {"size": [1]}}, "+--", "not a column"),
        ({"domains": {"x0": "pq"}}, "+--", "list of values"),
        ({"domains": {"x0": ["p", "q"]}}, "+--", "'r', which its domain lacks"),
    ],
)
def test_bad_input(options, labels, message):
    with pytest.raises(HornbeamError, match=message):
        CandidateElimination(**options).fit([["p"], ["q"], ["r"]], list(labels))


def test_an_exponential_g_is_never_listed_unasked():
    X, y = haussler(100)
    space = CandidateElimination().fit(X, y)
    assert space.status(np.vstack([X[:2], np.arange(200) > 0])).tolist() == [
        "yes",
        "no",
        "undecided",
    ]
    assert "... and more" in str(space.model_)
    assert len(next(iter(space.general_))) == 100
    assert space.n_hypotheses_ == 3**100
    assert loads(dumps(space.model_)) == space.model_
    assert len(list(CandidateElimination().fit(*haussler(6)).general_)) == 64


@pytest.mark.parametrize("n_rows", [300, 20_000])
def test_a_hard_count_is_refused(n_rows):
    X = np.random.default_rng(0).random((n_rows, 50)) < 0.5
    space = CandidateElimination().fit(X, np.arange(n_rows) == 0)
    near = X[:1] ^ (np.arange(50) == 0)
    assert space.status(near).tolist() == ["undecided"]
    assert set(space.status(X[-200:])) == {"no"}
    with pytest.raises(hornbeam.TooLargeError, match="the limit is"):
        space.predict_proba(near)


@pytest.mark.parametrize(
    "values",
    [
        np.array([0.1, 0.2, 0.3, 0.4, 0.7], np.float32),
        np.array([-np.inf, 0.2, 0.3, 0.4, np.inf]),
        pd.to_datetime([f"2024-01-0{day}" for day in (1, 3, 4, 5, 9)]),
        pd.date_range("2024-01-01 10:30", periods=5, freq="h", tz="UTC"),
        pd.Categorical(list("edcba"), list("edcba"), ordered=True),
    ],
)
def test_the_complex_and_the_file_agree_with_predict(values):
    X, y = pd.DataFrame({"x": values}), [0, 0, 1, 1, 0]
    space = CandidateElimination().fit(X, y)
    model = space.model_
    common = {"learner": "", "schema": model.schema, "stakes": model.stakes}
    rule = Rules(**common, totals=np.ones((3, 2)), complexes=(model.complex,), ordered=True)
    assert (1 - rule.apply(X)).tolist() == model.predict(X).tolist() == y
    assert loads(dumps(model)) == model
    assert CandidateElimination().fit(X[:3], y[:3]).partial_fit(X[3:], y[3:]).model_ == model
    assert space.converged_ or space.status([space.make_query()]).tolist() == ["undecided"]


def test_bounds_are_plain_values():
    days = [dt.date(2024, 1, 1), dt.date(2024, 3, 1)]
    model = FindS().fit({"x": [0.1, 0.3], "day": days}, [1, 1])
    assert model.specific_ == {"x": Interval(0.1, 0.3), "day": Interval(*days)}
    assert str(model.specific_) == "⟨[0.1, 0.3], [2024-01-01, 2024-03-01]⟩"
    assert model.predict({"x": np.float32([0.1, 0.3]), "day": days}).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved["concept"].update(positive="Maybe"), "not one of the classes"),
        (lambda saved: saved["concept"]["specific"].reverse(), "in order"),
        (lambda saved: saved["concept"]["specific"][0].update(low="Rainy"), "single value"),
        (lambda saved: saved["negatives"][0].update(differs="000"), "space is empty"),
        (lambda saved: saved["negatives"][0].update(differs="1"), "does not match S"),
        (lambda saved: saved["negatives"][0].update(differs="1x0"), "0 or 1"),
        (lambda saved: saved.pop("concept"), "no concept"),
    ],
)
def test_a_damaged_file_is_refused(damage, message):
    saved = json.loads(dumps(CandidateElimination().fit(*example("enjoysport")).model_))
    damage(saved)
    with pytest.raises(HornbeamError, match=message):
        loads(json.dumps(saved).encode())


def test_a_later_batch_is_matched_as_predict_matches_it():
    first, later = pd.DataFrame([["tea", "hot"]]), pd.DataFrame({1: ["hot"], 0: ["milk"]})
    concept = FindS().partial_fit(first, ["yes"]).partial_fit(later, ["yes"])
    assert concept.specific_ == {"x1": "hot"}
    with pytest.raises(HornbeamError, match="lacks columns that the model needs: 'b'"):
        FindS().fit({"a": [1], "b": [2]}, [1]).partial_fit({"a": [1]}, [1])


def test_domains_find_columns_as_categorical_does():
    concept = FindS(domains={np.int64(1): ["hot", "cold"]}).fit([["tea", "hot"]], ["yes"])
    assert concept.model_.schema.columns[1].levels == ("cold", "hot")


def test_a_wide_hypothesis_names_its_columns_and_is_clipped():
    X = np.full((3, 500), "a")
    X[1, 2:], X[2, 0] = "b", "b"
    assert str(CandidateElimination().fit(X, [1, 1, 0]).model_).splitlines()[1:4] == [
        "    Of 500 columns, those that a hypothesis leaves out are ?.",
        "S = ⟨x0: a, x1: a⟩",
        "G = ⟨x0: a⟩",
    ]
    concept = FindS().fit(X[:1], [1])
    assert repr(concept.specific_).endswith(", x39: a, ... and 460 more⟩")
    assert len(concept.specific_) == 500
    assert "h = ⟨∅⟩" in str(FindS().fit(X[:1], [0]).model_)
    assert repr(CandidateElimination().fit(X[:1], [1]).general_) == "{⟨?⟩}"


@pytest.mark.parametrize(
    "never", [dt.date.max, dt.datetime.max, dt.datetime.max.replace(tzinfo=dt.UTC)], ids=str
)
def test_the_end_of_the_calendar(never):
    X = {"closed": [never.replace(year=2030), never, never.replace(year=2000)]}
    space = CandidateElimination().fit(X, [1, 1, 0])
    assert space.specific_["closed"].high == never
    reason = hornbeam.explain(space, X)[1]
    assert reason.conditions[0].value == never
    assert reason.flip.changes["closed"].year == 2030
    assert 2000 < space.make_query()["closed"].year < 2030


def drawn(svg, tag):
    return [part.text for part in ElementTree.fromstring(svg).findall(f"{{*}}{tag}")]


def test_pictures():
    lattice = hornbeam.lattice_svg(CandidateElimination().fit(*example("enjoysport")))
    assert "G: ⟨Sunny, ?, ?, ?, ?, ?⟩" in drawn(lattice, "text")
    assert len(drawn(lattice, "path")) == 7
    space = CandidateElimination().fit(*drinks("<R&D> hot +; milk cold -"))
    assert "S: ⟨<R&D>, hot⟩" in drawn(hornbeam.lattice_svg(space), "text")
    cells = drawn(hornbeam.grid_svg(space), "text")[-5:-1]
    assert cells == ["undecided", "yes", "no", "undecided"]
    with pytest.raises(HornbeamError, match="two columns"):
        hornbeam.grid_svg(space, columns=["drink", "drink"])
    with pytest.raises(HornbeamError, match="up to 64"):
        hornbeam.lattice_svg(CandidateElimination().fit(*haussler(5)))


def test_command_line(run):  # noqa: F811
    fit = ["fit", EXAMPLES / "sick.csv", "--learner"]
    Path("few.csv").write_text("drink,heat,y\ntea,hot,good\nmilk,cold,bad\n")
    Path("new.csv").write_text("drink,heat\ntea,hot\njuice,hot\nmilk,cold\n")
    options = ["--positive", "good", "--domains", "drink=tea,milk,juice", "--out", "m.json"]
    code, out, _ = run("fit", "few.csv", "--learner", "candidate-elimination", *options)
    assert code == 0
    assert out.startswith(run("show", "m.json")[1])
    assert run("predict", "m.json", "new.csv")[1].split() == [
        "prediction,status",
        "good,yes",
        "bad,undecided",
        "bad,no",
    ]
    assert "h = ⟨?, H⟩" in run(*fit, "find-s")[1]
    assert "--prune does not apply" in run(*fit, "find-s", "--prune")[2]
    assert "--positive does not apply" in run(*fit, "id3", "--positive", "yes")[2]
    Path("noisy.csv").write_text("x,y\na,yes\nb,\na,no\n")
    assert "Rows 1 and 3" in run("fit", "noisy.csv", "--learner", "candidate-elimination")[2]
