"""The formats of other tools, and any damage to them."""

import contextlib
import io
import json
import os
import random
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from datasets import data_file
from test_cli import run  # noqa: F401

import hornbeam
from hornbeam.errors import DataError, ModelError
from hornbeam.model.file import loads
from hornbeam.read.batches import read_batches
from hornbeam.read.options import Reading
from hornbeam.read.training import Roles, read_training_file

ARFF = r"""% A remark
@RELATION 'a name, with % in it'
@attribute 'the size' { small , 'very large', "x,y" }  % another
@attribute n numeric
@attribute day date "dd/MM/yyyy HH:mm"
@attribute note string
@attribute y {2,1}
@data
'very large', 1.5, "01/02/2024 03:04", 'it\'s', 1, {3}
"x,y",?,?,'?',2
{1 7, 3 z}
"""
NAMES = "yes, no. | classes\nkey: ignore.\nsize: 2, 1,\n  a\\,b.\nn : continuous\n"
DATA = "| a remark\nk1, a\\,b, 007, yes.\n\nk2,1,?,no\n"
TAB = (
    "y\tsize\tn\tname\tw\nd\tvery\\ large small\tc\tstring\tc\nclass\t\t\tmeta\tweight\n"
    "1\tsmall\t~\ta\t2\n0\tvery large\t2.5\tb\t1\n"
)
N_CASES = int(os.environ.get("HORNBEAM_FUZZ_CASES", "60"))


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets:
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def learnt(run, name):  # noqa: F811
    assert run("fit", name, "--learner", "id3", "--no-evaluate", "--out", "m.json")[0] == 0
    return hornbeam.load("m.json")


def test_arff(run):  # noqa: F811
    Path("t.arff").write_text(ARFF)
    assert hornbeam.read_table("t.arff").rows() == [
        ("very large", 1.5, datetime(2024, 2, 1, 3, 4), "it's", "1", 3),
        ("x,y", None, None, "?", "2", 1),
        ("small", 7, None, "z", "2", 1),
    ]
    model = learnt(run, "t.arff")
    assert model.schema.columns[0].levels == ("small", "very large", "x,y")
    assert (model.schema.columns[0].kind, model.schema.target) == ("nominal", "y")
    assert model.totals[0].tolist() == [3, 2]
    assert run("predict", "m.json", "t.arff")[1].split() == ["prediction", "1", "2", "2"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{1 7, 3 z}", "{9 7}", "line 11 should be pairs"),
        ("{1 7, 3 z}", "small,1", "line 11 has 2 values"),
        ("{1 7, 3 z}", "{0 huge}", "row 3, column 'the size': 'huge' is not among"),
        ("{1 7, 3 z}", "{1 many}", "row 3, column 'n': 'many' is not a number"),
        ("01/02", "31/02", "row 1, column 'day'"),
        ("n numeric", "n relational", "line 4: the type of 'n'"),
        ("3 z", "3 'z", "line 11 has a quote"),
    ],
)
def test_a_fault_in_arff_is_named(tmp_path, old, new, message):
    (tmp_path / "t.arff").write_text(ARFF.replace(old, new))
    with pytest.raises(DataError, match=message):
        hornbeam.read_table(tmp_path / "t.arff")


@pytest.mark.parametrize("name", ["t.names", "t.data", "t.test"])
def test_c45(run, name):  # noqa: F811
    for suffix, text in {"names": NAMES, "data": DATA, "test": DATA}.items():
        Path(f"t.{suffix}").write_text(text)
    assert hornbeam.read_table(name).rows() == [("k1", "a,b", 7, "yes"), ("k2", "1", None, "no")]
    schema = learnt(run, name).schema
    assert (schema.names, schema.columns[0].levels) == (("size", "n"), ("2", "1", "a,b"))


def test_orange(run):  # noqa: F811
    Path("t.tab").write_text(TAB)
    assert hornbeam.read_table("t.tab").row(0) == ("1", "small", None, "a", 2)
    model = learnt(run, "t.tab")
    assert (model.schema.target, model.schema.names, model.n_rows) == ("y", ("size", "n"), 3)
    assert model.schema.columns[0].levels == ("very large", "small")


def test_orange_with_flags_in_one_row(run):  # noqa: F811
    Path("t.tab").write_text("\ncD#y\tD#k\tn\tmS#note\n1\t7\t0.5\ta\n0\tnan\t2\tb\n")
    assert hornbeam.read_table("t.tab").rows() == [("1", "7", 0.5, "a"), ("0", None, 2, "b")]
    schema = learnt(run, "t.tab").schema
    assert (schema.target, schema.names) == ("y", ("k", "n"))


def test_excel(tmp_path):
    rows = [
        ["A title"],
        [],
        [None, "n", "day", "ok"],
        [None, 1, date(2024, 1, 2), True],
        [None, 2.5, "#N/A", False],
    ]
    path = tmp_path / "t.xlsx"
    path.write_bytes(workbook(("notes", [["a"], ["b"]]), ("rows", rows)))
    with pytest.warns(hornbeam.HornbeamWarning, match="first sheet"):
        assert hornbeam.read_table(path).rows() == [("b",)]
    for sheet in ("rows", 2):
        assert hornbeam.read_table(path, sheet=sheet).rows() == [
            (1, date(2024, 1, 2), True),
            (2.5, None, False),
        ]
    with pytest.raises(DataError, match=r"no sheet 'x'\. It has 'notes', 'rows'"):
        hornbeam.read_table(path, sheet="x")


