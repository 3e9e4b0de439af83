"""A Dask DataFrame gets the answers and the judgement that the same table gets in memory."""

import dataclasses
from itertools import pairwise
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import hornbeam
from hornbeam.errors import DataError, UnseenWarning

PENGUINS = pd.read_csv(Path(__file__).parents[1] / "examples" / "penguins.csv")
PENGUINS.index = PENGUINS.index * 3 + 7
X, Y = PENGUINS.drop(columns="species"), PENGUINS["species"]
AMOUNTS = 1e9 + pd.Series(np.random.default_rng(0).normal(size=len(Y)), Y.index) + Y.str.len()


def split(table):
    """Uneven partitions, two of them empty. The rows are sorted by class."""
    cuts = [0, 0, 5, 100, 100, *range(120, 340, 30), len(table)]
    parts = [table.iloc[start:stop] for start, stop in pairwise(cuts)]
    return dd.from_delayed([dask.delayed(part) for part in parts], meta=table.iloc[:0])


def numbers(found):
    if dataclasses.is_dataclass(found):
        found = dataclasses.astuple(found)
    return [n for each in found for n in numbers(each)] if isinstance(found, tuple) else [found]


@pytest.fixture(autouse=True)
def _no_client():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.mark.parametrize("name", ["CART", "C45", "BCT", "CN2"])
def test_each_partition_gets_its_answers(name):
    fitted = getattr(hornbeam, f"{name}Classifier")().fit(X, Y)
    rows = split(PENGUINS[PENGUINS.columns[::-1]])
    for method in ("predict", "apply", "predict_proba", "predict_log_proba"):
        lazy = getattr(fitted, method)(rows)
        found = lazy.compute()
        assert found.index.equals(X.index)
        assert np.all(found.dtypes == lazy.dtypes)
        np.testing.assert_array_equal(found.to_numpy(), getattr(fitted, method)(X))
    assert list(found.columns) == list(fitted.classes_)
    assert fitted.score(rows, "species") == pytest.approx(fitted.score(X, Y))


@pytest.mark.parametrize("labels", [Y == "Adelie", Y.str.len().astype("int8"), Y.str.len() * 1.0])
def test_labels_come_back_as_given(labels):
    found = hornbeam.CARTClassifier(prune=False).fit(X, labels).predict(split(X)).compute()
    pd.testing.assert_series_equal(found, labels, check_names=False)


def test_a_version_space_gives_its_status():
    table = pd.DataFrame({"sky": ["sun", "rain", "sun", "rain"], "air": list("wccw")})
    space = hornbeam.CandidateElimination().fit(table[:2], ["yes", "no"])
    rows = dd.from_pandas(table, npartitions=3)
    assert list(space.status(rows).compute()) == ["yes", "no", "undecided", "undecided"]
    np.testing.assert_array_equal(space.predict_proba(rows).compute(), space.predict_proba(table))


def test_a_missing_column_is_refused_before_any_work():
    model = hornbeam.CARTClassifier().fit(X, Y).model_
    with pytest.raises(DataError, match="lacks columns that the model needs: 'island'"):
        model.predict(split(X.drop(columns="island")))


@pytest.mark.parametrize("scale", [None, 1, 0.37, 1e300])
@pytest.mark.parametrize("regression", [False, True])
def test_partitions_are_judged_as_one_table(scale, regression):
    y = AMOUNTS if regression else Y
    fitted = (hornbeam.CARTRegressor if regression else hornbeam.C45Classifier)().fit(X, y)
    y = y.mask(y.index % 11 == 0)
    y = y if regression else y.mask(y.index % 17 == 0, "Emperor")
    weights = scale and pd.Series(np.arange(len(y)) // 9 * float(scale), y.index)
    found = hornbeam.assess(fitted, split(X), split(y), scale and split(weights))
    assert numbers(found) == pytest.approx(numbers(hornbeam.assess(fitted, X, y, weights)))
    assert found.unlabelled == y.isna().sum()


def test_a_client_does_the_work_and_unseen_values_are_counted_once(client):
    fitted = hornbeam.CARTRegressor(categorical="island").fit(X[["island"]], AMOUNTS)
    table = X[["island"]].replace("Biscoe", "Elsewhere")
    with dask.config.set(scheduler=client), pytest.warns(UnseenWarning) as caught:
        found = fitted.score(split(table), split(AMOUNTS))
    unseen = [each.message.counts for each in caught if each.category is UnseenWarning]
    assert unseen == [{"island": (X["island"] == "Biscoe").sum()}]
    assert found == pytest.approx(fitted.score(table, AMOUNTS))
    lazy = fitted.predict(split(X))
    np.testing.assert_array_equal(client.compute(lazy).result(), fitted.predict(X))
