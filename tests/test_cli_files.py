"""The commands give the same answers whichever way a table was saved."""

import datetime as dt
import io
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from test_cli import run  # noqa: F401

import hornbeam
from hornbeam.cli.terminal import emit


def saved(table):
    if isinstance(table, str):
        Path("d.csv").write_text(table)
        return "d.csv"
    pd.DataFrame(table).to_parquet("d.parquet")
    return "d.parquet"


@pytest.fixture
def fit(run):  # noqa: F811
    options = ["--no-prune", "--no-evaluate", "--out", "m.json"]
    return lambda table, *more: "".join(run("fit", saved(table), *options, *more)[1:])


@pytest.fixture
def answers(run):  # noqa: F811
    def answers(table):
        code, out, err = run("predict", "m.json", saved(table))
        return err if code else out.split()[1:]

    return answers


def test_a_zone_in_a_file_is_kept(fit, answers):
    assert "12:00 UTC" in fit("t,y\n2024-01-01T10:00Z,a\n2024-01-01T14:00Z,b\n")
    assert answers("t\n2024-01-01 14:00+09:00\n") == ["a"]
    assert "had a time zone in training" in answers("t\n2024-01-01 14:00\n")


@pytest.mark.parametrize(
    "tables",
    [
        ({" c ": [" u", "v ", ""], "y": list("abc")}, "c,y\nu,a\nv,b\n,c\n"),
        ("c,y\n1,a\n2,b\n3,c\n", "c,y\n1.0,a\n2.0,b\n3.0,c\n"),
        (
            {"c": pd.date_range("2024-01-01", periods=3, freq="12h"), "y": list("abc")},
            "c,y\n2024-01-01 00:00:00,a\n2024-01-01 12:00:00,b\n2024-01-02,c\n",
        ),
    ],
)
def test_known_values_match_across_formats(fit, answers, tables):
    for learnt in tables:
        fit(learnt, "--categorical", "all")
        assert [answers(table) for table in tables] == [list("abc")] * 2


@pytest.mark.filterwarnings("default::hornbeam.errors.HornbeamWarning")
def test_blank_text_that_was_a_value_is_reported(run):  # noqa: F811
    hornbeam.save(hornbeam.ID3Classifier().fit({"c": ["", "u"]}, ["a", "b"]), "m.json")
    assert "blank cells in 'c'" in run("predict", "m.json", saved("c,n\n,1\n"))[2]


def test_the_index_of_pandas_is_not_the_target(fit):
    fit(pd.DataFrame({"x": [1, 2, 3], "y": pd.Categorical([7, 8, 8])}, index=[5, 3, 9]))
    schema = hornbeam.load("m.json").schema
    assert (schema.names, schema.target, schema.classes) == (("x",), "y", (7, 8))


@pytest.mark.parametrize("options", [[], ["--categorical", "all"]])
@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["true", "FALSE"], ("FALSE", "true")),
        (["+1", "-1"], ("+1", "-1")),
        (["1.10", "1.1"], ("1.1", "1.10")),
        (["2024-01-01 10:00", "2024-01-02"], ("2024-01-01 10:00", "2024-01-02")),
        (["10", "9"], (9, 10)),
    ],
)
def test_labels_come_back_as_typed(fit, labels, classes, options):
    fit("x,y\n0,NA\n1,{}\n2,{}\n".format(*labels), "--classification", *options)
    model = hornbeam.load("m.json")
    assert model.schema.classes == classes
    assert [*map(str, model.predict({"x": [1, 2]}))] == labels


def test_the_case_of_a_boolean_makes_no_new_class(fit):
    fit("x,y\n1,true\n2,TRUE\n3,false\n")
    assert hornbeam.load("m.json").schema.classes == ("false", "true")


def test_categorical_all_leaves_the_target_alone(fit):
    table = "x,y\n1,0.5\n2,1.5\n"
    assert "regression" in fit(table, "--categorical", "all")
    fit(table, "--categorical", "all", "--categorical", "y")
    assert hornbeam.load("m.json").schema.classes == ("0.5", "1.5")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [1, 2], "y": [dt.timedelta(1), dt.timedelta(2)]}, "'y' holds timedelta"),
        ({"x": pd.period_range("2024", periods=2, freq="W"), "y": [0, 1]}, "'x' holds period"),
        ("x,y\n1,\n2,0.5\n3,inf\n", "infinite in row 3"),
    ],
)
def test_a_file_that_cannot_be_learnt_from_says_why(fit, table, message):
    assert message in fit(table)


def test_a_column_that_is_not_tested_is_not_checked(fit, answers):
    fit("x,n,y\n1,5,a\n2,5,b\n")
    assert answers("x,n\n1,junk\n2,5\n") == ["a", "b"]


def test_a_short_write_loses_nothing(monkeypatch):
    class Narrow(io.BytesIO):
        def write(self, content):
            return super().write(content[:4])

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout := io.TextIOWrapper(Narrow()))
        emit(None, ["prediction\n", "a\nb\n"])
    assert pl.read_csv(stdout.buffer.getvalue())["prediction"].to_list() == ["a", "b"]
