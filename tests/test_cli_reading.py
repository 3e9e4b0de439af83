"""What the commands make of a file's columns, and how `predict` reads by the model."""

import errno
import io
import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from test_cli import run  # noqa: F401

import hornbeam
from hornbeam.evaluate.predictions import predictions_csv
from hornbeam.read.options import Reading

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def fit(run):  # noqa: F811
    def fit(table, *options):
        if isinstance(table, dict):
            table = pl.DataFrame(table).write_csv()
        Path("d.csv").write_text(table)
        code, _, err = run(
            "fit",
            "d.csv",
            "--learner",
            "cart",
            "--no-prune",
            "--no-evaluate",
            "--out",
            "m.json",
            *options,
        )
        return (None if code else hornbeam.load("m.json")), err

    return fit


@pytest.fixture
def predict(run):  # noqa: F811
    def predict(text, *options):
        Path("new.csv").write_text(text)
        code, out, err = run("predict", "m.json", "new.csv", *options)
        return err if code else "".join(out.split()[1:])

    return predict


def test_id3_leaves_the_day_out_and_gives_the_textbook_tree(run):  # noqa: F811
    arguments = ("fit", EXAMPLES / "playtennis.csv", "--learner", "id3", "--no-evaluate")
    _, out, err = run(*arguments)
    assert "4 conditions" in out
    assert "Left out 'Day': it numbers the rows" in err
    assert "Day = D1" in run(*arguments, "--keep", "Day")[1]


def test_identifiers_need_more_than_distinct_values(fit):
    rng = np.random.default_rng(0)
    for n_rows in (8, 60):
        codes = rng.permutation(10_000)[:n_rows]
        table = {
            "row": range(n_rows),
            "customerID": codes,
            "income": codes * 3,
            "year": range(1990, 1990 + n_rows),
        }
        table |= {"town": [f"t{code}x" for code in codes], "y": rng.choice(["a", "b"], n_rows)}
        assert fit(table)[0].schema.names == ("income", "year", "town")[: 3 - (n_rows > 8)]
    assert fit(table, "--ignore", "income", "--keep", "row")[0].schema.names == ("row", "year")


def test_a_giveaway_is_pointed_out(fit):
    x = np.random.default_rng(0).normal(size=(2, 60))
    _, err = fit({"x": x[0], "after": x[1], "paid": np.where(x[1] > 0, "u", "v"), "y": x[1] > 0})
    assert [name for name in ("x", "after", "paid") if f"{name!r} gives the target" in err] == [
        "after",
        "paid",
    ]


def test_weights_and_rows_without_a_label(fit):
    model, err = fit("x,y,w\n5,1,2\n6,,\n7,0,3\n8,0,0\n", "--weight", "w")
    assert (model.schema.classes, model.totals[0].tolist()) == ((0, 1), [3, 2])
    assert "no 'y': 1" in err
    assert (
        "row 2, column 'w': '-1' is no weight" in fit("x,y,w\n5,a,2\n6,b,-1\n", "--weight", "w")[1]
    )


def test_a_target_of_many_words_is_questioned(fit):
    table = {"x": [1.5] * 40, "y": [f"p{n}" for n in range(40)]}
    assert "--classification" in fit(table)[1]
    assert len(fit(table, "--classification")[0].classes) == 40


def test_inspect(run):  # noqa: F811
    found = json.loads(run("inspect", EXAMPLES / "penguins.csv", "--json")[1])
    assert (found["rows"], found["target"]) == (344, "species")
    assert found["classes"] == {"Adelie": 152, "Chinstrap": 68, "Gentoo": 124}
    sex = next(column for column in found["columns"] if column["name"] == "sex")
    assert (sex["kind"], sex["missing"], sex["levels"]) == ("nominal", 11, 2)
    Path("d.csv").write_text("[red]\x1b[2J,y\n\x07[/b],a\nu,b\n")
    _, out, err = run("inspect", "d.csv")
    assert "[/b]" in out
    assert not {"\x1b", "\x07"} & set(out + err)


