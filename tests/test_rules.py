"""What holds for both rule learners, and for the model that they make."""

import itertools
import json
import pickle
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam
from hornbeam import AQClassifier, CN2Classifier, HornbeamError, HornbeamWarning
from hornbeam.data.examples import gather_examples
from hornbeam.learn.aq import AQ
from hornbeam.learn.cn2 import CN2
from hornbeam.learn.covering import searching

KINDS = {"list": CN2Classifier, "set": partial(CN2Classifier, ordered=False), "aq": AQClassifier}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


@pytest.fixture
def full(kind):
    return lambda values, labels, **options: kind(prune=False, **options).fit(
        column(values), list(labels)
    )


def column(values):
    return pd.DataFrame({"x": list(values)})


def messy(n, seed=0, noise=0.1):
    """Numbers, categories and gaps, with three classes."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": random.integers(0, 40, n) / 4,
            "age": random.normal(size=n).round(3),
            "hue": random.choice(list("pqrstuvw"), n),
            "shape": random.choice(["round", "flat"], n),
        }
    )
    y = np.where((X["size"] > 4) & (X["age"] < 0.5), "a", np.where(X["hue"] < "s", "b", "c"))
    y = np.where(random.random(n) < noise, random.choice(list("abc"), n), y)
    return X.mask(random.random(X.shape) < [0.08, 0, 0.08, 0]), y


def holds(words, row):
    """One printed selector, read as a person would."""
    words, gap = re.subn(r" or missing( or anything else)?$", "", words)
    name = re.search("size|age|hue|shape", words)[0]
    value = row[name]
    if barred := re.search(r"is anything but \{?([a-z, ]+)\}?$", words):
        return value not in barred[1].split(", ")
    if pd.isna(value) or value == "new":
        return bool(gap) or "is missing" in words
    if listed := re.search(r"(not in|in|=) \{?([a-z, ]+)\}?$", words):
        return (value in listed[2].split(", ")) != (listed[1] == "not in")
    if " is " in words:
        return "is missing" not in words
    low, high = re.search(r"(?:^(\S+) < |> (\S+)$)", words), re.search(r"<= (\S+)$", words)
    return (not low or value > float(low[1] or low[2])) and (not high or value <= float(high[1]))


def read_rules(text):
    """Each printed rule's selectors, class and counts."""
    lines = re.findall(r"^(?:(?:else )?if (.*)|otherwise|always) -> (\w) \((.*)\)$", text, re.M)
    for words, label, cover in lines:
        counts = dict.fromkeys("abc", 0) | {label: int(cover.split()[0])}
        counts |= {name: int(n) for n, name in re.findall(r"(\d+) ([abc])\b", cover)}
        yield [part.strip("()") for part in words.split(" and ") if part], label, counts


def read_answer(text, row, overall):
    *rules, default = read_rules(text)
    matched = [rule for rule in rules if all(holds(words, row) for words in rule[0])]
    if len(matched) < 2 or "several rules" not in text:
        return [*matched, default][0][1]
    return max("abc", key=lambda label: (sum(rule[2][label] for rule in matched), overall[label]))


