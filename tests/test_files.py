import csv
import gzip
import io
import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from hornbeam.data.files import read_as, read_table
from hornbeam.errors import DataError, HornbeamWarning

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def column(*cells):
    return "x,y\n" + "".join(f'"{cell}",k\n' for cell in cells)


def test_penguins():
    assert_frame_equal(read_table(PENGUINS), pl.read_csv(PENGUINS, null_values=["NA", ""]))


@pytest.mark.parametrize(
    "content",
    [
        "town,n\nZürich,1\nGenève,2",
        "town;n\r\nZürich;1\r\nGenève;2\r\n",
        "town\tn\rZürich\t1\rGenève\t2\r",
        "town | n\nZürich | 1\nGenève | 2\n",
        '\n,,\n town ,n,\n\n "Zürich" ,1,\n,,\nGenève, 2 ,\n\n',
        "town,n\nZürich,1,\nGenève,2,\n",
        *("town,n\nZürich,1\nGenève,2\n".encode(e) for e in ("utf-8-sig", "utf-16", "cp1252")),
        pytest.param(gzip.compress("town,n\nZürich,1\nGenève,2\n".encode()), id="gzip"),
    ],
)
def test_ways_of_saving_give_the_same_table(write, content):
    assert read_table(write(content)).to_dict(as_series=False) == {
        "town": ["Zürich", "Genève"],
        "n": [1, 2],
    }


@pytest.mark.parametrize(
    ("cells", "dtype", "values"),
    [
        (["10", "?", "-3", "", "NA", "#DIV/0!"], pl.Int64, [10, None, -3, None, None, None]),
        (["1", "NaN", "2.5e1", "-inf"], pl.Float64, [1, None, 25, float("-inf")]),
        (["1"] * 2000 + ["0.5"], pl.Float64, [1] * 2000 + [0.5]),
        (["n/a", "TRUE", "false"], pl.Boolean, [None, True, False]),
        (["2024-02-29", "null"], pl.Date, [date(2024, 2, 29), None]),
        (
            ["2024-01-02", "2024-01-02 03:04", "2024-01-02 03:04:05.5"],
            pl.Datetime("us"),
            [datetime(2024, 1, 2, *time) for time in [(), (3, 4), (3, 4, 5, 500_000)]],
        ),
        (
            ["2024-01-02T03:00Z", "2024-01-02 05:00:00+02:00"],
            pl.Datetime("us", "UTC"),
            [datetime(2024, 1, 2, 3, tzinfo=UTC)] * 2,
        ),
        (["", ""], pl.String, [None, None]),
    ],
)
def test_types(write, cells, dtype, values):
    x = read_table(write(column(*cells)))["x"]
    assert (x.dtype, x.to_list()) == (dtype, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["EU", "NA", "None", "?"],
        ["01234", "56789"],
        ["12345678901234567890", "12345678901234567891"],
        ["2", "3", "4", "5more"] * 5,
        ["true", "false", "maybe"] * 5,
        ["36 months", "60 months"],
    ],
)
def test_text_stays_as_typed(write, cells):
    assert read_table(write(column(*cells)))["x"].to_list() == cells


@pytest.mark.parametrize(
    ("cells", "row"),
    [
        (["10", "20", "ten", "40"], 3),
        ([*range(20), *["unknown"] * 30], 21),
        (["1,5", "2,25"], 1),
        (["950", "1,234"], 2),
        (["$5", "$6.50"], 1),
        ([f"{n} kg" for n in range(30)], 1),
        (["01/02/2024", "03/04/2024"], 1),
        (["2 Jan 2024", "3 Feb 2024"], 1),
        (["2024-02-28", "2024-02-30"], 2),
        (["true", "false", "ture"], 3),
    ],
)
def test_a_column_that_would_silently_become_text_is_refused(write, cells, row):
    path = write(column(*cells))
    with pytest.raises(DataError, match=r"--categorical x\.") as error:
        read_table(path)
    assert f"row {row}, column 'x': '{cells[row - 1]}'" in str(error.value)
    for categorical in (["x"], "all"):
        assert read_table(path, categorical=categorical)["x"].to_list() == [*map(str, cells)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (",,", "empty"),
        (" \n\n", "empty"),
        (b"PK\x03\x04\x00\x00\x08\x00", "binary"),
        (b"PAR1\x00\x15\x04", "Parquet file is damaged"),
        pytest.param(gzip.compress(b"a,b\n1,2\n")[:-6], "gzip file is damaged", id="gzip"),
        ("a, a\n1,2\n", "named 'a'"),
        ("a,b,c\n1,2,3\n4,5\n", "line 3 has 2 cells"),
        ('\na,b\n"x,\ny",2\n3\n', "line 5 has 1 cell,"),
        ("a,b\n1,2\n3,4,5\n", "line 3 has 3 cells"),
        ('a,b\n1,"x\n2,y\n', "line 2 has a quote"),
        ("1,2\n3,4\n", "holds numbers"),
        ("5.1,3.5,setosa\n4.9,3.0,virginica\n", "holds numbers"),
        ("a,b\nx,y\na,b\n", "remove its repeats"),
        ("Sales\na,b\n1,2\n", "title"),
        ("Sales\na;b\n1;2\n", "title"),
        ("Sales,\na,b\n1,2\n", "title"),
        ("a,n,b\nx,1,p\ny,2,q\nTotal,3,\n", "last row"),
        ("a;b\n950;x\n3.750;y\n", "'3.750' may have a decimal point or a thousands"),
        ("w, kg;h, cm\n1,5;2,5\n3,5;4\n", "'1,5' is not a plain number"),
        (column("2024-01-02 03:00", "2024-01-02 03:00Z"), "no time zone"),
    ],
)
def test_errors_name_the_cause(write, content, message):
    with pytest.raises(DataError, match=message):
        read_table(write(content))