def test_a_question_mark_among_numbers(fit, predict):
    fit("x,y\n10,a\n20,a\n30,a\n?,a\n70,b\n80,b\n90,b\n95,b\n")
    assert predict("x\n15\n") == "a"
    assert predict("x\n75\n\n?\n80\n") == "baab"
    assert "row 2, column 'x': 'soon' is not a number" in predict("x\n1\nsoon\n")


def test_one_row_is_read_as_the_training_file_was(fit, predict):
    fit("n;y\n1,5;a\n2.000;b\n-9;b\n", "--missing", "-9")
    assert [predict(f"n;z\n{cell};0\n") for cell in ("1.900", "1,900", "1.9", "-9")] == list("baab")
    assert predict("n,z\n1.900,0\n", "--decimal", ".") == "a"
    fit("day,y\n13/01/2024,a\n01/03/2024,b\n")
    assert [
        predict(f"day\n{cell}\n") for cell in ("05/01/2024", "01/05/2024", "2024-01-05")
    ] == list("aba")
    fit("day,y\n2024-01-13,a\n2024-03-01,b\n")
    assert "--dates" in predict("day\n05/01/2024\n")
    fit("Code,y\n01,a\nYes,b\n7,c\n")
    assert predict("A title\ncode,z\nYES,0\n 7 ,0\n01,0\n") == "bca"


def test_files_with_no_header(fit, predict):
    fit("1.5,a,u\n2.5,b,u\n", "--target", "column_2")
    assert predict("2.5,b,u\n1.5,a,u\n") == predict("2.5,u\n1.5,u\n") == "ba"
    fit("x,z,y\n1.5,u,a\n2.5,u,b\n")
    assert predict("2.5,u\n", "--no-header") == "b"
    assert "'x'" in predict("2.5,u\n1.5,u\n")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_parts_of_a_file_give_the_answers_of_the_whole(fit, predict, run, monkeypatch, end):  # noqa: F811
    fit("x,c,y\n1,u,a\n2,v,b\n", "--ignore", "x")
    rows = ["1,u", '2,"v"', "", ",", '"3\n4",v', "5,new"] * 20
    text = end.join(["x,c", *rows, ""])
    whole = predict(text)
    assert whole == "ababa" * 20
    monkeypatch.setattr("hornbeam.read.batches._BLOCK", 37)
    assert predict(text) == whole
    assert "row 101 " in predict(text + "6" + end + text)
    Path("new.csv").write_text(text)
    with pytest.warns(hornbeam.HornbeamWarning, match="20 in 'c'") as caught:
        list(predictions_csv(hornbeam.load("m.json"), "new.csv", Reading(), proba=False, n_jobs=1))
    assert len(caught) == 1


def test_standard_input(run, monkeypatch):  # noqa: F811
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"x,y\n5,a\n7,b\n")))
    assert json.loads(run("inspect", "-", "--json")[1])["classes"] == {"a": 1, "b": 1}


def test_a_late_fault_leaves_the_old_output(fit, predict, monkeypatch):
    fit("x,y\n5,a\n7,b\n")
    Path("old.csv").write_text("old")
    monkeypatch.setattr("hornbeam.read.batches._BLOCK", 16)
    assert "row 31," in predict("x\n" + "5\n" * 30 + "word\n", "--out", "old.csv")
    assert Path("old.csv").read_text() == "old"
    assert not list(Path().glob(".hornbeam*"))


def test_trace(run):  # noqa: F811
    tennis, sport = EXAMPLES / "playtennis.csv", EXAMPLES / "enjoysport.csv"
    assert "0.2467" in run("trace", tennis, "--learner", "id3")[1]
    assert "| Outlook | 3 branches |" in run("trace", tennis, "--learner", "c45", "--markdown")[1]
    concept = ("--learner", "candidate-elimination")
    pictures = (
        "--lattice",
        "l.svg",
        "--grid",
        "g.svg",
        "--grid-column",
        "Sky",
        "--grid-column",
        "Wind",
    )
    assert len(json.loads(run("trace", sport, *concept, "--json", *pictures)[1])["steps"]) >= 4
    assert all(Path(name).read_text().startswith("<svg") for name in ("l.svg", "g.svg"))
    code, out, err = run("trace", tennis, *concept)
    assert (code, "S" in out, "Error" in err) == (1, True, True)


