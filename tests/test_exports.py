"""Every export, in its own runtime, gives the answers of `predict`."""

import datetime as dt
import os
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import onnx
import onnxruntime
import polars as pl
import psycopg
import pytest
import sqlglot
from test_cli import PENGUINS, run  # noqa: F401

import hornbeam
from hornbeam.export.check import load_sqlite, onnx_inputs
from hornbeam.export.sql import DIALECTS

WORDS = ["Bo's", "a,b", "3 m", 'q"\\', "", "%s\n--", "Bo'S"]
LABELS = np.array(["<5", "R&D", "it's"])
ORDER = ["low", "mid", "high"]
LEARNERS = {
    "id3": hornbeam.ID3Classifier(max_conditions=60),
    "c45": hornbeam.C45Classifier(prune=False, max_conditions=40),
    "c45-costs": hornbeam.C45Classifier(subsets=True, costs={"R&D": {"<5": 3.5}}),
    "cart": hornbeam.CARTClassifier(prune=False, class_weight="balanced"),
    "regression": hornbeam.CARTRegressor(prune=False, max_depth=5),
    "bct": hornbeam.BCTClassifier(prune=False),
    "list": hornbeam.CN2Classifier(prune=False),
    "set": hornbeam.CN2Classifier(
        ordered=False, criterion="laplace", max_selectors=2, class_weight={"<5": 4}
    ),
    "aq": hornbeam.AQClassifier(prune=False),
    "root": hornbeam.C45Classifier(max_depth=0),
    "find-s": hornbeam.FindS(),
    "space": hornbeam.CandidateElimination(),
}