def test_paths_are_literal_and_local(write, tmp_path):
    write("a\n2\n", "t1.csv")
    assert read_table(write("a\n1\n", "t[1].csv")).rows() == [(1,)]
    with pytest.raises(DataError, match=r"absent\.csv: no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="no such file"):
        read_table((tmp_path / "t1.csv").as_uri())
    with pytest.raises(DataError, match="folder"):
        read_table(tmp_path)


def test_names(write):
    assert read_table(write("*,^a$\n1,2\n")).to_dicts() == [{"*": 1, "^a$": 2}]
    assert read_table(write("a,b\n")).shape == (0, 2)
    assert read_table(write(",a\n0,x\n")).columns == ["column_1", "a"]
    assert read_table(write("0,1,label\n3,4,x\n")).columns == ["0", "1", "label"]


def test_an_inch_mark_is_not_a_quote(write):
    assert read_table(write('a,b\n5" nail,1\n6" nail,2\n'))["a"].to_list() == ['5" nail', '6" nail']


def test_read_as_follows_the_kinds(write):
    path = write("code,n,ok,day,at,note,note\n12,007,True,?,2024-01-02,1,x\n")
    kinds = {"code": "text", "n": "number", "ok": "boolean", "day": "date", "at": "datetime"}
    table = read_as(path, kinds | {"absent": "number"})
    assert table.row(0) == ("12", 7.0, True, None, datetime(2024, 1, 2), "1", "x")
    assert table.dtypes[:5] == [pl.String, pl.Float64, pl.Boolean, pl.Date, pl.Datetime("us")]


@pytest.mark.parametrize("kind", ["number", "boolean", "date", "datetime"])
def test_read_as_names_a_cell_that_does_not_fit(write, kind):
    with pytest.raises(DataError, match="row 2, column 'x': 'soon'"):
        read_as(write(column("", "soon")), {"x": kind})
    assert read_as(write("x\n"), {"x": kind}).shape == (0, 1)


def test_a_blank_line_in_one_column_is_a_gap(write):
    assert read_as(write("x\n1\n\n3\n\n"), {"x": "number"})["x"].to_list() == [1, None, 3]


def test_parquet_is_as_stored_and_imports_no_csv_library(tmp_path):
    path = tmp_path / "t.parquet"
    table = pl.DataFrame({"a": pl.Series([1.5], dtype=pl.Float32), "b": [" 1"]})
    table.write_parquet(path)
    assert_frame_equal(read_table(path), table)
    assert_frame_equal(read_as(path, {"b": "number"}), table)
    script = (
        "import sys; from hornbeam.data.files import read_table; read_table(sys.argv[1]);"
        "assert not {'clevercsv', 'charset_normalizer'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_one_kind_of_separator_needs_no_detector(write):
    script = (
        "import sys; from hornbeam.data.files import read_table;"
        "assert read_table(sys.argv[1]).columns == ['a,b', 'c'] and 'clevercsv' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, write('"a,b";c\nx,y;1\n')], check=True)


@pytest.fixture
def from_pandas(write):
    table = pd.DataFrame(
        {
            "size": pd.Categorical(["large", "small", None], ["small", "medium", "large"], True),
            "code": pd.Categorical([3, 1, 2]),
            "*": pd.Categorical(["", "a", " "]),
            "day": pd.PeriodIndex(["2024-02-03", "1969-12-31", None], freq="D"),
            "month": pd.PeriodIndex(["2024-02", "1969-12", None], freq="M"),
            "quarter": pd.PeriodIndex(["2024Q2", "1969Q4", None], freq="Q"),
        },
        index=pd.MultiIndex.from_arrays([[5, 3, 9], list("uvw")], names=[None, "id"]),
    )
    return write(table.to_parquet(row_group_size=2), "t.parquet")


def test_parquet_follows_the_notes_of_pandas(from_pandas):
    table = read_table(from_pandas)
    assert table.columns == ["id", "size", "code", "*", "day", "month", "quarter"]
    assert table.dtypes[1:3] == [pl.Enum(["small", "medium", "large"]), pl.Categorical]
    assert table.rows() == [
        ("u", "large", "3", None, date(2024, 2, 3), date(2024, 2, 1), date(2024, 4, 1)),
        ("v", "small", "1", "a", date(1969, 12, 31), date(1969, 12, 1), date(1969, 10, 1)),
        ("w", None, "2", None, None, None, None),
    ]


def test_an_order_is_not_lost_in_silence(from_pandas, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.warns(HornbeamWarning, match="'size' is read without its order"):
        read_table(from_pandas)


WORDS = st.text("ab é,;|\t\"'\\\n", max_size=8).map(lambda inner: f"w{inner}z")
ROWS = st.tuples(
    st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False), st.booleans(), st.dates()
)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    rows=st.lists(st.tuples(ROWS, st.none() | WORDS), min_size=1, max_size=6),
    separator=st.sampled_from(",\t|"),
    blank_line=st.booleans(),
)
def test_round_trip(tmp_path_factory, rows, separator, blank_line):
    rows = [(*values, word) for values, word in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([list("ifbds"), *[[]] * blank_line, *rows])
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    path.write_bytes(text.getvalue().encode())
    assert read_table(path).rows() == rows


@pytest.mark.parametrize(("symbol", "encoding"), [("±", "utf-8"), ("½", "utf-8"), ("€", "cp1252")])
def test_a_lone_symbol_is_read_as_it_was_written(tmp_path, symbol, encoding):
    path = tmp_path / "symbols.csv"
    path.write_bytes(f"a,b\n{symbol},x\n".encode(encoding))
    assert read_table(path)["a"].to_list() == [symbol]
