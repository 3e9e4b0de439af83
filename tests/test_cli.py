"""The command line, as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import hornbeam
from hornbeam.cli import main

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hornbeam", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("learner", ["cart", "c45", "id3"])
def test_fit_show_and_predict_agree_with_the_library(run, learner):
    code, out, err = run("fit", PENGUINS, "--learner", learner, "--out", "m.json")
    assert code == 0
    assert "last column, 'species'" in err
    assert "majority baseline of 44.2% (10-fold" in out
    model, table = hornbeam.load("m.json"), hornbeam.read_table(PENGUINS)
    estimator = getattr(hornbeam, f"{learner.upper()}Classifier")()
    assert model == estimator.fit(table.drop("species"), table["species"]).model_
    assert out.startswith(run("show", "m.json")[1])
    assert run("predict", "m.json", PENGUINS)[1].split() == ["prediction", *model.predict(table)]


def test_the_accuracy_is_of_rows_not_seen(run):
    pl.DataFrame({"x": range(200), "y": ["a", "b"] * 100}).write_parquet("noise.parquet")
    report = json.loads(run("fit", "noise.parquet", "--no-prune", "--json")[1])
    assert (report["conditions"], report["rows"], report["baseline"]) == (199, 200, 0.5)
    assert report["accuracy"] < 0.5
    assert "ccuracy" not in run("fit", "noise.parquet", "--no-evaluate")[1]


def test_a_large_table_is_judged_on_one_holdout(run):
    pl.DataFrame({"x": range(20_000), "y": [0] * 15_000 + [1] * 5000}).write_csv("large.csv")
    assert (
        "baseline of 75.0% (a separate fit, on 4,000 held-out rows)" in run("fit", "large.csv")[1]
    )


def test_a_numeric_target(run):
    code, out, err = run("fit", PENGUINS, "--target", "bill_depth_mm")
    assert (code, "RMSE" in out, "regression" in err, "skipped" in err) == (0, True, True, True)
    code, _, err = run("fit", PENGUINS, "--target", "body_mass_g")
    assert (code, "--regression" in err) == (1, True)
    assert "RMSE" in run("fit", PENGUINS, "--target", "body_mass_g", "--regression")[1]


@pytest.mark.parametrize(
    "option",
    [("--costs", "bad:ok=10"), ("--costs", '{"bad": {"ok": 10}}'), ("--class-weight", "bad=10")],
)
def test_costs_turn_a_leaf(run, option):
    Path("d.csv").write_text("c,y\n" + "u,ok\n" * 89 + "u,bad\n" + "v,ok\n" * 7 + "v,bad\n" * 3)
    assert "c = v -> bad (10 rows: 3 bad, 7 ok)" in run("fit", "d.csv", *option)[1]
    assert "never predicts 'bad'" in run("fit", "d.csv")[2]


def test_predict_reads_by_the_schema_and_answers_every_row(run):
    Path("d.csv").write_text("code,n,y\n" + "7,1,a\nx,1,b\nx,2,b\n" * 3)
    run("fit", "d.csv", "--out", "m.json")
    Path("new.csv").write_text("n,code\n?,7\n,\n\n1,7\n")
    assert run("predict", "m.json", "new.csv", "--out", "p.csv", "--proba")[0] == 0
    found = pl.read_csv("p.csv")
    assert found.columns == ["prediction", "p_a", "p_b"]
    assert found["prediction"].to_list() == ["a", "b", "a"]


def test_labels_stay_text_in_a_spreadsheet(run):
    Path("d.csv").write_text("x,y\n1,=1+1\n2,+\n3,-5\n4,@me\n")
    run("fit", "d.csv", "--no-prune", "--out", "m.json")
    assert run("predict", "m.json", "d.csv")[1].split()[1:] == ["'=1+1", "+", "-5", "'@me"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "empty.csv"], "no rows"),
        (["fit", "absent.csv"], "no such file"),
        (["fit", "d.csv", "--target", "z"], "no column 'z'"),
        (["fit", "d.csv", "--categorical", "z"], "no column 'z'"),
        (["fit", "d.csv", "--max-depth", "-1"], "max_depth"),
        (["fit", "d.csv", "--costs", "10"], "TRUE:PREDICTED=COST"),
        (["fit", "d.csv", "--learner", "id3", "--cv", "3"], "--cv does not apply"),
        (["predict", "m.json", "other.csv"], "lacks columns that the model needs: 'x'"),
        (["predict", "m.json", "empty.csv"], "no rows"),
        (["predict", "damaged.json", "d.csv"], "damaged.json is not a usable model"),
        (["predict", "absent.json", "d.csv"], "absent.json: No such file"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(run, arguments, message):
    files = {"empty.csv": "x,y\n", "d.csv": "x,y\n1,a\n2,b\n", "other.csv": "z\n1\n", "kept": "old"}
    for name, content in files.items():
        Path(name).write_text(content)
    run("fit", "d.csv", "--out", "m.json")
    Path("damaged.json").write_bytes(Path("m.json").read_bytes()[:-20])
    code, out, err = run(*arguments, "--out", "kept")
    assert (code, out, Path("kept").read_text()) == (1, "", "old")
    assert err.count("Error: ") == 1
    assert message in err.splitlines()[-1]


def test_the_input_is_never_overwritten(run):
    Path("d.csv").write_text("x,y\n1,a\n2,b\n")
    assert run("fit", "d.csv", "--out", "./d.csv")[0] == 1
    assert Path("d.csv").read_text() == "x,y\n1,a\n2,b\n"


def test_long_work_shows_progress(run, monkeypatch):
    monkeypatch.setattr("hornbeam.cli.terminal._PATIENCE", -1)
    lines = [line for line in run("fit", PENGUINS)[2].splitlines() if line.startswith("Fitting")]
    percents = [int(line.split()[1][:-1]) for line in lines]
    assert [percent // 10 for percent in percents[:10]] == list(range(10))


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], "numpy"), (["show", "m.json"], "numba"), (["fit", PENGUINS], "sklearn")],
)
def test_commands_do_not_import_what_they_do_not_need(run, arguments, unwanted):
    run("fit", PENGUINS, "--out", "m.json")
    command = [sys.executable, "-X", "importtime", "-m", "hornbeam", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "hornbeam.cli" in imports
    assert f" {unwanted}\n" not in imports


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_stops_a_threaded_fit(run):
    pl.DataFrame({"x": range(400_000), "y": [0, 1] * 200_000}).write_parquet("endless.parquet")
    command = [sys.executable, "-m", "hornbeam", "fit", "endless.parquet", "--n-jobs", "2"]
    run("fit", PENGUINS)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if line.startswith("Fitting"))
            process.send_signal(2)
            assert process.wait(60) == 130
        finally:
            process.kill()