@parametrize_with_checks(
    [CN2Classifier(), CN2Classifier(ordered=False), AQClassifier()],
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize("prune", [True, False])
def test_the_printed_rules_give_the_predictions(kind, prune):
    (X, y), (asked, _) = messy(300), messy(150, seed=1)
    asked.loc[::7, "hue"], asked.loc[::11, "age"], asked.loc[::13, "shape"] = "new", np.nan, None
    rules = kind(prune=prune).fit(X, y)
    text, overall = str(rules.model_), pd.Series(y).value_counts()
    read = [read_answer(text, row, overall) for row in asked.to_dict("records")]
    assert read == list(rules.predict(asked))


@pytest.mark.parametrize("prune", [True, False])
def test_counts_are_observed_and_no_selector_is_redundant(kind, prune):
    X, y = messy(200, seed=2)
    model = kind(prune=prune, class_weight={"b": 3}).fit(X, y).model_
    rows, left = X.to_dict("records"), np.ones(len(y), bool)
    for selectors, _, counts in list(read_rules(str(model)))[:-1]:
        passed = np.array([[holds(words, row) for row in rows] for words in selectors])
        covered = passed.all(axis=0) & left
        assert counts == {label: (y[covered] == label).sum() for label in "abc"}
        for at in range(len(selectors)):
            assert (np.delete(passed, at, axis=0).all(axis=0) & left).sum() > covered.sum()
        left &= ~(covered & model.ordered)


def test_saving_and_pickling_keep_the_model(kind, tmp_path):
    X, y = messy(200)
    rules = kind(prune=False, costs={"a": {"b": 2}}).fit(X, y)
    hornbeam.save(rules, tmp_path / "rules.json")
    for copy in hornbeam.load(tmp_path / "rules.json"), pickle.loads(pickle.dumps(rules)).model_:
        assert isinstance(copy, hornbeam.Rules)
        assert copy == rules.model_
        assert (copy.predict_proba(X) == rules.predict_proba(X)).all()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved["rules"].pop(), "the last rule must be the default"),
        (lambda saved: saved["rules"][0]["counts"].pop(), "counts do not match"),
        (lambda saved: saved["rules"][0]["all"].clear(), "rule 1: it has no selector"),
        (lambda saved: saved["rules"][0]["all"][0].update(column="?"), "unknown column"),
        (lambda saved: saved.pop("ordered"), "neither a whole tree nor whole rules"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, tmp_path):
    path = tmp_path / "rules.json"
    hornbeam.save(CN2Classifier().fit(*messy(200)), path)
    saved = json.loads(path.read_text())
    damage(saved)
    path.write_text(json.dumps(saved))
    with pytest.raises(HornbeamError, match=message):
        hornbeam.load(path)


@pytest.mark.parametrize("prune", [True, False])
def test_whole_weights_are_repeated_rows_in_any_order(kind, prune):
    X, y = messy(150)
    random = np.random.default_rng(0)
    weights = random.integers(0, 4, len(y))
    rows = random.permutation(np.arange(len(y)).repeat(weights))
    weighted = kind(prune=prune).fit(X, y, sample_weight=weights)
    assert str(weighted.model_) == str(kind(prune=prune).fit(X.iloc[rows], y[rows]).model_)


def test_threads_do_not_change_the_model(kind):
    X, y = messy(3000)
    assert kind(n_jobs=1).fit(X, y).model_ == kind(n_jobs=3).fit(X, y).model_


@pytest.mark.parametrize("learner", [CN2(), CN2(ordered=False), AQ()])
def test_progress_adds_up(learner):
    shares = []
    learner.fit(gather_examples(*messy(500, noise=0)), shares.append)
    assert sum(shares) == pytest.approx(1, abs=0.02)


def test_noise_gives_no_rule_and_noisy_labels_a_handful(kind):
    random = np.random.default_rng(0)
    X = random.random((3000, 8))
    assert kind().fit(X, random.integers(0, 2, len(X))).model_.complexes == ()
    y = (X[:, 0] > 0.5) & (X[:, 1] > 0.3)
    rules = kind().fit(X, y ^ (random.random(len(X)) < 0.2))
    assert rules.model_.n_conditions <= 8
    assert rules.score(X, y) > 0.96


def test_bounds_found_on_a_sample_are_exact_on_all_rows(monkeypatch):
    monkeypatch.setattr(searching, "_MOST_CELLS", 1)
    X = np.random.default_rng(0).random((20_000, 2))
    rules = CN2Classifier().fit(X, X[:, 1] > 0.3)
    assert rules.model_.n_conditions == 1
    assert rules.score(X, X[:, 1] > 0.3) == 1