def table(seed, n_rows, *, new):
    """New rows lie on a finer grid, which holds the thresholds, and have values never seen."""
    rng, steps = np.random.default_rng(seed), 20 if new else 1

    def grid(size):
        return rng.integers(-steps * new, size * steps + 1, n_rows) / steps

    def choice(values, extra=()):
        values = [*values, *extra * new]
        return [values[at] for at in rng.integers(len(values), size=n_rows)]

    def beside(values):
        return np.nextafter(
            values, values + rng.integers(-new, 1 + new, n_rows).astype(values.dtype)
        )

    start = dt.datetime(2024, 1, 1)
    columns = {
        'my "col"': beside(np.round(grid(8) / 10 - 0.3, 3)),
        "select": beside(np.round(grid(6) / 10 + 0.1, 3).astype(np.float32)),
        "far": choice([-np.inf, -1e300, 0.0, np.inf, np.nan], (5e299, -1.0)),
        "word's": choice(WORDS, ("new",)),
        "code": choice(["1", "02", "2"], ("3",)),
        "n": choice([1, 2, 5], (3,)),
        "ok": choice([True, False]),
        "rank": pl.Series(choice(ORDER), dtype=pl.Enum(ORDER)),
        "day": [start.date() + dt.timedelta(int(days)) for days in grid(9)],
        "at": [start + dt.timedelta(seconds=seconds) for seconds in grid(5) / 2],
        "zoned": [start.replace(tzinfo=dt.UTC) + dt.timedelta(hours=hours) for hours in grid(5)],
    }
    frame = pl.DataFrame(columns)
    return pl.DataFrame([each.scatter(rng.choice(n_rows, n_rows // 12), None) for each in frame])


@cache
def case(name, seed):
    X, rng = table(seed, 150, new=False), np.random.default_rng(seed)
    signal = (X['my "col"'].fill_null(0) > 0).cast(int) + X["word's"].is_in(WORDS[:3]).fill_null(
        True
    )
    y = LABELS[np.where(rng.random(150) < 0.4, rng.integers(3, size=150), signal)]
    if name == "regression":
        y = signal.to_numpy() + rng.normal(size=150)
    if name in ("find-s", "space"):
        inside = X["select"].is_between(0.15, 0.55) & X["ok"] & (X["day"] > dt.date(2024, 1, 2))
        y = inside.fill_null(False).to_numpy()
    estimator = LEARNERS[name].set_params(categorical=["n"])
    return estimator.fit(X, y).model_, pl.concat([X, table(seed + 100, 600, new=True)])


def in_python(model, rows):
    module = {}
    exec(hornbeam.to_python(model), module)
    rows = rows.to_dicts()
    rates = [[*module["predict_proba"](row).values()] for row in rows if model.gives_rates]
    return list(map(module["predict"], rows)), rates


def in_onnx(model, rows):
    graph = hornbeam.to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    answers, *rates = session.run(None, onnx_inputs(model, rows))
    return answers.tolist(), rates and rates[0]


def from_sql(database, model, rows, dialect):
    query = hornbeam.to_sql(model, "data", dialect, proba=model.gives_rates)
    found = [row[rows.width :] for row in database.execute(query).fetchall()]
    answers = [row[0] if model.schema.classes else float(row[0]) for row in found]
    return answers, np.array([row[1:] for row in found], float)


def in_duckdb(model, rows):
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'Asia/Tokyo'")
        database.execute("SET threads = 1")  # an IN may become a join, and threads reorder its rows
        database.register("data", rows)
        return from_sql(_Answers(database, rows), model, rows[:, :0], "duckdb")


class _Answers:
    """Leaves out the table's own columns, whose zones DuckDB would need pytz to return."""

    def __init__(self, database, rows):
        self.execute = lambda query: database.execute(
            f"SELECT COLUMNS('^(prediction|p_.*)$') FROM ({query})"
        )


def in_sqlite(model, rows):
    with closing(sqlite3.connect(":memory:")) as database:
        load_sqlite(database, rows)
        return from_sql(database, model, rows, "sqlite")


def in_postgres(model, rows):
    if "HORNBEAM_POSTGRES" not in os.environ:
        pytest.skip("needs a PostgreSQL server: set HORNBEAM_POSTGRES to its connection string")
    types = {
        pl.Float64: "float8",
        pl.Float32: "real",
        pl.Int64: "int",
        pl.Boolean: "bool",
        pl.Date: "date",
    }
    types |= {pl.Datetime("us"): "timestamp", pl.Datetime("us", "UTC"): "timestamptz"}
    names = (
        f"{psycopg.sql.Identifier(c.name).as_string()} {types.get(c.dtype, 'text')}" for c in rows
    )
    with psycopg.connect(
        os.environ["HORNBEAM_POSTGRES"], options="-c TimeZone=Asia/Tokyo -c jit=off"
    ) as database:
        database.execute(f"CREATE TEMPORARY TABLE data ({', '.join(names)})")
        with database.cursor().copy("COPY data FROM STDIN") as copy:
            for row in rows.iter_rows():
                copy.write_row(row)
        return from_sql(database, model, rows, "postgres")


RUNTIMES = [in_python, in_onnx, in_duckdb, in_sqlite, in_postgres]


def agrees(runtime, model, rows):
    answers, rates = runtime(model, rows)
    assert answers == model.predict(rows).tolist()
    if model.gives_rates:
        np.testing.assert_allclose(rates, model.predict_proba(rows), rtol=0, atol=1e-12)


@pytest.mark.parametrize("runtime", [in_duckdb, in_postgres])
@pytest.mark.parametrize("name", ["c45", "c45-costs", "set"])
def test_sql_with_named_weights(name, runtime, monkeypatch):
    monkeypatch.setattr("hornbeam.export.sql._MOST_COPIES", 0)
    monkeypatch.setattr("hornbeam.export.sql._MOST_COPIES_EACH", 0)
    model, rows = case(name, 0)
    assert "_hornbeam_1" in hornbeam.to_sql(model, dialect=runtime.__name__.removeprefix("in_"))
    agrees(runtime, model, rows)


def test_sql_of_many_classes_and_gaps_tests_each_leaf_once():
    values = np.arange(600.0)
    values[::3] = np.nan
    data = pl.DataFrame({"_Hornbeam_0": values})
    model = hornbeam.C45Classifier(prune=False).fit(data, np.arange(600) // 15).model_
    query = hornbeam.to_sql(model)
    assert query.count("CASE") <= 2 * model.n_leaves
    found = duckdb.sql(query).pl()
    assert found.columns == ["_Hornbeam_0", "prediction"]
    assert found["prediction"].to_list() == model.predict(data).tolist()
    for dialect, words in {"bigquery": "EXCEPT (", "snowflake": "EXCLUDE ("}.items():
        query = hornbeam.to_sql(model, dialect=dialect)
        assert words in query
        assert sqlglot.parse_one(query, dialect).named_selects[-1] == "prediction"


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", LEARNERS)
def test_exports_agree_with_predict(name, seed, runtime):
    agrees(runtime, *case(name, seed))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", ["c45", "bct"])
def test_each_dialect_parses_and_keeps_text_whole(name, dialect):
    query = sqlglot.parse_one(hornbeam.to_sql(case(name, 0)[0], "my db.t;", dialect), dialect)
    texts = {each.name for each in query.find_all(sqlglot.exp.Literal, sqlglot.exp.Identifier)}
    assert {*WORDS[:4], *LABELS, 'my "col"', "my db", "t;"} <= texts


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_c45_divides_a_gap(runtime):
    model = (
        hornbeam.C45Classifier(prune=False)
        .fit({"x": [1] * 6 + [9] * 5}, list("aaaabbbbbbb"))
        .model_
    )
    answers, rates = runtime(model, pl.DataFrame({"x": [None, 1.0, 2.0]}))
    assert (answers, rates[0][1]) == (["b", "a", "b"], pytest.approx(7 / 11))


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize(
    "kind",
    [hornbeam.CARTClassifier(prune=False), hornbeam.C45Classifier(prune=False, min_samples_leaf=1)],
    ids=["cart", "c45"],
)
def test_a_very_deep_tree(runtime, kind):
    X = pl.DataFrame({"x": np.arange(1200.0)})
    weights = np.full(1200, 30)  # so that C4.5's smallest branch is one row
    model = kind.fit(X, np.arange(1200) % 2, weights).model_
    assert model.depth > 1000
    agrees(runtime, model, pl.DataFrame({"x": [0.0, 1, 599.5, 600, 1199, None]}))


@pytest.mark.parametrize("to", [["sql"], ["sql", "--dialect", "sqlite"], ["python"], ["onnx"]])
def test_the_command_checks_an_export(run, to, monkeypatch):  # noqa: F811
    run("fit", PENGUINS, "--learner", "c45", "--no-evaluate", "--out", "m.json")
    arguments = ("export", "m.json", "--to", *to, "--check", PENGUINS, "--out")
    code, _, err = run(*arguments, "good")
    assert (code, "every row: 344" in err, Path("good").exists()) == (0, True, True)
    monkeypatch.setattr(
        "hornbeam.export.forms._leaf_sum", lambda _: hornbeam.export.forms.Branches(0)
    )
    code, _, err = run(*arguments, "bad")
    assert (code, "the export differs on 1" in err, Path("bad").exists()) == (1, True, False)


def exact(X, y, **options):
    return hornbeam.C45Classifier(prune=False, min_samples_leaf=1, **options).fit(X, y).model_


HOURS = [dt.datetime(2024, 1, 1, hour) for hour in range(3)]


@pytest.mark.parametrize("runtime", RUNTIMES[:4])
@pytest.mark.parametrize(
    ("levels", "given"),
    [
        (["1", "2", "3"], [1.0, 2.0, 3.0]),
        (["1.0", "2.0", "3.0"], [1, 2, 3]),
        (["1.0", "True", "nan"], ["1", "true", "nan"]),
        ([2**60, 2**60 + 1, 2**60 + 2],) * 2,
        (HOURS, HOURS),
    ],
)
def test_a_category_is_known_in_another_type(runtime, levels, given):
    model = exact({"x": levels}, list("abc"), categorical=["x"])
    assert runtime(model, pl.DataFrame({"x": given}))[0] == list("abc")


def test_float32_categories():
    X = {"x": np.array([0.1, 0.2], np.float32)}
    model, module = exact(X, list("ab"), categorical=["x"]), {}
    exec(hornbeam.to_python(model), module)
    assert [module["predict"]({"x": value}) for value in X["x"]] == list("ab")
    assert in_duckdb(model, pl.DataFrame(X))[0] == list("ab")


def test_sqlite_reads_numbers_in_text_and_misses_an_absent_column():
    model = exact({"x": [2, 2, 10, 10, 10]}, list("aabbb"))
    assert in_sqlite(model, pl.DataFrame({"x": ["1", "10", "", "NaN"]}))[0] == list("abbb")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(model, pl.DataFrame({"z": [1]}))


def test_names_that_clash():
    X = pl.DataFrame({"prediction": [1, 2], "prediction_": [0, 0], "": [0, 0], "_": [0, 0]})
    model = exact(X, ["a", "A"])
    assert in_onnx(model, X)[0] == ["a", "A"]
    query = sqlglot.parse_one(hornbeam.to_sql(model, proba=True))
    assert query.named_selects == ["*", "prediction__", "p_A", "p_a_"]
    with pytest.raises(hornbeam.HornbeamError, match="only by case"):
        hornbeam.to_sql(exact({"x": [0, 0], "X": [1, 2]}, list("ab")))
    with pytest.raises(hornbeam.HornbeamError, match="needs a name"):
        hornbeam.to_sql(exact({"": [1, 2]}, list("ab")))


@pytest.mark.parametrize("runtime", RUNTIMES[:4])
def test_many_classes(runtime):
    model = exact({"x": [f"v{at}" for at in range(60)]}, np.arange(60))
    agrees(runtime, model, pl.DataFrame({"x": ["v1", "v59", None]}))


def test_bad_options_are_named():
    with pytest.raises(hornbeam.HornbeamError, match="dialect must be one of"):
        hornbeam.to_sql(case("cart", 0)[0], dialect="oracle")
    with pytest.raises(hornbeam.HornbeamError, match="no class probabilities"):
        hornbeam.to_sql(case("regression", 0)[0], proba=True)
