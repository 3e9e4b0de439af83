"""Tables as users have them, in every library."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hornbeam
from hornbeam import (
    BCTClassifier,
    C45Classifier,
    CARTClassifier,
    HornbeamError,
    HornbeamWarning,
    ID3Classifier,
)


def full_tree(X, y, **options):
    return CARTClassifier(prune=False, **options).fit(X, y)


def mixed_columns():
    rng = np.random.default_rng(0)
    start = dt.datetime(2024, 1, 1)
    makers = {
        "amount": lambda: round(rng.normal(), 2),
        "count": lambda: int(rng.integers(9)),
        "colour": lambda: ["red", "green", "blue"][rng.integers(3)],
        "flag": lambda: bool(rng.integers(2)),
        "day": lambda: start.date() + dt.timedelta(int(rng.integers(400))),
        "*": lambda: start + dt.timedelta(seconds=int(rng.integers(10**7))),
    }
    columns = {
        name: [None if rng.random() < 0.1 else make() for _ in range(300)]
        for name, make in makers.items()
    }
    return columns, rng.choice(["no", "yes"], 300).tolist()


FORMS = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars lazy": pl.LazyFrame,
    "arrow": pa.table,
    "records": lambda columns: pl.DataFrame(columns).to_dicts(),
}


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier, CARTClassifier, BCTClassifier])
@pytest.mark.parametrize("form", FORMS)
def test_every_library_gives_the_same_model_and_answers(kind, form):
    columns, y = mixed_columns()
    expected = kind(prune=False).fit(columns, y)
    kinds = [column.kind for column in expected.model_.schema.columns]
    assert kinds == ["number", "number", "nominal", "nominal", "date", "datetime"]
    table = FORMS[form](columns)
    assert kind(prune=False).fit(table, y).model_ == expected.model_
    assert (expected.predict_proba(table) == expected.predict_proba(columns)).all()


@pytest.mark.parametrize("form", [list, lambda rows: np.array(rows, object)])
def test_unnamed_rows_match_by_position(form):
    columns, y = mixed_columns()
    rows, named = form(list(zip(*columns.values(), strict=True))), full_tree(columns, y)
    assert full_tree(rows, y).model_.nodes.tobytes() == named.model_.nodes.tobytes()
    assert (named.predict(rows) == named.predict(columns)).all()


def test_columns_match_by_name_and_extra_ones_are_ignored():
    table = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [4.0, 3, 2, 1]})
    tree = full_tree(table, [0, 0, 1, 1])
    assert tree.predict(table[["b", "a"]].assign(note=[{}] * 4)).tolist() == [0, 0, 1, 1]
    with pytest.raises(HornbeamError, match=r"lacks .*'b'"):
        tree.predict(table[["a"]])


SIZES = ["small", "medium", "large"]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"size": pd.Categorical(SIZES, SIZES, ordered=True)}),
        pl.DataFrame({"size": pl.Series(SIZES, dtype=pl.Enum(SIZES))}),
        pa.table({"size": pa.DictionaryArray.from_arrays([0, 1, 2], SIZES, ordered=True)}),
        {"size": pd.Categorical(SIZES, SIZES, ordered=True)},
        {"size": pd.CategoricalIndex(SIZES, SIZES, ordered=True)},
    ],
)
def test_an_ordered_category_is_cut_in_its_order(table):
    tree = full_tree(table, ["a", "a", "b"])
    assert "size <= medium" in str(tree.model_)
    assert tree.predict({"size": SIZES[::-1]}).tolist() == ["b", "a", "a"]


@pytest.mark.parametrize(
    "labels",
    [
        np.array([3, -7], np.int8),
        np.array([1.0, 2.0], np.float32),
        np.array([True, False]),
        np.array(["b", "a"]),
        pd.Series(["b", "a"], dtype="category"),
        pl.Series([10**12, 5]),
        pa.array(["b", "a"]),
        ["1", "2"],
    ],
)
def test_labels_come_back_as_given(labels):
    found = full_tree([[0], [1]], labels).predict([[0], [1]])
    expected = np.asarray(labels).tolist()
    assert [(type(label), label) for label in found.tolist()] == [(type(e), e) for e in expected]
    assert found.dtype == labels.dtype if isinstance(labels, np.ndarray) else True


@pytest.mark.parametrize("codes", [[1, 2, 3], [1.0, 2.0, 3.0], ["1", "2", "3"], ["1.0", "2", "3"]])
@pytest.mark.filterwarnings("error")
def test_numbered_categories_match_however_they_are_typed(codes):
    tree = full_tree({"code": [1, 2, 3]}, ["a", "b", "a"], categorical=["code"])
    assert tree.model_.n_conditions == 1
    assert tree.predict({"code": codes}).tolist() == ["a", "b", "a"]


def test_unseen_values_are_counted_by_column():
    tree = full_tree({"c": ["x", "x", "y"]}, ["a", "a", "b"])
    with pytest.warns(HornbeamWarning, match="2 in 'c'"):
        assert tree.predict({"c": ["new", None, "newer", "y"]}).tolist() == ["a", "a", "a", "b"]


def test_time_zones_are_compared_as_moments():
    times = pd.Series(pd.to_datetime(["2024-01-01 10:00", "2024-01-01 14:00"], utc=True))
    tree = full_tree(pd.DataFrame({"t": times}), ["a", "b"])
    assert "t <= 2024-01-01 12:00 UTC" in str(tree.model_)
    tokyo = pd.DataFrame({"t": times.dt.tz_convert("Asia/Tokyo")})
    assert (
        tree.predict(tokyo).tolist() == tree.predict(pl.from_pandas(tokyo)).tolist() == ["a", "b"]
    )


def test_a_date_covers_its_whole_day():
    tree = full_tree(pd.DataFrame({"d": pd.to_datetime(["2024-01-01", "2024-01-02"])}), ["a", "b"])
    assert "d <= 2024-01-01 " in str(tree.model_)
    assert tree.predict({"d": [dt.datetime(2024, 1, 1, 23)]}).tolist() == ["a"]


def test_rows_of_weight_zero_leave_no_trace():
    X, y = {"c": ["x", "y", "z"], "n": [1, 2, 3]}, ["a", "b", "c"]
    without = ID3Classifier().fit({"c": ["x", "y"], "n": [1, 2]}, y[:2])
    assert ID3Classifier().fit(X, y, [1, 1, 0]).model_ == without.model_


def test_any_memory_layout_is_scored_alike():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 4))
    tree = full_tree(X[:500], rng.integers(2, size=500))
    expected = tree.predict(pl.DataFrame(X))
    for form in (X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], X.astype(">f8")):
        assert (tree.predict(form) == expected).all()
    assert tree.predict(X[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ({"x": []}, [], "no rows"),
        ({"x": [1, 2]}, [0], "2 rows, but y has 1"),
        ({"x": [1, 2]}, ["a", None], "missing .* row 2"),
        ({"x": [1, 2]}, [0.5, 1.5], "CARTRegressor"),
        ({"x": [1, 2]}, [1, "a"], "mixes numbers and text"),
        ({"x": [10, "?"]}, [0, 1], "'x' mixes numbers"),
        ({"x": [2**60, 2**60 + 1]}, [0, 1], "too close to tell apart"),
        (pl.DataFrame({"x": [2**60, 2**60 + 1, None]}), [0, 1, 1], "too close to tell apart"),
        ({"x": np.array([10**18, 10**18 + 1], "datetime64[ns]")}, [0, 1], "too close"),
        ({"x": [[1], [2]]}, [0, 1], "'x' holds list"),
        ([[1, 2], [3]], [0, 1], "row 2 has 1 values"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], "more than one column is named 'a'"),
        (pd.DataFrame({"x": [1, 2]}).to_dict(), [0, 1], "'x' is a dict, not a column"),
        ({"x": [1, 2]}, {0: "a", 1: "b"}, "'y' is a dict"),
        ({"x": ["a", "\udc80"]}, [0, 1], "'x' holds a lone surrogate"),
        ({"x": [None, "\udc80"]}, [0, 1], "'x' holds a lone surrogate"),
        ({"\udc80": [1, 2]}, [0, 1], "a name holds a lone surrogate"),
        ({"x": [1, 10**400]}, [0, 1], "too large for a 64-bit float"),
        ({"x": [dt.datetime(2024, 1, 1, tzinfo=z) for z in (None, dt.UTC)]}, [0, 1], "time zone"),
        ("table.csv", [0], "not str"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(X, y, message):
    with pytest.raises(HornbeamError, match=message):
        full_tree(X, y)


def test_text_among_numbers_at_prediction_is_named():
    with pytest.raises(HornbeamError, match=r"'x' held numbers .* 'many'"):
        full_tree({"x": [1, 2]}, [0, 1]).predict({"x": ["1", "many"]})


NAIVE = pd.to_datetime(["2024-01-01 00:00", "2024-01-02 10:30"])
ZONED = NAIVE.tz_localize("Asia/Tokyo")


@pytest.mark.parametrize("form", [pd.Series, list, lambda times: [*map(str, times)]])
@pytest.mark.parametrize(
    ("learnt", "other"), [(NAIVE, ZONED), (NAIVE.normalize(), ZONED), (ZONED, NAIVE)]
)
@pytest.mark.filterwarnings("error")
def test_times_with_and_without_a_zone_do_not_mix(learnt, other, form):
    tree = full_tree({"t": learnt}, ["a", "b"])
    assert tree.predict({"t": form(learnt)}).tolist() == ["a", "b"]
    assert len(tree.predict({"t": form(pd.DatetimeIndex([None], tz=other.tz))})) == 1
    with pytest.raises(HornbeamError, match=r"'t' had (a|no) time zone in training"):
        tree.predict({"t": form(other)})


@pytest.mark.parametrize("times", [NAIVE, NAIVE.normalize(), ZONED, NAIVE.tz_localize("UTC")])
@pytest.mark.filterwarnings("error")
def test_times_as_categories_have_one_spelling(times):
    forms = [times, pd.Categorical(times), list(times), pa.array(times).dictionary_encode()]
    trees = [full_tree({"t": form}, ["a", "b"], categorical="all") for form in forms]
    assert all(tree.model_ == trees[0].model_ for tree in trees)
    text = [*map(str, times)]
    assert trees[0].predict({"t": text}).tolist() == ["a", "b"]
    assert full_tree({"t": text}, ["a", "b"]).predict({"t": times}).tolist() == ["a", "b"]


@pytest.mark.parametrize("dtype", [float, int])
def test_numbered_columns_in_another_order_match_by_label(dtype):
    table = pd.DataFrame([[1, 9, 5], [9, 1, 5]], dtype=dtype)
    moved = table[[1, 2, 0]]
    assert full_tree(table, ["a", "b"]).predict(moved).tolist() == ["a", "b"]
    tree = full_tree(moved, ["a", "b"])
    assert tree.predict(table).tolist() == tree.predict(moved.to_numpy()).tolist() == ["a", "b"]


def test_codes_that_differ_in_spelling_stay_apart():
    tree = ID3Classifier().fit({"c": ["01", "1", "2", "1.10", "x", "x"]}, list("abcdee"))
    assert tree.predict({"c": ["01", "1", "1.0", "2.0"]}).tolist() == list("abbc")
    assert tree.predict({"c": [1, 2]}).tolist() == list("bc")
    with pytest.warns(HornbeamWarning, match="3 in 'c'"):
        assert tree.predict({"c": ["001", "02", "1.1"]}).tolist() == list("eee")


@pytest.mark.parametrize("form", [list, pl.Series, pa.array, lambda c: pd.array(c, "Int64")])
@pytest.mark.filterwarnings("error")
def test_large_codes_stay_exact_beside_a_gap(form):
    table = {"c": form([2**60 + 1, 2**60 + 2, None])}
    for learnt in (table, {"c": [2**60 + 1, 2**60 + 2, 2**60 + 2]}):
        tree = full_tree(learnt, list("abb"), categorical=["c"])
        assert tree.predict(table).tolist() == list("abb")
    apart = {"c": form([2**60, 2**61, None])}
    tree = full_tree(apart, list("abb"))
    assert tree.model_.schema.columns[0].kind == "number"
    assert tree.predict(apart).tolist() == list("abb")


CODES = pa.table({"c": pa.chunked_array([[3, 1], [None, 2]]).dictionary_encode()})


@pytest.mark.parametrize(
    "table",
    [CODES, CODES.to_pandas(types_mapper=pd.ArrowDtype), {"c": pd.Categorical([3, 1, None, 2])}],
)
def test_numbered_categories_are_not_cut(table):
    tree = full_tree(table, list("aabb"))
    column = tree.model_.schema.columns[0]
    assert (column.kind, column.levels) == ("nominal", (1, 2, 3))
    assert tree.predict({"c": [1, 2, 3]}).tolist() == list("aba")


@pytest.mark.parametrize("cells", [pd.Categorical([1.5, np.inf]), ["x", np.inf]])
@pytest.mark.filterwarnings("error")
def test_an_infinite_category_can_be_saved(cells, tmp_path):
    hornbeam.save(full_tree({"c": cells}, ["a", "b"], categorical=0), tmp_path / "m.json")
    assert hornbeam.load(tmp_path / "m.json").predict({"c": cells}).tolist() == ["a", "b"]


def test_a_label_that_is_no_class_is_reported():
    with pytest.warns(HornbeamWarning, match="costs names 'bb', which is ignored"):
        full_tree([[0], [1]], ["a", "b"], costs={"a": {"b": 2}, "bb": {"a": 9}})


def test_messages_allow_for_rows_of_weight_zero():
    X = [[0], [1], [2]]
    with pytest.raises(HornbeamError, match="weight 0"):
        CARTClassifier(costs=1 - np.eye(3)).fit(X, list("abc"), [0, 1, 1])
    for estimator in (CARTClassifier(), hornbeam.CARTRegressor()):
        with pytest.raises(HornbeamError, match="in row 3"):
            estimator.fit(X, [1, 2, None], [0, 1, 1])