@pytest.mark.parametrize("prune", [True, False])
def test_limits_on_size(kind, prune):
    X, y = messy(400)
    for budget in (0, 3, 8):
        size = kind(prune=prune, max_conditions=budget).fit(X, y).model_.n_conditions
        assert min(budget, 1) <= size <= budget
    model = kind(prune=prune, min_samples_leaf=25, class_weight={"a": 2}).fit(X, y).model_
    assert model.weights[: len(model.complexes)].min() >= 25


def test_no_phase_ignores_max_selectors(kind):
    X = np.array(list(itertools.product([0, 1], repeat=2)) * 10)
    model = kind(prune=False, max_selectors=1).fit(X, X.all(axis=1)).model_
    assert {len(complex_) for complex_ in model.complexes} == {1}


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (["red", "green", "blue"] * 2, "abcabc"),
        ([f"v{level}" for level in range(300)] * 2, "abc" * 200),
        ([20240103, 20240104, 20240105], "abb"),
        ([1, 2, 8, 9, None], "aabba"),
        ([1, 2, 3, 4, None, None, None, None], "aaaabbbb"),
        ([-np.inf, 0, np.inf], "aba"),
        ("xy", "aa"),
    ],
)
def test_small_tables_are_fitted_exactly(full, values, labels):
    rules = full(values, labels)
    assert list(rules.predict(column(values))) == list(labels)
    assert rules.predict_proba(column(values)).sum(axis=1) == pytest.approx(1)


def test_cuts_print_plainly(full):
    assert "0.002 " in str(full([0.001, 0.003], "ab").model_)
    dates = pd.to_datetime(["2024-01-01"] * 4 + ["2024-06-01"] * 4)
    assert re.search(r"x \S+ 2024-0\d-\d\d ", str(full(dates, "aaaabbbb").model_))


def test_a_tie_goes_to_the_first_column(kind):
    assert kind(prune=False).fit([[0, 0], [1, 1]], ["a", "b"]).model_.used_columns == [0]


def test_an_unseen_value_goes_where_a_gap_goes(full):
    rules = full("x" * 7 + "y" * 3, "a" * 7 + "b" * 3)
    with pytest.warns(HornbeamWarning, match="never seen"):
        assert list(rules.predict(column(["new", None]))) == ["a", "a"]


def test_class_weights_leave_the_counts_as_observed(full):
    model = full([0] * 10, ["ok"] * 9 + ["bad"], class_weight="balanced").model_
    assert model.totals[0].tolist() == [1, 9]


def test_pruning_leaves_no_rule_that_changes_nothing(kind):
    assert kind().fit(column([0, 0, 0, 0, 1, 1, 1]), list("aaaaaab")).model_.complexes == ()


def test_a_note_says_that_every_rule_was_pruned(kind):
    with pytest.warns(HornbeamWarning, match="No rule saves more mistakes"):
        kind().fit(column(range(40)), list("aab" * 13 + "a"))


def test_a_tiny_table_gives_its_few_rules_and_a_warning(kind, tennis):
    with pytest.warns(HornbeamWarning, match="too small to tell rules from luck"):
        rules = kind().fit(*tennis)
    assert rules.score(*tennis) == 1
    assert rules.model_.n_conditions == 4
    assert kind(max_conditions=2).fit(*tennis).model_.n_conditions == 2


def test_rules_that_only_repeat_a_tiny_table_are_not_kept(kind):
    assert kind().fit(column(range(14)), list("ab" * 7)).model_.complexes == ()


def test_small_tables_of_noise_seldom_give_a_rule(kind):
    random = np.random.default_rng(0)
    tables = ((random.random((n, 5)), random.integers(0, 2, n)) for n in range(21, 101, 2))
    assert sum(bool(kind().fit(X, y).model_.complexes) for X, y in tables) <= 1


def test_a_rare_class_gets_its_rule(kind):
    random = np.random.default_rng(0)
    X = random.random((5000, 8))
    inside = (X[:, 0] < 0.17) & (X[:, 1] > 0.83)
    rules = kind().fit(X, random.random(len(X)) < np.where(inside, 0.7, 0.025))
    assert (rules.predict(X) != inside).sum() < inside.sum() / 4
    assert rules.model_.totals[0].argmax() == 1


