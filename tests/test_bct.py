"""BCT: what its search finds, what holds of every tree, and the size that it picks."""

import itertools
from dataclasses import replace

import datasets
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2, entropy
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold

from hornbeam import BCTClassifier, HornbeamError, HornbeamWarning
from hornbeam.model.conditions import n_conditions
from hornbeam.model.file import dumps, loads

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)

# Each takes another way through the learner.
MODES = {
    "taught": {},
    "folds": {"cv": 2},
    "balanced": {"class_weight": "balanced"},
    "costs": {"costs": {0: {1: 3}, 1: {0: 1.5}}},
    "plain": {"significance": 0.01},
    "full": {"prune": False},
}
PRUNED = ("taught", "folds", "balanced", "costs")
every_mode = pytest.mark.parametrize("mode", MODES)


def mixed_table(seed, n=250, n_classes=3, n_codes=3):
    """Every kind of column, with gaps, and labels that partly follow them."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": rng.choice([-np.inf, *np.arange(12) / 4, np.inf], n),
            "single": rng.normal(size=n).round(2).astype(np.float32),
            "letter": rng.choice(list("abcdefg"), n),
            "code": [f"v{level}" for level in rng.integers(n_codes, size=n)],
            "size": pd.Categorical(rng.choice(list("SMLX"), n), list("SMLX"), ordered=True),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(60, size=n), "D"),
        }
    )
    table = table.mask(rng.random(table.shape) < 0.1)
    y = 1 * (table["x"].between(0.5, 2) & table["letter"].isin(list("abcd")))
    y += 2 * ((table["size"] > "M") & (table["single"] > -0.3)) + (table["day"] > "2024-02-20")
    return table, np.where(rng.random(n) < 0.1, rng.integers(n_classes, size=n), y % n_classes)


def encoded(column, cells):
    """Cells as the numbers that selectors speak of. A float32 means its shortest decimal."""
    if column.has_levels:
        places = {level: at for at, level in enumerate(column.levels)}
        return np.array([places.get(cell, np.nan) for cell in cells], float)
    if column.kind == "date":
        return ((cells - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    return cells.to_numpy().astype(str).astype(float)


def passing(complex_, values):
    passed = np.ones(len(values), bool)
    for selector in complex_:
        own = values[:, selector.column]
        within = np.ones(len(own), bool)
        if selector.levels is not None:
            within &= np.isin(own, list(selector.levels))
        if selector.above is not None:
            within &= own > selector.above
        if selector.at_most is not None:
            within &= own <= selector.at_most
        passed &= np.where(np.isnan(own), selector.gap, within)
    return passed


def walk(model, table):
    """Follow the complexes by hand. Gives each node, its complex, its rows and their values."""
    values = np.column_stack([encoded(one, table[one.name]) for one in model.schema.columns])
    waiting = [(0, np.arange(len(table)))]
    while waiting:
        node, rows = waiting.pop()
        complex_ = model.complexes[node] if model.complexes else ()
        yield node, complex_, rows, values[rows]
        if complex_:
            passed, first = passing(complex_, values[rows]), model.nodes["first_child"][node]
            waiting += [(first, rows[passed]), (first + 1, rows[~passed])]


def with_one_condition_fewer(complex_):
    for at, selector in enumerate(complex_):
        others = complex_[:at] + complex_[at + 1 :]
        yield others
        if n_conditions((selector,)) == 2:
            yield *others, replace(selector, above=None)
            yield *others, replace(selector, at_most=None)


def assert_sound(tree, table, y, weights=None):
    """The counts are the real rows', every condition stops one of them, and the limits hold."""
    model, labels = tree.model_, np.searchsorted(tree.classes_, y)
    weights = np.ones(len(y)) if weights is None else weights
    for node, complex_, rows, values in walk(model, table):
        counts = np.bincount(labels[rows], weights[rows], len(tree.classes_))
        assert model.totals[node].tolist() == counts.tolist()
        assert counts.sum() >= (tree.min_samples_leaf if node else 1)
        assert n_conditions(complex_) <= tree.max_selectors
        n_passed = passing(complex_, values).sum()
        for shorter in with_one_condition_fewer(complex_):
            assert passing(shorter, values).sum() > n_passed
    assert tree.max_depth is None or model.depth <= tree.max_depth
    assert tree.max_conditions is None or model.n_conditions <= tree.max_conditions