@pytest.mark.parametrize("separator", "\t|;")
def test_one_row_keeps_the_grouping_dots_of_training(fit, predict, separator):
    fit("n;y\n1,5;a\n2.000;b\n".replace(";", separator))
    assert predict(f"n{separator}z\n1.900{separator}0\n") == "b"
    assert "row 1, column 'n': '1.900' may have a decimal mark" in predict("n,z\n1.900,0\n")


def test_a_column_forced_to_numbers_is_read_so_again(fit, predict):
    text = "x,y\n1 kg,a\n2 kg,a\nunknown,a\n8 kg,b\n9,b\n"
    fit(text, "--numeric", "x")
    assert predict(text) == "aaabb"
    assert [predict(f"x\n{cell}\n") for cell in ("8 kg", "unknown")] == ["b", "a"]


@pytest.mark.parametrize(
    "text",
    [
        "x,,y\n5,u,a\n5,v,b\n",
        "x,,y,\n5,u,a,\n5,v,b,\n",
        "x,z,y\n5,u,a\nx,z,y\n5,v,b\n",
        "Title\n\n,x,y\n\n,5,a\n,7,b\n",
    ],
)
def test_the_training_file_can_be_scored(fit, predict, text):
    fit(text)
    assert predict(text) == "ab"


def test_labels_keep_their_spelling_in_a_large_file(fit, monkeypatch):
    monkeypatch.setattr("hornbeam.read.clean._SMALLEST", 10)
    model, _ = fit(
        "x,y,z\n" + "0.5,1.10,1.0\n0.7,1.1,2.0\n" * 9, "--ignore", "z", "--classification"
    )
    assert (model.schema.classes, model.schema.columns[0].kind) == (("1.1", "1.10"), "number")


def test_a_lone_column_may_hold_separators(fit, predict):
    fit("home town;y\nNew York;a\nLos Angeles;b\n")
    assert predict("home town\nLos Angeles\n") == "b"
    fit("x;y\n1,5;a\n2,5;b\n")
    assert predict("x\n1,6\n2,4\n") == "ab"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_inch_mark_does_not_hold_back_the_rest_of_a_file(fit, predict, monkeypatch, end):
    fit("x,c,y\nk,u,a\nk,v,b\n")
    monkeypatch.setattr("hornbeam.read.batches._BLOCK", 32)
    monkeypatch.setattr("hornbeam.read.batches.MOST_ROW_BYTES", 64)
    rows = ["x,c", '5" nail,u', *['"p\n""q",v', "k,u"] * 30]
    assert predict(end.join(rows)) == "a" + "ba" * 30


def test_gaps_in_a_lone_column_survive_any_cut(fit, predict, monkeypatch):
    fit("x,y\n5,a\n6,a\n9,b\n")
    for size in range(4, 12):
        monkeypatch.setattr("hornbeam.read.batches._BLOCK", size)
        assert predict("x\n" + "9\n\n\n\n\n\n9\n" * 3) == "baaaaab" * 3


@pytest.mark.parametrize("cells", [[1.0, 2.0, 3.0], [1001, 1002, 1003], ["C101", "C102", "C103"]])
def test_counters_in_other_spellings(fit, cells):
    assert fit({"n": cells, "x": [4, 9, 4], "y": list("aba")})[0].schema.names == ("x",)


def test_a_full_disk_leaves_the_old_output(fit, predict, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    fit("x,y\n5,a\n7,b\n")
    Path("old.csv").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    assert "old.csv: No space" in predict("x\n5\n", "--out", "old.csv")
    assert Path("old.csv").read_text() == "old"
    assert not list(Path().glob(".hornbeam*"))