def test_a_gap_never_seen_passes_only_a_rule_that_covers_most_rows(kind):
    X, y = messy(400)
    whole = X.notna().all(axis=1).to_numpy()
    model = kind(prune=False).fit(X[whole], y[whole]).model_
    for at, complex_ in enumerate(model.complexes):
        reaching = model.weights[at:-1].sum() if model.ordered else model.n_rows
        assert {selector.gap for selector in complex_} == {2 * model.weights[at] > reaching}


@pytest.mark.parametrize("prune", [True, False])
def test_columns_that_say_nothing_are_left_out(kind, prune):
    X = pd.DataFrame({"same": 1, "empty": np.nan, "blank": None, "x": range(60)})
    assert kind(prune=prune).fit(X, X["x"] > 20).model_.used_columns == [3]
    assert kind(prune=prune).fit(X.drop(columns="x"), X["x"] > 20).model_.complexes == ()
    assert kind(prune=prune).fit(X[:1], ["a"]).model_.complexes == ()


def test_costs_turn_a_verdict(full):
    values, labels = "u" * 90 + "v" * 10, ["bad"] + ["ok"] * 96 + ["bad"] * 3
    rules = full(values, labels, costs={"bad": {"ok": 10}})
    assert list(rules.predict(column("uv"))) == ["ok", "bad"]
    with pytest.warns(HornbeamWarning, match="never predicts 'bad'"):
        assert list(full(values, labels).predict(column("uv"))) == ["ok", "ok"]


def test_a_few_rules_tell_penguins_apart(kind):
    X = pd.read_csv(Path(__file__).parents[1] / "examples" / "penguins.csv")
    X = X.sample(frac=1, random_state=0)
    y = X.pop("species")
    rules = kind().fit(X[::2], y[::2])
    assert rules.score(X[1::2], y[1::2]) > 0.9
    assert rules.feature_importances_.sum() == pytest.approx(1)
    assert rules.apply(X).max() <= len(rules.model_.complexes) < 8


def with_many_levels(n_levels, telling):
    rng = np.random.default_rng(0)
    codes, X = (
        rng.integers(n_levels, size=8000),
        pd.DataFrame(rng.random((8000, 2))).add_prefix("x"),
    )
    X["code"] = [f"v{code}" for code in codes]
    truth = codes % 2 == 0 if telling else ((X.x0 > 0.4) & (X.x1 < 0.7)).to_numpy()
    return X, truth ^ (rng.random(8000) < 0.05), truth


@pytest.mark.parametrize(("n_levels", "telling"), [(3000, False), (500, False), (300, True)])
def test_thin_levels_count_only_if_they_tell_the_class(kind, n_levels, telling):
    X, y, truth = with_many_levels(n_levels, telling)
    rules = kind().fit(X[:6000], y[:6000])
    assert rules.score(X[6000:], truth[6000:]) > 0.9
    assert (2 in rules.model_.used_columns) == telling


def test_pooled_levels_are_counted_as_they_are_scored(kind):
    X, y, _ = with_many_levels(3000, False)
    X.loc[::3, "code"], y[::3] = "common", False
    X.loc[1::30, "code"] = None
    model = kind().fit(X, y).model_
    assert 2 in model.used_columns
    assert hornbeam.assess(model, X, y).looks_like_training
    assert model.weights[0] == np.count_nonzero(model.apply(X) == 0)


def test_a_list_finds_rules_among_many_classes():
    rng = np.random.default_rng(0)
    X = rng.random((4000, 3))
    truth = (X[:, 0] * 8).astype(int) * 6 + (X[:, 1] * 6).astype(int)
    y = np.where(rng.random(4000) < 0.4, rng.permutation(truth), truth)
    assert CN2Classifier().fit(X, y).score(X, truth) > 0.75
