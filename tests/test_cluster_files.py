"""A table in many files, read by workers, gives what the same table gives in one file."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import dask
import numpy as np
import polars as pl
import pytest
from test_cli import PENGUINS, run  # noqa: F401

import hornbeam
from hornbeam.read.pieces import list_files

FULL = ("--learner", "cart", "--no-prune", "--no-evaluate")


@pytest.fixture
def on_cluster(run, client):  # noqa: F811
    return lambda *arguments: run(*arguments, "--scheduler", client.scheduler.address)


def write(header, *files):
    """Each file is its lines, with spaces between them."""
    Path("parts").mkdir()
    for at, lines in enumerate(files):
        Path(f"parts/{at * 5}.csv").write_text("\n".join([header, *lines.split(), ""]))
    Path("one.csv").write_text("\n".join([header, *" ".join(files).split(), ""]))


SAME = {
    "spellings": ("c,y", "yes,a yes,A no,b", "Yes,A Yes,A Yes,A NO,B NO,b"),
    "decimal marks": ("x;y", "1,250;a 2,500;b", "0,5;a 1.000,5;c", "1.200;c 3;b"),
    "a comma in another column": ("x\tz\ty", "1.250|1|a 2.500|1|b", "7|0,5|c 9|1|c"),
    "date order": ("d,y", "01/02/2024,a 02/01/2024,b", "01/25/2024,a 03/03/2024,c"),
    "only gaps": ("x,c,d,y", "NA,,,a NA,?,,b", "1.5,u,2024-01-01,a 2.5,v,2024-01-03,b"),
    "levels like numbers": ("c,y", "1,a 2,b 1,a", "many,c lots,a many,c"),
    "boolean labels": ("x,y", "5,TRUE 7,TRUE", "9,false 11,true"),
    "numbered labels": ("x,y", "5,1 7,2", "9,3.0 11,3.0"),
    "a file with no labels": ("x,y", "5, 7,", "9,1 11,2 13,"),
    "a file with no rows": ("x,y", "", "9,a 11,b"),
    "amounts": ("x,y", "5,1 7,2", "9,3.5 11,4"),
    "a giveaway": ("x,z,y", "1,5,a 2,5,a " * 10, "1,7,b 2,7,b " * 10),
    "identifiers": ("n,x,y", "1,5,a 2,7,b", "3,5,a 4,7,b", "5,5,a"),
}


@pytest.mark.parametrize("case", SAME)
def test_many_text_files_give_the_model_of_one(run, on_cluster, case):  # noqa: F811
    write(*SAME[case])
    for path in Path().rglob("*.csv"):
        path.write_text(path.read_text().replace("|", "\t"))
    status, _, said = run("fit", "one.csv", *FULL, "--out", "one.json")
    assert status == 0
    status, _, notices = on_cluster("fit", "parts", *FULL, "--out", "many.json")
    assert status == 0, notices
    assert hornbeam.load("many.json") == hornbeam.load("one.json")
    alike = (
        sorted(line for line in text.splitlines() if not line.startswith(("Rows:", "Saved")))
        for text in (said, notices)
    )
    assert next(alike) == next(alike)


MEASURES = " ".join(f"{at}.5,a" for at in range(20))
REFUSED = {
    "--dates day-first in": ("d,y", "25/01/2024,a", "01/25/2024,b"),
    "--decimal , in": ("x;y", "1.5;a", "2,5;b"),
    "has % in": ("x,y", "5%,a", "0.05,b"),
    "but text in": ("x,y", MEASURES, "unknown,a unknown,b"),
    "row 2, column 'x'": ("x,y", "1.5,a", f"1,a oops,b {MEASURES}"),
}


@pytest.mark.parametrize("words", REFUSED)
def test_files_that_disagree_are_named(on_cluster, words):
    write(*REFUSED[words])
    status, _, errors = on_cluster("fit", "parts/*.csv", *FULL)
    assert status == 1
    assert words in errors
    assert errors.count("5.csv") == 1


@pytest.mark.parametrize("command", [("fit",), ("predict", "m.json"), ("evaluate", "m.json")])
def test_a_file_at_fault_is_named(run, on_cluster, command):  # noqa: F811
    write("x,y", "5,a 7,b", "9,a")
    run("fit", "one.csv", *FULL, "--out", "m.json")
    for content, words in (("z,y\n1,a\n", "'x'"), ("PAR1\0", "damaged")):
        Path("parts/5.csv").write_text(content)
        status, _, errors = on_cluster(*command, "parts")
        assert (status, errors.count("5.csv: ")) == (1, 1)
        assert words in errors


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_hive_folders_are_a_column(run, on_cluster, form):  # noqa: F811
    table = pl.DataFrame({"year": [9, 9, 10, 10, None], "x": [5, 7] * 2 + [5], "y": list("aabbc")})
    getattr(table, f"write_{form}")(f"one.{form}")
    for (year,), rows in table.group_by("year"):
        (folder := Path("t", f"year={year or '__HIVE_DEFAULT_PARTITION__'}")).mkdir(parents=True)
        getattr(rows.drop("year"), f"write_{form}")(folder / f"part.{form}")
    run("fit", f"one.{form}", *FULL, "--out", "one.json")
    assert on_cluster("fit", "t", *FULL, "--out", "many.json")[0] == 0
    assert hornbeam.load("many.json") == hornbeam.load("one.json")
    assert on_cluster("predict", "many.json", "t")[1].split() == ["prediction", *"aabbc"]


def test_a_parquet_file_is_cut_by_rows(run, on_cluster):  # noqa: F811
    hornbeam.read_table(PENGUINS).write_parquet("p.parquet")
    run("fit", "p.parquet", "--learner", "c45", "--no-evaluate", "--out", "m.json")
    with dask.config.set({"hornbeam.task-memory": "8 kB"}):
        command = ("predict", "m.json", "p.parquet", "--proba", "--reasons")
        assert on_cluster(*command) == run(*command)
        command = ("evaluate", "m.json", "p.parquet")
        assert on_cluster(*command) == run(*command)


def test_a_long_text_file_is_answered_in_order(run, on_cluster):  # noqa: F811
    write("c,pad,y", "u,1,a v,1,b")
    run("fit", "one.csv", *FULL, "--out", "m.json")
    values = np.random.default_rng(0).choice(["u", "v", "new"], 50_000)
    pl.DataFrame({"c": values, "pad": "x" * 100}).write_csv("parts/long.csv")
    assert on_cluster("predict", "m.json", "parts/long.csv") == run(
        "predict", "m.json", "parts/long.csv"
    )


def test_files_go_in_natural_order_without_markers(tmp_path):
    names = ["p-2.csv", "p-10.csv.gz", "sub/000_0"]
    for name in [*names, "_SUCCESS", "_temporary/a.csv", ".p-2.csv.crc", "a.crc", "README.md"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    notices = []
    assert [each.path for each in list_files(tmp_path, notices.append)] == [
        tmp_path / name for name in names
    ]
    assert ["README.md" in notice for notice in notices] == [True]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("parts",), "--workers N or --scheduler ADDRESS"),
        (("parts/*.csv",), "--workers N or --scheduler ADDRESS"),
        (("parts/*.parquet", "--workers", 2), "no Parquet or CSV file"),
        (("parts", "--workers", 2, "--out", "parts/0.csv"), "would overwrite"),
        (("parts", "--workers", 2, "--learner", "cn2"), "one machine"),
    ],
)
def test_what_is_refused_starts_no_cluster(run, monkeypatch, arguments, words):  # noqa: F811
    monkeypatch.setattr("hornbeam.cli.cluster.connected", None)
    write("x,y", "5,a 7,b")
    status, _, errors = run("fit", *arguments)
    assert status == 1
    assert words in errors


def test_own_workers_say_nothing_of_their_own(run):  # noqa: F811
    write("c,y", "u,a v,b", "new,a", "other,a")
    run("fit", "parts/0.csv", *FULL, "--out", "m.json")
    command = [sys.executable, "-m", "hornbeam", "evaluate", "m.json", "parts", "--json"]
    done = subprocess.run([*command, "--workers", "2"], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["rows"] == 4
    assert done.stderr == "Warning: values never seen in training go where a gap goes: 2 in 'c'\n"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no process groups")
def test_ctrl_c_ends_the_workers_in_silence(run):  # noqa: F811
    write("c,y", "u,a v,b", "u,a " * 100_000)
    run("fit", "parts/0.csv", *FULL, "--out", "m.json")
    command = [sys.executable, "-m", "hornbeam", "predict", "m.json", "parts", "--workers", "1"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a script may ignore it
    ) as process:
        process.stdout.read(100)
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]  # a worker left behind would hold the pipe
    assert (process.returncode, errors.strip()) == (130, b"")


def test_one_file_imports_no_cluster():
    code = (
        "import atexit, sys; from hornbeam.cli import main;"
        "atexit.register(lambda: print([m for m in sys.modules if 'dask' in m or 'cluster' in m]));"
        "main()"
    )
    command = [sys.executable, "-c", code, "fit", PENGUINS, *FULL]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("\n[]\n")
