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

from hornbeam import read_table
from hornbeam.errors import DataError, HornbeamWarning
from hornbeam.read import delimited
from hornbeam.read.clean import read_clean
from hornbeam.read.options import Reading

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
        '  town   n\nZürich 1 \n"Genève" 2\n',
        "'town','n'\n'Zürich',1\n'Genève',2\n",
        "Towns, by size\n\ntown;n\nZürich;1\nGenève;2\n",
        "Towns,,\n,town,n\n,Zürich,1\n,town,n\n,Genève,2\n",
        "town,n\nZürich,1\n\ufefftown,n\nGenève,2\n",
        "sep=;\ntown;n\nZu\u0308rich;1\nGene\u0300ve;2\n",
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
        (["1", "#WERT!", "#NV", "Err:502", "n.a"], pl.Int64, [1, None, None, None, None]),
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
        (["EU", "NA", "None", "?", "#N/A"], pl.String, ["EU", "NA", "None", None, None]),
        (
            ["Yes", "yes", "YES", "yes", "m", "M", "Aa", "aa"],
            pl.String,
            ["yes"] * 4 + ["m", "M", "Aa", "aa"],
        ),
        (["1,5", "1.234,25", "1,125", "n/a"], pl.Float64, [1.5, 1234.25, 1.125, None]),
        (["950", "1,234", "1,234,567", "12,34,567"], pl.Int64, [950, 1234, 1234567, 1234567]),
        (["1 234,5", "1'234,5", "\u22122", "(3)", "4-"], pl.Float64, [1234.5, 1234.5, -2, -3, -4]),
        (["$5", "-$6.50", "$1,000.25"], pl.Float64, [5, -6.5, 1000.25]),
        (["7%", "12.5 %"], pl.Float64, [0.07, 0.125]),
        (["01/02/2024", "25/2/24"], pl.Date, [date(2024, 2, 1), date(2024, 2, 25)]),
        (["01/02/2024", "2-25-2024"], pl.Date, [date(2024, 1, 2), date(2024, 2, 25)]),
        (
            ["1.2.2024", "2024/2/1", "1 Feb 2024", "01-FEB-24", "Thursday, February 1st, 2024"],
            pl.Date,
            [date(2024, 2, 1)] * 5,
        ),
        (
            ["2/25/2024 12:05 AM", "2/25/2024 1:05:09 pm"],
            pl.Datetime("us"),
            [datetime(2024, 2, 25, 0, 5), datetime(2024, 2, 25, 13, 5, 9)],
        ),
    ],
)
def test_types(write, cells, dtype, values):
    x = read_table(write(column(*cells)))["x"]
    assert (x.dtype, x.to_list()) == (dtype, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["1.2.3", "2.10.1", "10.0.0.1"],
        ["10-19", "20-29", "0-9"],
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
        (["$5", "€6.50"], 2),
        (["5%", "0.06"], 2),
        ([f"{n} kg" for n in range(30)], 1),
        (["2024-02-28", "2024-02-30"], 2),
        (["true", "false", "ture"], 3),
    ],
)
def test_a_column_that_would_silently_become_text_is_refused(write, cells, row):
    path = write(column(*cells))
    with pytest.raises(DataError, match="--categorical x") as error:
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
        (b"PK\x03\x04\x00\x00\x08\x00", "not a workbook"),
        (b"\x89PNG\x00\x00\x08\x00", "binary"),
        (b"PAR1\x00\x15\x04", "Parquet file is damaged"),
        pytest.param(gzip.compress(b"a,b\n1,2\n")[:-6], "gzip file is damaged", id="gzip"),
        ("a, a\n1,2\n", "named 'a'"),
        ('a,b\n1,"x\n2,y\n', "line 2 has a quote"),
        ('\na,b\n"x,\ny",2\n3\n', r"row 2 \(line 5\) ends before column 'b'"),
        (column("1,5", "2.5", "3,25"), "row 2, column 'x': '2.5' is not written as other"),
        (column("25/1/2024", "1/26/2024", "27/1/2024"), "row 2, column 'x': '1/26/2024' is not"),
        ("a,b\n" + "x" * 200_000 + ",1\n", "bytes in"),
        ("," * 100_001 + "a\n", "100,000 columns"),
        (column("2024-01-02 03:00", "2024-01-02 03:00Z"), "no time zone"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_errors_name_the_cause(write, content, message):
    with pytest.raises(DataError, match=message):
        read_table(write(content))


@pytest.mark.parametrize(
    ("content", "message", "options", "values"),
    [
        (
            column("01/02/2024"),
            "row 1, column 'x'.*--dates",
            {"dates": "day-first"},
            [date(2024, 2, 1)],
        ),
        ("x;y\n950;a\n3.750;b\n", "row 2, column 'x'.*--decimal", {"decimal": ","}, [950, 3750]),
        (
            column("24-01-31"),
            "may begin with its year",
            {"dates": "day-first"},
            [date(2031, 1, 24)],
        ),
        ("x;y\n1,250;a\n", "row 1, column 'x'.*--decimal", {"decimal": ","}, [1.25]),
        (column(1, 2, "ten"), "row 3, column 'x'.*--missing ten", {"missing": "ten"}, [1, 2, None]),
        (column(1, 2, "ten"), "row 3", {"numeric": "x"}, [1, 2, None]),
        (column(*(f"{n} kg" for n in range(30))), "--numeric x", {"numeric": "x"}, [*range(30)]),
        ("x,y\ncm,\n1,a\n2,b\n", "row 1, column 'x'.*--skip-row 1", {"skip_rows": 1}, [1, 2]),
        (
            "t,x\na,1\nb,2\nTotal,3\n",
            "row 3, column 't'.*--skip-row 3",
            {"skip_rows": [-1]},
            [1, 2],
        ),
        (
            "x,y\n1,a\n2,b\n3,a\n4,b\n10,\n",
            "row 5, column 'x'",
            {"skip_rows": []},
            [1, 2, 3, 4, 10],
        ),
        ("x,y,z\n1,2,3\n4,5\n", "row 2 .*column 'z'.*--pad-rows", {"pad_rows": True}, [1, 4]),
        ("x,y\n1,2\n3,4,5\n", "row 2 .*'y'.*--skip-row 2", {"skip_rows": 2}, [1]),
        ("x,y,u,v\nx,y,a,b\np,q,c,d\n", "--header", {"header": True}, ["x", "p"]),
    ],
)
def test_an_option_settles_each_doubt(write, content, message, options, values):
    with pytest.raises(DataError, match=message):
        read_table(write(content))
    assert read_table(write(content), **options)["x"].to_list() == values


def test_one_column_settles_the_doubt_in_another(write):
    table = read_table(write("a;b;c;d\n1,5;1.234;01/02/2024;13/01/2024\n"))
    assert table.row(0) == (1.5, 1234, date(2024, 2, 1), date(2024, 1, 13))


@pytest.mark.parametrize(
    "content", ["1,2\n3,4\n", "5.1,setosa\n4.9,virginica\n", "a,x\nb,x\na,y\n", "?,7\n1,8\n"]
)
def test_a_first_line_of_data_is_a_row(write, content):
    with pytest.warns(HornbeamWarning, match="looks like data"):
        table = read_table(write(content))
    assert (table.columns, table.height) == (["column_1", "column_2"], content.count("\n"))
    assert read_table(write(content), header=True).height == table.height - 1


@pytest.mark.parametrize(
    "last",
    ["", "2.5,7,a,1", "NA,?,b,0", ",,,", "2,7.5,A,0", '2.5,7, "a",1', "x,n,word,y", "2.5,7,c,"],
)
def test_the_short_cut_for_large_files_changes_nothing(write, monkeypatch, last):
    rows = "".join(f"{n / 7},{n % 50},{'ab'[n % 2]} ,{n % 2}\n" for n in range(50_000))
    path = write(f"x,n,word,y\n{rows}{last}\n".removesuffix("\n" * (not last)))
    assert (read_clean(path, Reading()) is not None) == (last in ("", "2.5,7,a,1", "2.5,7,c,"))
    quick = read_table(path)
    monkeypatch.setattr("hornbeam.read.files.read_clean", lambda *_: None)
    assert_frame_equal(quick, read_table(path))


def test_a_file_that_unpacks_to_too_much_is_refused(write, monkeypatch):
    monkeypatch.setattr("hornbeam.read.source.MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(DataError, match="1,000 bytes when unpacked"):
        read_table(write(gzip.compress(b"a,b\n" * 1000)))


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
    assert read_table(write(",a\n0,x\n")).columns == ["", "a"]
    assert read_table(write("0,1,label\n3,4,x\n")).columns == ["0", "1", "label"]


@pytest.mark.parametrize(
    "content",
    ["Sales, by town\nx,z,y\n1,2,a\n3,4,b\n", "Made:,today,,\nx,z,w,y\nu,v,k,a\nt,v,k,b\n"],
)
def test_a_title_of_several_cells(write, content):
    assert read_table(write(content))["y"].to_list() == ["a", "b"]


@pytest.mark.parametrize("first", ["x,z,,", "1,2,,"])
def test_a_short_first_row_above_data_is_no_title(write, first):
    assert read_table(write(f"{first}\n3,4,5,a\n6,7,8,b\n")).height == 2 + first[0].isdigit()


def test_single_quotes_after_the_first_column(write):
    assert read_table(write("n,a\n1,'x, y'\n2,z\n"))["a"].to_list() == ["x, y", "z"]


def test_an_inch_mark_is_not_a_quote(write):
    assert read_table(write('a,b\n5" nail,1\n6" nail,2\n'))["a"].to_list() == ['5" nail', '6" nail']


def test_parquet_is_as_stored_and_imports_no_csv_library(tmp_path):
    path = tmp_path / "t.parquet"
    table = pl.DataFrame({"a": pl.Series([1.5], dtype=pl.Float32), "b": [" 1"]})
    table.write_parquet(path)
    assert_frame_equal(read_table(path), table)
    script = (
        "import sys; from hornbeam import read_table; read_table(sys.argv[1]);"
        "assert not {'clevercsv', 'charset_normalizer'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_one_kind_of_separator_needs_no_detector(write):
    script = (
        "import sys; from hornbeam import read_table;"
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
    assert read_table(path, merge_spellings=False, skip_rows=()).rows() == rows


@pytest.mark.parametrize(("symbol", "encoding"), [("±", "utf-8"), ("½", "utf-8"), ("€", "cp1252")])
def test_a_lone_symbol_is_read_as_it_was_written(tmp_path, symbol, encoding):
    path = tmp_path / "symbols.csv"
    path.write_bytes(f"a,b\n{symbol},x\n".encode(encoding))
    assert read_table(path)["a"].to_list() == [symbol]


@pytest.mark.parametrize("separator", "\t|,")
def test_a_decimal_comma_makes_dots_group_digits(write, separator):
    path = write(f'a{separator}b\n"1,5"{separator}1.234\n2{separator}950\n')
    assert read_table(path)["b"].to_list() == [1234, 950]
    path = write(f"a{separator}b\n1{separator}1.234\n")
    assert [read_table(path, decimal=mark)["b"][0] for mark in ".,"] == [1.234, 1234]


@pytest.mark.parametrize(("filler", "message"), [(b"a", "in one cell"), (b"a,", "columns")])
def test_an_endless_line_is_refused_before_it_is_unpacked(write, monkeypatch, filler, message):
    monkeypatch.setattr("hornbeam.read.source._BLOCK", 1 << 18)
    cut_short = gzip.compress(filler * (1 << 20))[:-6]
    with pytest.raises(DataError, match=message):
        read_table(write(cut_short))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.lists(st.text(" \ta\x0b\u00a0", max_size=3), min_size=2, max_size=2), min_size=1)
)
def test_cells_are_trimmed_whether_or_not_the_text_shows_padding(rows):
    grid = delimited.split("\n".join(map(",".join, rows)), delimited.Dialect(","))
    assert grid.cells.rows() == [tuple(cell.strip() or None for cell in row) for row in rows]