def assert_no_idle_test(model):
    if any("grades of risk" in note for note in model.notes):
        return
    for node in (node for node, complex_ in enumerate(model.complexes) if complex_):
        first = model.nodes["first_child"][node]
        if not (model.complexes[first] or model.complexes[first + 1]):
            assert model.verdicts[first] != model.verdicts[first + 1]


@st.composite
def small_tables(draw):
    n = draw(st.integers(1, 40))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    pools = st.sampled_from(
        [[0.0, 1.0], [*range(9)], [1, 2, 3, 4, np.nan], [-np.inf, 0, np.inf], [*"abcd", None]]
    )
    columns = draw(st.lists(pools, min_size=1, max_size=4))
    table = pd.DataFrame({f"c{at}": rng.choice(pool, n) for at, pool in enumerate(columns)})
    return table, rng.integers(draw(st.integers(2, 4)), size=n)


# The search


def things():
    values = {
        "surface": ["hard", "soft", "furry"],
        "colour": ["red", "blue", "green", "grey", "white"],
        "size": ["big", "small"],
    }
    table = pd.DataFrame([*itertools.product(*values.values())] * 2, columns=list(values))
    return table, (table["surface"] == "hard") & table["colour"].isin(["red", "blue"])


@pytest.mark.parametrize("mode", ["plain", "full", "taught"])
def test_a_complex_is_recovered_from_examples(mode):
    model = BCTClassifier(**MODES[mode]).fit(*things()).model_
    _, passed, failed = str(model).splitlines()
    words, leaf = passed.split(" -> ")
    assert set(words.split(" and ")) == {"surface = hard", "colour in {blue, red}"}
    assert (leaf, failed) == ("True (8 rows)", "otherwise -> False (52 rows)")


def gain(y, passed):
    sides = [y[passed], y[~passed]]
    below = sum(len(side) * entropy(np.bincount(side), base=2) for side in sides if len(side))
    return entropy(np.bincount(y), base=2) - below / len(y)


def all_divisions(cells):
    values, gaps = sorted(cells.dropna().unique()), cells.isna().to_numpy()
    sizes = range(len(values) + 1)
    sets = [values[:size] for size in sizes]
    if not pd.api.types.is_numeric_dtype(cells):
        sets = [some for size in sizes for some in itertools.combinations(values, size)]
    for some in sets:
        yield cells.isin(some).to_numpy()
        yield cells.isin(some).to_numpy() | gaps


@seeded
@given(small_tables())
def test_one_selector_gains_as_much_as_a_brute_force_search(example):
    table, y = example[0], example[1] % 2  # ordering the levels is exact for two classes
    leaves = BCTClassifier(max_selectors=1, prune=False, max_depth=1).fit(table, y).apply(table)
    best = max(gain(y, passed) for name in table for passed in all_divisions(table[name]))
    assert gain(y, leaves == leaves[0]) == pytest.approx(best, abs=1e-9)


def test_the_plain_form_splits_only_at_its_significance_level():
    x, y = np.repeat([0, 1], 20), np.repeat([0, 1, 0, 1], [15, 5, 6, 14])
    level = chi2.sf(2 * np.log(2) * len(y) * gain(y, x == 0), 1)
    for factor, depth in ((1.01, 1), (0.99, 0)):
        assert BCTClassifier(significance=level * factor).fit(x[:, None], y).get_depth() == depth


@seeded
@given(small_tables(), st.integers(1, 4), st.integers(1, 3))
def test_a_full_tree_fits_any_table_without_conflicts(example, max_selectors, star_size):
    table, y = example
    table, y = table[~table.duplicated()], y[~table.duplicated()]
    tree = BCTClassifier(prune=False, max_selectors=max_selectors, star_size=star_size)
    assert tree.fit(table, y).predict(table).tolist() == y.tolist()


@pytest.mark.parametrize(("n_bits", "weight"), [(2, 1), (2, 10**6), (5, 1), (5, 1000), (11, 1)])
@pytest.mark.parametrize("max_selectors", [1, 3])
def test_a_full_tree_fits_parity_where_no_test_gains(n_bits, weight, max_selectors):
    X = np.array([*itertools.product([0, 1], repeat=n_bits)])
    y, tree = X.sum(axis=1) % 2, BCTClassifier(prune=False, max_selectors=max_selectors)
    assert tree.fit(X, y, np.full(len(y), weight)).score(X, y) == 1


