"""Three whole jobs: an analyst's, a teacher's and an engineer's."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from datasets import data_file
from sklearn import preprocessing as prep
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from test_cli import run  # noqa: F401

import hornbeam

EXAMPLES = Path(__file__).parents[1] / "examples"
NUMBERS, TEXTS = (
    make_column_selector(dtype_include="number"),
    make_column_selector(dtype_exclude="number"),
)


def test_an_analyst_gets_a_cheap_model_a_report_a_reason_and_sql(run):  # noqa: F811
    bank = data_file("formats/csv/bank.csv")
    options = "--ignore duration --costs yes:no=8 --max-conditions 6 --out bank.json"
    fit = json.loads(run("fit", bank, *options.split(), "--json")[1])
    assert fit["conditions"] <= 6
    assert fit["baseline_cost"] == pytest.approx(4000 / 4521)
    missed, alarms = 521 * (1 - fit["recall"]["yes"]), 4000 * (1 - fit["recall"]["no"])
    assert fit["cost"] == pytest.approx((8 * missed + alarms) / 4521)
    assert fit["cost"] < 0.75 * fit["baseline_cost"]

    assert run("report", "bank.json", bank, "--out", "report.html")[0] == 0
    assert "Costs: 8 for yes predicted no; 1 for any other" in Path("report.html").read_text(
        "utf-8"
    )
    answers = run("predict", "bank.json", bank)[1].split()[1:]
    row = answers.index("yes") + 1
    reason = run("explain", "bank.json", bank, "--row", row)[1]
    assert reason.startswith(f"Row {row}: yes")
    assert "Another class is likelier" in reason

    options = "--out bank.sql --dialect sqlite --table bank --check"
    assert "agrees" in run("export", "bank.json", *options.split(), bank)[2]
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv(bank, sep=";").to_sql("bank", database)
        assert [row[-1] for row in database.execute(Path("bank.sql").read_text())] == answers


def _as_a_student_would(name, habit):
    rows = [line.split(",") for line in (EXAMPLES / name).read_text().splitlines()]
    if habit == "excel":
        return "\ufeff" + "".join(";".join(row) + "\r\n" for row in [*rows, [""] * len(rows[0])])
    if habit == "typed":
        rows[2] = [cell.lower() for cell in rows[2]]
        return "\n".join(" , ".join(row) + " " for row in rows)
    return "\n".join(map(",".join, rows[1:]))


@pytest.mark.parametrize("habit", ["excel", "typed", "no header"])
def test_a_teacher_traces_the_students_files(run, habit):  # noqa: F811
    for name in ("playtennis.csv", "enjoysport.csv"):
        Path(name).write_bytes(_as_a_student_would(name, habit).encode())
    status, steps, notices = run("trace", "playtennis.csv", "--learner", "ID3")
    assert status == 0
    assert "numbers the rows" in notices
    assert "0.2467  chosen" in steps
    status, steps, _ = run("trace", "enjoysport.csv", "--learner", "candidate-elimination")
    assert status == 0
    assert "⟨sunny, warm, ?, strong, ?, ?⟩" in steps.lower()


@pytest.mark.parametrize("labels", [["Y", "N"], ["Positive", "Negative"]])
def test_the_students_labels_are_understood(labels):
    assert list(hornbeam.FindS().fit([["a"], ["b"]], labels).predict([["a"], ["c"]])) == labels


@pytest.fixture(scope="module")
def penguins():
    table = pd.read_csv(EXAMPLES / "penguins.csv")
    return table.drop(columns="species"), table["species"]


def _awkward(X):
    """The rows, and copies with a third of the cells blank, and with values never seen."""
    blank = X.mask(np.random.default_rng(0).random(X.shape) < 0.3)
    return pd.concat([X, blank, X.assign(island="Atlantis"), X.assign(year=1999)])


def _served(fitted, X):
    session = onnxruntime.InferenceSession(hornbeam.to_onnx(fitted).SerializeToString())
    inputs = {
        each.name: X[each.name].to_numpy(object, na_value="")
        if each.type == "tensor(string)"
        else X[each.name].to_numpy(float)
        for each in session.get_inputs()
    }
    return session.run(None, inputs)


def test_an_engineer_tunes_a_pipeline_and_serves_it(penguins):
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), prep.StandardScaler()), NUMBERS),
        (
            make_pipeline(
                SimpleImputer(strategy="most_frequent"), prep.OneHotEncoder(handle_unknown="ignore")
            ),
            TEXTS,
        ),
    )
    grid = {
        "criterion": ["gini", "log_loss"],
        "max_depth": [2, None],
        "min_impurity_decrease": [0.0, 0.01],
        "min_weight_fraction_leaf": [0.0],
        "class_weight": ["balanced"],
        "ccp_alpha": [0.0],
    }
    search = GridSearchCV(
        make_pipeline(columns, hornbeam.CARTClassifier()),
        {f"cartclassifier__{name}": values for name, values in grid.items()},
        cv=2,
        error_score="raise",
    ).fit(*penguins)
    rows = _awkward(penguins[0])
    answers, rates = _served(search, rows)
    assert list(answers) == list(search.predict(rows))
    assert rates == pytest.approx(search.predict_proba(rows))


def test_onnx_clips_as_the_scaler_does():
    pipeline = make_pipeline(prep.MinMaxScaler(clip=True), hornbeam.FindS())
    pipeline.fit(pd.DataFrame({"x": [0.0, 1, 2, 3]}), [0, 0, 1, 1])
    assert list(_served(pipeline, pd.DataFrame({"x": [9, -4, 2, np.nan]}))[0]) == [1, 0, 1, 0]


@pytest.mark.parametrize("encoder", [prep.OrdinalEncoder, prep.OneHotEncoder])
def test_onnx_keeps_the_value_of_a_column_with_one_category(encoder):
    X, y = pd.DataFrame({"island": list("xxyy"), "sex": list("kkkk")}), [0, 0, 1, 1]
    assert list(_served(make_pipeline(encoder(), hornbeam.FindS()).fit(X, y), X)[0]) == y


@pytest.mark.parametrize("gap", [np.nan, -999.9])
def test_onnx_finds_and_fills_the_gaps_of_a_float32_table(gap):
    X, y = pd.DataFrame({"x": np.array([0.1, gap, 0.7] * 9, np.float32)}), [0, 1, 0] * 9
    imputer = SimpleImputer(missing_values=gap, strategy="constant", fill_value=0.2)
    pipeline = make_pipeline(imputer, prep.OneHotEncoder(), hornbeam.CARTClassifier()).fit(X, y)
    assert list(_served(pipeline, X)[0]) == y


def test_onnx_refuses_categories_that_were_scaled_in_float32():
    pipeline = make_pipeline(prep.StandardScaler(), prep.OneHotEncoder(), hornbeam.CARTClassifier())
    pipeline.fit(np.array([[0.1], [0.2], [0.7]], np.float32), [0, 1, 0])
    with pytest.raises(hornbeam.HornbeamError, match="scaled in float32"):
        hornbeam.to_onnx(pipeline)


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize(
    "parts",
    [
        [(prep.MinMaxScaler(clip=True), NUMBERS), ("drop", TEXTS)],
        [(prep.RobustScaler(), slice("bill_length_mm", "body_mass_g")), ("passthrough", [0])],
        [(SimpleImputer(strategy="constant"), TEXTS), (SimpleImputer(fill_value=0), NUMBERS)],
        [(prep.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), TEXTS)],
        [(prep.TargetEncoder(target_type="multiclass"), ["island", "sex", "year"])],
        [
            (
                prep.OneHotEncoder(
                    handle_unknown="infrequent_if_exist",
                    min_frequency=12,
                    drop="first",
                    sparse_output=False,
                ),
                ["island", "sex", "year", "flipper_length_mm"],
            )
        ],
    ],
    ids=lambda parts: type(parts[0][0]).__name__,
)
@pytest.mark.filterwarnings("ignore:Found unknown categories")
def test_onnx_transforms_as_the_pipeline_does(penguins, parts, output):
    X, y = penguins
    columns = make_column_transformer(*parts).set_output(transform=output)
    noisy = np.where(np.arange(len(y)) % 7, y, "Adelie")  # so that the tree tests many columns
    pipeline = make_pipeline(columns, hornbeam.CARTClassifier(prune=False)).fit(X, noisy)
    rows = _awkward(X)
    assert _served(pipeline, rows)[1] == pytest.approx(pipeline.predict_proba(rows))


def test_a_strict_encoder_takes_a_new_value_for_a_gap_in_onnx(penguins):
    X, y = penguins[0][["island"]], penguins[1]
    pipeline = make_pipeline(prep.OneHotEncoder(), hornbeam.CARTClassifier(prune=False)).fit(X, y)
    assert list(_served(pipeline, X)[0]) == list(pipeline.predict(X))
    gaps = pipeline[-1].predict(np.full((1, 3), np.nan))
    assert list(_served(pipeline, pd.DataFrame({"island": ["Atlantis"]}))[0]) == list(gaps)


def test_what_cannot_be_exported_is_named(penguins):
    X, y = penguins[0].select_dtypes("number"), penguins[1]
    pipeline = make_pipeline(SimpleImputer(), PCA(2), hornbeam.CARTClassifier()).fit(X, y)
    with pytest.raises(hornbeam.HornbeamError, match=r"PCA.*pipeline\[-1\]"):
        hornbeam.to_onnx(pipeline)
    with pytest.raises(hornbeam.HornbeamError, match="only to_onnx takes a pipeline"):
        hornbeam.to_sql(pipeline)
    search = GridSearchCV(hornbeam.CARTClassifier(), {"max_depth": [1, 2]}, cv=2).fit(X, y)
    assert hornbeam.to_sql(search) == hornbeam.to_sql(search.best_estimator_)


@pytest.mark.parametrize(
    ("values", "first", "words"),
    [
        (pd.to_datetime(["2024-01-01", "2024-01-02"] * 2), "passthrough", "neither text nor"),
        ([2**53, 2**53 + 1] * 2, "passthrough", "neither text nor"),
        (
            pd.Series(["a", "a", "b", None], dtype=object),
            SimpleImputer(strategy="constant"),
            "None",
        ),
    ],
)
def test_categories_that_onnx_would_confuse_are_refused(values, first, words):
    pipeline = make_pipeline(first, prep.OneHotEncoder(), hornbeam.CARTClassifier(prune=False))
    pipeline.fit(pd.DataFrame({"x": values}), [0, 1, 0, 1])
    with pytest.raises(hornbeam.HornbeamError, match=words):
        hornbeam.to_onnx(pipeline)


@pytest.mark.parametrize(
    "options",
    [
        {"min_impurity_decrease": 0.005},
        {"min_impurity_decrease": 0.012, "criterion": "entropy", "class_weight": {0: 1, 1: 3}},
        {"min_impurity_decrease": 0.004, "criterion": "squared_error"},
        {"min_weight_fraction_leaf": 0.07, "criterion": "squared_error"},
    ],
)
def test_limits_mean_what_they_do_in_scikit_learn(options):
    random = np.random.default_rng(0)
    X, weights = random.random((400, 3), np.float32), random.random(400) + 0.5
    y = X[:, 0] + X[:, 1] + random.normal(0, 0.2, 400)
    kinds = hornbeam.CARTRegressor, DecisionTreeRegressor
    if options.get("criterion") != "squared_error":
        y, kinds = (y > 1).astype(int), (hornbeam.CARTClassifier, DecisionTreeClassifier)
    ours, theirs = (kind(ccp_alpha=0.0, **options).fit(X, y, weights) for kind in kinds)
    assert ours.get_n_leaves() == theirs.get_n_leaves() > 3
    assert ours.predict(X) == pytest.approx(theirs.predict(X))