def rewritten(book, change):
    """A workbook with its sheets' XML changed."""
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "worksheets/" in name else old.read(name))
    return content.getvalue()


def test_a_far_cell_in_a_workbook_is_refused_unless_it_is_empty(tmp_path):
    path, book = tmp_path / "t.xlsx", workbook(("s", [["a"], [1]]))
    path.write_bytes(rewritten(book, lambda xml: xml.replace(b'r="A2"', b'r="XFD1000000"')))
    with pytest.raises(DataError, match="cells in a sheet"):
        hornbeam.read_table(path)
    far = b'<row r="1000000"><c r="XFD1000000" s="0"/></row></sheetData>'
    path.write_bytes(rewritten(book, lambda xml: xml.replace(b"</sheetData>", far)))
    assert hornbeam.read_table(path).rows() == [(1,)]


def test_c45_with_suffixes_in_capitals(tmp_path):
    (tmp_path / "T.NAMES").write_text(NAMES)
    (tmp_path / "T.DATA").write_text(DATA)
    assert hornbeam.read_table(tmp_path / "T.DATA").columns == ["key", "size", "n", "class"]


def test_c45_with_the_class_first(tmp_path):
    (tmp_path / "t.names").write_text("yes, no.\nseen: f, t.\nn: continuous,?.\n")
    (tmp_path / "t.data").write_text("yes,y,1\nno,n,?\n")
    assert hornbeam.read_table(tmp_path / "t.data").to_dicts()[0] == {
        "class": "yes",
        "seen": "y",
        "n": 1,
    }


def test_public_files_read_as_their_index_says(run):  # noqa: F811
    index = json.loads(data_file("formats/formats.json").read_text("utf-8"))
    for name, spec in ((name, spec) for name, spec in index.items() if "rows" in spec):
        path = data_file(f"formats/{name}")
        names = hornbeam.read_table(path).columns
        assert names == spec.get("column_names", names), name
        target = names[spec.get("target_index", -1)]
        found = json.loads(run("inspect", path, "--target", target, "--json")[1])
        assert (found["rows"], len(found["columns"])) == (spec["rows"], spec["columns"]), name
        assert sum(column["missing"] for column in found["columns"]) == spec["missing_cells"], name
        assert found["classes"] == spec.get("class_counts", found["classes"]), name


def damaged(content, seed):
    draw, content = random.Random(seed), bytearray(content)
    for _ in range(draw.randint(1, 4)):
        at = draw.randrange(len(content) + 1)
        start = draw.randrange(len(content) + 1)
        inserts = (
            bytes([draw.choice(b"\n\t ,;|.:'\"{}[]%\\?-09e\xff")]),
            content[start : start + 9],
            b"",
        )
        content[at : at + draw.choice((0, 1, 1, 5, 40))] = draw.choice(inserts)
    return bytes(content)


CSV = 'Title\n\na;b;c;d\n1,5;"x;y";01/13/2024;TRUE\n?;z;2/1/24 3:04 pm;false\n(1.234,5);Z;;true\n'


BOOK = workbook(("s", [["n", "day", "y"], [1.5, date(2024, 1, 2), "a"], [2, None, "b"]]))
SAMPLES = {"t.csv": CSV, "t.arff": ARFF, "t.names": NAMES, "t.data": DATA, "t.tab": TAB}


def damaged_sample(name, seed):
    if name in SAMPLES:
        return damaged(SAMPLES[name].encode(), seed)
    return damaged(BOOK, seed) if seed % 2 else rewritten(BOOK, lambda xml: damaged(xml, seed))


@pytest.mark.parametrize("name", [*SAMPLES, "t.xlsx"])
def test_any_damage_gives_a_table_or_our_error(tmp_path, monkeypatch, name):
    monkeypatch.setattr("hornbeam.read.batches._BLOCK", 48)
    for sample, text in SAMPLES.items():
        (tmp_path / sample).write_text(text)
    (tmp_path / "t.xlsx").write_bytes(BOOK)
    path, reading, n_read = tmp_path / name, Reading(notify=len), 0
    schema = read_training_file(path, reading, Roles()).examples(regression=None).schema
    for seed in range(N_CASES):
        path.write_bytes(damaged_sample(name, seed))
        with contextlib.suppress(DataError):
            found = read_training_file(path, reading, Roles())
            n_read += 1
            assert found.examples(regression=None).table.n_rows
        with contextlib.suppress(DataError):
            assert all(part.height for part in read_batches(path, schema, schema.names, reading))
    assert 0 < n_read < N_CASES


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "models").glob("*.json")), ids=lambda path: path.stem
)
def test_a_damaged_model_is_refused_or_works(path):
    rows, n_refused = hornbeam.read_table(path.with_name("rows.csv")), 0
    for seed in range(N_CASES):
        try:
            model = loads(damaged(path.read_bytes(), seed))
        except ModelError:
            n_refused += 1
            continue
        assert str(model)
        with contextlib.suppress(DataError):  # a column's name may have changed
            assert len(model.predict(rows)) == rows.height
    assert n_refused > N_CASES / 2