# What holds of every tree


@every_mode
@pytest.mark.parametrize("seed", range(3))
def test_counts_are_real_and_every_condition_is_needed(mode, seed):
    table, y = mixed_table(seed, n_classes=2 + seed)
    tree = BCTClassifier(**MODES[mode]).fit(table, y)
    assert tree.model_.n_conditions > 1
    assert_sound(tree, table, y)
    if mode in PRUNED:
        assert_no_idle_test(tree.model_)


LIMITS = {
    "max_conditions": st.integers(0, 6),
    "max_selectors": st.integers(1, 4),
    "max_depth": st.integers(0, 3),
    "min_samples_leaf": st.integers(1, 6),
}


@every_mode
@settings(seeded, max_examples=25)
@given(example=small_tables(), limits=st.fixed_dictionaries({}, optional=LIMITS))
def test_any_small_table_gives_a_sound_tree(mode, example, limits):
    table, y = example
    y[:2] = [0, 1][: len(y)]
    tree = BCTClassifier(**MODES[mode], **limits).fit(table, y)
    assert_sound(tree, table, y)
    if mode in PRUNED:
        assert_no_idle_test(tree.model_)


@pytest.mark.parametrize(("mode", "n"), [*((mode, 250) for mode in MODES), ("taught", 5600)])
@pytest.mark.parametrize(
    "limit",
    [{"max_conditions": 3}, {"max_selectors": 1}, {"max_depth": 2}, {"min_samples_leaf": 40}],
    ids=lambda limit: next(iter(limit)),
)
def test_a_limit_holds(mode, n, limit):
    table, y = mixed_table(3, n)
    tree = BCTClassifier(**MODES[mode], **limit).fit(table, y)
    assert tree.get_n_leaves() > 1
    assert_sound(tree, table, y)


@pytest.mark.parametrize(
    ("n_rare", "options"),
    [
        (32, {}),
        (32, {"cv": 10}),
        (32, {"prune": False, "max_conditions": 1}),
        (12, MODES["balanced"]),
        (12, {"costs": {1: {0: 50}}}),
        (12, MODES["balanced"] | MODES["plain"]),
    ],
)
def test_a_pocket_under_the_least_leaf_is_widened_and_not_lost(n_rare, options):
    table, y = pd.DataFrame({"x": np.arange(400.0)}), 1 * (np.arange(400) < n_rare)
    tree = BCTClassifier(min_samples_leaf=40, **options).fit(table, y)
    assert tree.predict(table[:n_rare]).all()
    assert not tree.predict(table[64:]).any()
    assert_sound(tree, table, y)


def on_and_around_the_bounds(model, table):
    """Copies of some rows, in which a number or date is at a bound or just past it."""
    yield table
    for selector in itertools.chain(*model.complexes):
        column = model.schema.columns[selector.column]
        for bound in {selector.above, selector.at_most} - {None} if not column.has_levels else ():
            if column.kind != "date":
                value = table[column.name].dtype.type(bound)
                cells = [value, np.nextafter(value, type(value)(np.inf))]
            else:
                days = [bound, bound + 1] if np.isfinite(bound) else []
                cells = [pd.Timestamp(0) + pd.Timedelta(days=day) for day in days]
            yield from (table[:20].assign(**{column.name: cell}) for cell in cells)


@every_mode
@pytest.mark.parametrize("n_codes", [3, 300])
def test_following_the_complexes_reaches_the_leaf_that_predict_does(mode, n_codes):
    table, y = mixed_table(4, 600, n_codes=n_codes)
    model = BCTClassifier(**MODES[mode]).fit(table, y).model_
    assert model.n_conditions > 2
    fresh = mixed_table(5, n_codes=n_codes)[0].replace({"letter": {"g": "new"}})
    asked = pd.concat(on_and_around_the_bounds(model, fresh), ignore_index=True)
    leaves = np.full(len(asked), -1)
    for node, _, rows, _ in walk(model, asked):
        leaves[rows] = node
    for each in (model, loads(dumps(model))):
        assert each.apply(asked).tolist() == leaves.tolist()
        assert each.predict(asked).tolist() == model.verdicts[leaves].tolist()


