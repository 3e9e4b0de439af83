"""The model in words, and its file."""

import contextlib
import json
import random

import numpy as np
import pandas as pd
import pytest

import hornbeam
from hornbeam import BCTClassifier, C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from hornbeam.errors import HornbeamError, ModelError
from hornbeam.learn.tree import draft
from hornbeam.model.file import dumps, loads


def mixed_table(seed, n=120):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": rng.integers(20, size=n) / 4,
            "single": rng.normal(size=n).astype(np.float32),
            "letter": rng.choice(list("abcdefghij"), n),
            "size": pd.Categorical(rng.choice(list("SML"), n), list("SML"), ordered=True),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=n), "D"),
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(9**9, size=n), "ms"),
        }
    )
    return table.mask(rng.random(table.shape) < 0.1), rng.integers(3, size=n)


LEARNERS = {
    "id3": ID3Classifier(),
    "c45": C45Classifier(class_weight="balanced"),
    "c45-subsets": C45Classifier(subsets=True),
    "cart": CARTClassifier(prune=False, costs={0: {1: 3}}),
    "bct": BCTClassifier(prune=False, costs={0: {1: 3}}),
    "cart-regression": CARTRegressor(prune=False, max_depth=5),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_a_saved_model_comes_back_the_same(name, tmp_path):
    X, y = mixed_table(0)
    tree = LEARNERS[name].fit(X, y)
    hornbeam.save(tree, tmp_path / "m.json")
    model = hornbeam.load(tmp_path / "m.json")
    assert model == tree.model_
    assert str(model) == str(tree.model_)
    assert (model.predict(mixed_table(1)[0]) == tree.predict(mixed_table(1)[0])).all()
    lines = (tmp_path / "m.json").read_text().splitlines()
    assert sum('"counts"' in line or '"mean"' in line for line in lines) == len(model.nodes)


def passes(selector, value):
    if np.isnan(value):
        return selector.gap
    if selector.levels is not None:
        return value in selector.levels
    above = selector.above is None or value > selector.above
    return above and (selector.at_most is None or value <= selector.at_most)


@pytest.mark.parametrize("kind", [ID3Classifier, CARTClassifier])
@pytest.mark.parametrize("seed", range(5))
def test_following_the_selectors_reaches_the_leaf_that_predict_does(kind, seed):
    X, y = mixed_table(seed)
    model = kind(prune=False).fit(X[["x", "letter"]], y).model_
    levels = model.schema.columns[1].levels
    rows = [
        (x, letter)
        for x in [*np.arange(0, 5, 0.05).round(2), np.nan]
        for letter in [*levels, "new"]
    ]
    for (x, letter), leaf in zip(rows, model.apply(rows), strict=True):
        values, node = (x, levels.index(letter) if letter in levels else np.nan), 0
        while branches := model.branches(node):
            taken = [at for at, test in enumerate(branches) if passes(test, values[test.column])]
            (branch,) = taken or [at for at, test in enumerate(branches) if test.gap]
            node = model.nodes["first_child"][node] + branch
        assert node == leaf


def test_a_tree_in_words():
    X = {"income": [10, 20, 30, None, 80, 90, 90, 95], "job": list("aaaabbcc")}
    tree = CARTClassifier(prune=False).fit(X, pd.Series(list("nnnnyyny"), name="loan"))
    assert str(tree.model_).splitlines() == [
        "CART tree for loan: 3 conditions, 8 rows",
        "income <= 50 or missing -> n (4 rows)",
        "income > 50",
        "|   job = c",
        "|   |   income <= 92 or missing -> n (1 row)",
        "|   |   income > 92 -> y (1 row)",
        "|   job = b or missing or anything else -> y (2 rows)",
    ]


def test_a_long_value_set_is_printed_by_its_complement():
    letters = list("abcdefghij")
    tree = CARTClassifier(prune=False).fit({"c": letters}, [1] + [0] * 9)
    assert str(tree.model_).splitlines()[1:] == [
        "c = a -> 1 (1 row)",
        "c is missing or anything else -> 0 (9 rows)",
    ]
    tree.fit({"c": letters}, [1] + [0] * 9, sample_weight=[50] + [1] * 9)
    assert "c is a known value not in {a} -> 0" in str(tree.model_)


def test_control_codes_are_spelt_out():
    tree = ID3Classifier().fit({"c\n": ["\x1b[2J", "a,b"]}, ["<5", "R&D"])
    assert str(tree.model_).splitlines()[1:] == [
        '"c\\n" = "a,b" -> R&D (1 row)',
        '"c\\n" = "\\x1b[2J" or missing or anything else -> <5 (1 row)',
    ]


@pytest.mark.parametrize("kind", [ID3Classifier, CARTClassifier])
def test_a_tree_thousands_of_levels_deep(kind):
    X, y = np.arange(4000.0)[:, None], np.arange(4000) % 2
    model = loads(dumps(kind(prune=False).fit(X, y).model_))
    assert model.depth == 3999
    assert (model.predict(X) == y).all()
    assert len(str(model)) < 200 * len(model.nodes)


def test_c45_prunes_a_tree_thousands_of_levels_deep():
    X = np.arange(120_000.0)[:, None]
    y = X[:, 0] // 60 % 2
    tree = C45Classifier().fit(X, y)
    assert tree.get_depth() == 1999
    assert tree.score(X, y) == 1


def test_very_many_empty_branches_share_a_leaf(monkeypatch):
    X, y = mixed_table(0)
    X = X[["letter", "x"]].astype(str)
    apart = ID3Classifier().fit(X, y)
    monkeypatch.setattr(draft, "MOST_EMPTY_BRANCHES", 0)
    shared = loads(dumps(ID3Classifier().fit(X, y).model_))
    new = mixed_table(1)[0].astype(str)
    assert shared.n_leaves < apart.get_n_leaves()
    assert (shared.predict_proba(new) == apart.predict_proba(new)).all()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(version=99), "later Hornbeam"),
        (lambda saved: saved.pop("format"), "format"),
        (lambda saved: saved["nodes"].pop(), "ends before"),
        (lambda saved: saved["nodes"].append(saved["nodes"][-1]), "past the end"),
        (lambda saved: saved["nodes"][0].update(column="other"), "unknown column"),
        (lambda saved: saved["nodes"][0].update(gap=99), "no branch"),
        (lambda saved: saved["nodes"][0].update(counts=[1]), "count for each class"),
        (lambda saved: saved["nodes"][0].update(counts=[1, 1, 1]), "not the sum"),
        (lambda saved: saved.update(stakes={"class_weights": [1]}), "do not match"),
    ],
)
def test_a_damaged_file_says_what_is_wrong(damage, message):
    saved = json.loads(dumps(ID3Classifier().fit(*mixed_table(0)).model_))
    damage(saved)
    with pytest.raises(ModelError, match=message):
        loads(json.dumps(saved).encode())


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