@every_mode
@pytest.mark.parametrize("columns", [["x", "single", "letter"], ["letter", "size"]])
def test_whole_weights_are_repeated_rows(mode, columns):
    table, y = mixed_table(6, 150)
    table, weights = table[columns], np.random.default_rng(0).integers(4, size=150)
    rows = np.arange(150).repeat(weights)
    tree = BCTClassifier(min_samples_leaf=3, **MODES[mode])
    assert tree.fit(table, y, weights).model_ == tree.fit(table.iloc[rows], y[rows]).model_


@pytest.mark.parametrize(("mode", "n"), [("taught", 1500), ("taught", 5600), ("costs", 1500)])
def test_any_number_of_threads_gives_the_same_model(mode, n):
    table, y = mixed_table(7, n)
    weights = np.random.default_rng(0).random(n) + 0.1
    one, three = (BCTClassifier(n_jobs=n, **MODES[mode]).fit(table, y, weights) for n in (1, 3))
    assert one.model_ == three.model_


# The size that it picks


@pytest.mark.parametrize("n", [100, 1000, 6000])
@pytest.mark.parametrize("seed", range(2))
def test_pure_noise_gives_one_leaf(n, seed):
    rng = np.random.default_rng(seed)
    tree = BCTClassifier().fit(rng.normal(size=(n, 6)), rng.integers(2, size=n))
    assert tree.get_n_leaves() == 1


@pytest.mark.parametrize("n", [800, 6000])
def test_noisy_labels_and_irrelevant_columns_give_a_handful_of_conditions(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n + 2000, 12))
    truth = (X[:, 0] > 0) & (X[:, 1] > -0.5) | (X[:, 2] > 1)
    tree = BCTClassifier().fit(X[:n], truth[:n] ^ (rng.random(n) < 0.2))
    assert tree.model_.n_conditions <= 6
    assert tree.score(X[n:], truth[n:]) > 0.93


@pytest.mark.parametrize(("problem", "accuracy", "size"), [(1, 1, 8), (3, 0.97, 5)])
def test_the_monks_problems(problem, accuracy, size):
    tree = BCTClassifier().fit(*datasets.monks(problem, "train"))
    assert tree.score(*datasets.monks(problem, "test")) >= accuracy
    assert tree.model_.n_conditions <= size


@every_mode
def test_a_small_leaf_never_claims_certainty(mode):
    X, y = [[0]] * 30 + [[1]] * 3, [1] * 30 + [0] * 3
    assert 0.5 < BCTClassifier(**MODES[mode]).fit(X, y).predict_proba([[1]])[0, 0] < 0.9


def test_a_rare_class_gives_grades_of_risk_with_a_notice():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 4))
    y = rng.random(8000) < 0.02 * (1 + 8 * (X[:, 0] > 1))
    with pytest.warns(HornbeamWarning) as caught:
        tree = BCTClassifier().fit(X[:4000], y[:4000])
    assert "grades of risk" in str(caught[0].message)
    assert "grades of risk" in str(tree.model_)
    bare = log_loss(y[4000:], np.full(4000, y.mean()))
    assert log_loss(y[4000:], tree.predict_proba(X[4000:])) < 0.95 * bare
    assert tree.fit(X[:4000, 1:], y[:4000]).get_n_leaves() == 1


def test_a_matrix_of_costs_decides_which_tests_are_worth_having():
    X = np.array([*itertools.product([0, 1], repeat=2)] * 30)
    y = np.where(X[:, 0], 2, X[:, 1])
    tree = BCTClassifier(costs=[[0, 0, 1], [0, 0, 1], [1, 1, 0]]).fit(X, y)
    assert tree.model_.used_columns == [0]
    assert tree.set_params(costs=[[0, 5, 1], [5, 0, 1], [1, 1, 0]]).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("costs", [[[3, 2], [2, 1]], [[0, 0], [0, 0]], [[0, 1], [1, 1]]])
def test_costs_under_which_one_answer_is_never_worse_give_one_leaf(costs):
    assert BCTClassifier(costs=costs).fit(*things()).get_n_leaves() == 1


def test_costs_that_favour_the_wrong_answer_are_followed():
    table, y = things()
    tree = BCTClassifier(costs=[[1, 0], [0, 1]]).fit(table, y)
    assert (tree.predict(table) != y).all()


def test_a_safe_class_is_predicted_where_it_is_not_the_commonest():
    x, y = np.repeat([0, 1, 1, 1], [60, 28, 28, 4]), np.repeat([0, 0, 1, 2], [60, 28, 28, 4])
    tree = BCTClassifier(costs=[[0, 9, 1], [9, 0, 1], [1, 1, 0]]).fit(x[:, None], y)
    assert tree.predict([[0], [1]]).tolist() == [0, 2]


@every_mode
def test_the_path_runs_from_the_largest_tree_to_a_leaf(mode):
    table, y = mixed_table(8)
    path = BCTClassifier(**MODES[mode]).fit(table, y).pruning_path_
    if mode not in PRUNED:
        assert path is None
        return
    assert (np.diff(path.n_conditions) < 0).all()
    assert path.n_conditions[-1] == 0
    assert (path.held_out_accuracies is None) == (mode == "taught")
    for accuracies in (one for one in path[1:] if one is not None):
        assert len(accuracies) == len(path.n_conditions)
        assert 0 < accuracies[-1] < accuracies.max() <= 1
    assert round(path.training_accuracies[-1] * len(y)) in np.bincount(y)


# Awkward tables


@every_mode
@pytest.mark.parametrize(
    ("columns", "y"),
    [
        ({"x": [1.0]}, [0]),
        ({"x": [1.0, 2.0]}, [0, 1]),
        ({"x": [1.0, 1.0]}, [0, 1]),
        ({"x": [1.0, 2.0, 3.0], "c": list("abc")}, [0, 0, 0]),
        ({"x": [7.0] * 6, "c": ["a"] * 6}, [0, 1] * 3),
        ({"x": [np.nan] * 6, "c": pd.Categorical([None] * 6, ["a"])}, [0, 1] * 3),
    ],
)
def test_a_table_with_little_to_learn_from(mode, columns, y):
    table = pd.DataFrame(columns)
    options = MODES[mode] if max(y) or mode != "costs" else {"costs": [[0]]}
    tree = BCTClassifier(**options).fit(table, y)
    assert_sound(tree, table, y)
    assert tree.predict_proba(table).sum(axis=1) == pytest.approx(1)


@every_mode
def test_constant_and_empty_columns_are_passed_over(mode):
    table = pd.DataFrame({"empty": np.nan, "same": "a", "x": np.arange(60.0)})
    tree = BCTClassifier(**MODES[mode]).fit(table, np.arange(60) // 30)
    assert (tree.model_.used_columns, tree.model_.n_conditions) == ([2], 1)


@pytest.mark.parametrize("mode", ["taught", "balanced", "full"])
def test_two_hundred_classes(mode):
    y = np.arange(200).repeat(10)
    table = pd.DataFrame({"x": y // 10 + np.arange(2000) % 10 / 20, "c": (y % 10).astype(str)})
    assert BCTClassifier(**MODES[mode]).fit(table, y).score(table, y) > 0.95


@pytest.mark.parametrize("stakes", [{}, MODES["balanced"], MODES["costs"]])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_folds_that_lack_a_class(stakes, n_classes):
    table, y = mixed_table(9, 90, n_classes)
    folds = list(GroupKFold(n_classes).split(table, groups=y))
    tree = BCTClassifier(cv=folds, **stakes).fit(table, y)
    assert (tree.pruning_path_.held_out_accuracies == 0).all()
    assert_sound(tree, table, y)


@every_mode
def test_weights_of_very_different_sizes(mode):
    table, y = mixed_table(10, 80)
    weights = 10 ** np.random.default_rng(0).uniform(-30, 30, 80)
    tree = BCTClassifier(**MODES[mode]).fit(table, y, weights)
    assert tree.predict(table)[weights.argmax()] == y[weights.argmax()]


@pytest.mark.parametrize(
    "option",
    [{"max_selectors": 0}, {"max_selectors": 61}, {"star_size": 0}, {"significance": 2}, {"cv": 1}],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(HornbeamError, match=next(iter(option))):
        BCTClassifier(**option).fit(*things())