@pytest.mark.parametrize("name", LEARNERS)
def test_any_damage_is_refused_or_leaves_a_model_that_runs(name):
    X, y = mixed_table(0, n=30)
    text, rng, refused = dumps(LEARNERS[name].fit(X, y).model_), random.Random(0), 0
    odd = [None, -1, 0, 1, 2, 10**30, 1e308, "", "a", "divided", "nominal", "date", [], [[]], True]
    for _ in range(300):
        saved = json.loads(text)
        holder, key = rng.choice(list(places(saved)))
        holder[key] = rng.choice(odd)
        try:
            model = loads(json.dumps(saved).encode())
        except ModelError:
            refused += 1
            continue
        assert str(model)
        with contextlib.suppress(HornbeamError):
            assert len(model.predict(X)) == len(X)
    assert refused > 150


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "m.json"
    path.write_text("old")

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match=r"m\.json"):
        hornbeam.save(ID3Classifier().fit([[0], [1]], [0, 1]), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("m.json", "old")]


def test_leaf_means_get_the_digits_that_tell_them_apart():
    tree = CARTRegressor(prune=False).fit([[0], [1]], [17000000001, 17000000004])
    assert "-> 17000000004 (1 row)" in str(tree.model_)
    assert "-> 0.333333 (3 rows)" in str(tree.fit([[0]] * 3, [0, 0, 1]).model_)
