"""The cluster's algorithms against one machine's, with each task run at once in this process."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from test_reference import LEARNERS, WEIGHTS, draw_options, make_estimator, make_problem

import hornbeam
from hornbeam.cluster import fitting, gain_ratio, growing, narrowing
from hornbeam.cluster.frames import Part
from hornbeam.cluster.session import Cluster
from hornbeam.cluster.spreading import spread
from hornbeam.errors import DataError
from hornbeam.evaluate.estimate import estimate


class Eager(Cluster):
    def __init__(self, room):
        self.room, self.threads = room, {"0": 1, "1": 1}

    def submit_to(self, worker, work, values):
        return work(*values)

    def map(self, work, /, *lists, **constants):
        return [work(*values, **constants) for values in zip(*lists, strict=True)]

    def fetch(self, values):
        return list(values)

    def homes(self, values):
        return [str(at % 2) for at in range(len(values))]


def shards_of(estimator, X, y, weights, capacity, cuts):
    y = pd.Series(y)
    parts = [
        Part(X[a:b], y[a:b], None if weights is None else weights[a:b])
        for a, b in pairwise([0, *cuts, len(y)])
    ]
    names = [f"part {at}" for at in range(len(parts))]
    cluster = Eager(capacity * (100 + 32 * X.shape[1]))
    kinds = {"categorical": estimator.categorical, "regression": estimator._regression}
    return spread(cluster, parts, names, **kinds)


def spread_fit(estimator, X, y, weights=None, *, capacity, cuts=None):
    cuts = [len(y) // 3, len(y) // 2] if cuts is None else cuts
    shards = shards_of(estimator, X, y, weights, capacity, cuts)
    return fitting.fit(estimator._options(X, y), shards).model


def assert_same_tree(found, wanted):
    assert found.schema == wanted.schema
    assert found.nodes.tobytes() == wanted.nodes.tobytes()
    assert found.routes.tobytes() == wanted.routes.tobytes()
    if found.schema.classes:
        assert found == wanted
    else:
        np.testing.assert_allclose(found.totals, wanted.totals, rtol=1e-6, atol=1e-9)


def random_case(seed, learner):
    rng = np.random.default_rng([seed, LEARNERS.index(learner)])
    kinds = rng.choice(["smooth", "smooth", "tied", "few", "nominal", "sparse"], rng.integers(1, 6))
    n_classes = 0 if learner == "regression" else rng.choice([2, 2, 3, 6])
    n_rows = rng.choice([300, 1500, 4000])
    problem = make_problem(rng, n_rows, kinds, n_classes, rng.choice(WEIGHTS), rng.random() < 0.6)
    if seed % 2:  # sorted by class
        order = problem.y.argsort(kind="stable")
        problem.X, problem.y = problem.X.iloc[order], problem.y[order]
    options = draw_options(rng, problem, learner) | {"max_depth": [None, 3, 6][seed % 3]}
    cuts = np.sort(rng.integers(n_rows + 1, size=rng.integers(7))).tolist()
    return rng, problem, options, {"capacity": int(n_rows // rng.choice([3, 10])), "cuts": cuts}


@pytest.fixture(autouse=True)
def _many_rounds_and_passes(monkeypatch):
    monkeypatch.setattr(narrowing, "_SUMS_A_ROUND", 40)
    monkeypatch.setattr(narrowing, "_MOST_DIVIDED", 200)
    monkeypatch.setattr(growing, "_MOST_BYTES_OF_COUNTS", 60_000)
    monkeypatch.setattr("hornbeam.cluster.bins._MOST_BINS", 24)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("seed", range(12))
def test_any_partitioning_gives_the_tree_of_one_machine(seed, learner):
    rng, problem, options, layout = random_case(seed, learner)
    if learner == "c45":
        options |= {"subtree_raising": False, "subsets": "sparse" not in str(list(problem.X))}
        options["subsets"] &= bool(rng.random() < 0.3)
    elif learner == "id3":
        options |= {"significance": [None, 0.01][seed % 2], "min_gain": [0, 0.01][seed % 4 == 2]}
    else:
        options["max_features"] = [None, 1][seed % 4 == 0]
    estimator = make_estimator(learner, **options)
    found = spread_fit(estimator, problem.X, problem.y, problem.weights, **layout)
    assert_same_tree(found, estimator.fit(problem.X, problem.y, problem.weights).model_)


@pytest.mark.parametrize("learner", ["gini", "regression"])
@pytest.mark.parametrize("seed", range(4))
def test_cross_validation_deals_the_same_folds(seed, learner):
    _, problem, options, layout = random_case(seed + 100, learner)
    rows = np.arange(len(problem.y)).repeat(np.arange(len(problem.y)) % 3 + 1)  # runs of equal rows
    X, y = problem.X.iloc[rows], problem.y[rows]
    weights = None if problem.weights is None else problem.weights[rows] * (rows % 7 > 0)
    estimator = make_estimator(learner, **options | {"prune": True, "cv": 3})
    shards = shards_of(estimator, X, y, weights, **layout)
    found = fitting.fit(estimator._options(X, y), shards)
    assert_same_tree(found.model, estimator.fit(X, y, weights).model_)
    np.testing.assert_allclose(found.path.losses, estimator.pruning_path_.losses)


def test_a_table_of_frequencies_is_dealt_copy_by_copy():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(4, size=(300, 3)), columns=list("abc"))
    y, weights = (X.a + rng.integers(3, size=300)) % 3, rng.integers(1, 9, 300)
    tree = hornbeam.CARTClassifier(cv=4).fit(X, y, weights)
    found = fitting.fit(tree._options(X, y), shards_of(tree, X, y, weights, 50, [70, 71]))
    np.testing.assert_allclose(found.path.losses, tree.pruning_path_.losses)


@pytest.mark.parametrize("seed", range(12))
def test_c45_raises_subtrees_at_small_nodes_and_says_where_it_could_not(seed):
    _, problem, _, layout = random_case(seed, "c45")
    given, tree = (problem.X, problem.y, problem.weights), hornbeam.C45Classifier()
    wanted = tree.fit(*given).model_
    found = spread_fit(tree, *given, **layout | {"capacity": len(problem.y) - 1})
    said = [note for note in found.notes if "not raised" in note]
    if not said or found.nodes["column"][0] == wanted.nodes["column"][0]:
        assert found.nodes.tobytes() == wanted.nodes.tobytes()
        assert (found.totals == wanted.totals).all()


def smooth_ramp(slope):
    """Labels without noise in their rate, so that the gain rises by less than C4.5's tolerance."""
    places = np.linspace(-1, 1, 200_000)
    return pd.DataFrame({"a": places}), np.diff((0.5 + slope * places).cumsum() // 1, prepend=0)


@pytest.mark.parametrize("slope", [0.03, 0.05, 0.1])
def test_c45_follows_its_tolerance_from_cut_to_cut(slope):
    tree, given = hornbeam.C45Classifier(max_depth=1, confidence=None), smooth_ramp(slope)
    assert_same_tree(spread_fit(tree, *given, capacity=5000), tree.fit(*given).model_)


def test_c45_says_when_its_ties_are_too_many_to_follow(monkeypatch):
    monkeypatch.setattr(gain_ratio, "_MOST_SUMS", 0)
    found = spread_fit(hornbeam.C45Classifier(max_depth=1), *smooth_ramp(0.03), capacity=5000)
    assert "tied" in found.notes[0]
    assert abs(found.nodes["cut"][0]) < 0.1


@pytest.mark.parametrize("learner", ["gini", "c45", "regression"])
def test_extreme_and_crowded_values_stay_apart(learner):
    rng = np.random.default_rng(0)
    odd = [-np.inf, np.inf, -0.0, 0.0, 5e-324, -1.7e308, 1.7e308, 1.0, np.nextafter(1, 2), np.nan]
    X = pd.DataFrame(
        {
            "odd": rng.choice(odd, 3000),
            "wide": 10.0 ** rng.uniform(-300, 300, 3000) * rng.choice([-1, 1], 3000),
            "close": 1e15 + rng.integers(500, size=3000) / 8,
            "single": rng.normal(size=3000).astype(np.float32),
            "spiked": np.where(rng.random(3000) < 0.9, 0, rng.lognormal(0, 5, 3000)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=3000), "D"),
        }
    )
    y = (X.rank(na_option="top") // 450 % 2).sum(axis=1).to_numpy()
    y = y + 1e9 if learner == "regression" else y > 2
    tree = make_estimator(learner, **({"subtree_raising": False} if learner == "c45" else {}))
    assert_same_tree(spread_fit(tree, X, y, capacity=100), tree.fit(X, y).model_)


def test_partitions_agree_on_levels_classes_and_kinds():
    X = pd.DataFrame(
        {
            "word": ["b", "b", None, None, "1.0", "1"],
            "code": [3, 3, 1, 1, 2, 2],
            "time": pd.to_datetime(["2020-01-01"] * 4 + ["2020-01-01 12:00"] * 2, format="mixed"),
            "late": [None, None, None, None, "x", "y"],
        }
    )
    y, tree = list("ccbbaa"), hornbeam.ID3Classifier(categorical=["code"])
    found = spread_fit(tree, X, y, capacity=2, cuts=[0, 2, 4, 4])
    assert_same_tree(found, tree.fit(X, y).model_)


@pytest.mark.parametrize(
    ("second", "labels", "message"),
    [
        ({"a": [1], "c": [2]}, ["x"], "part 1: it lacks columns .* 'b'"),
        ({"a": [1], "b": [2], "c": [3]}, ["x"], "part 1: it has columns .* 'c'"),
        ({"a": ["one"], "b": [2]}, ["x"], "part 1: column 'a' held number"),
        ({"a": [1], "b": [2]}, [7], "part 1: .* mixes numbers and text"),
    ],
)
def test_partitions_that_differ_are_named(second, labels, message):
    parts = [Part({"a": [0], "b": [0]}, ["y"]), Part(second, labels)]
    with pytest.raises(DataError, match=message):
        spread(Eager(10**6), parts, ["part 0", "part 1"])


@pytest.mark.parametrize("kind", [hornbeam.FindS, hornbeam.CandidateElimination])
@pytest.mark.parametrize("seed", range(8))
def test_concepts_merge_exactly(kind, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.choice(list("xyz"), (120, 4)), columns=list("abcd"))
    X["n"] = np.where(rng.random(120) < 0.05, np.nan, rng.integers(30, size=120))
    y = ((X.a == "x") & (X.b == "y") & X.n.between(5, 25)).to_numpy() & bool(seed)
    if kind is hornbeam.FindS and seed % 2:
        y = y ^ (rng.random(120) < 0.05)
    weights, cuts = rng.integers(3, size=120), np.sort(rng.integers(120, size=9)).tolist()
    found = spread_fit(kind(), X, y, weights, capacity=10, cuts=cuts)
    assert found == kind().fit(X, y, weights).model_


def test_a_contradiction_across_partitions_names_its_rows():
    X, y = pd.DataFrame({"a": list("xyzx")}), [1, 0, 0, 0]
    with pytest.raises(hornbeam.EmptyVersionSpaceError, match="Rows 1 and 4 contradict"):
        spread_fit(hornbeam.CandidateElimination(), X, y, capacity=10, cuts=[2])


def rule_table(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 4)), columns=list("abcd"))
    X["e"] = rng.choice(list("pqrs"), n_rows)
    y = ((X.a > 0.3) & (X.b < 0.6) & (X.e != "p")) | ((X.c > 0.7) & (X.d > 0.5))
    return X, (y ^ (rng.random(n_rows) < 0.1)).to_numpy()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_conditions": 3},
        {"max_depth": 1},
        {"min_samples_leaf": 3000},
        {"significance": 1e-9},
    ],
    ids=str,
)
def test_bct_counts_all_rows_keeps_its_limits_and_is_as_accurate(options):
    (X, y), new = rule_table(30_000, 0), rule_table(50_000, 1)
    local = hornbeam.BCTClassifier(**options).fit(X, y)
    found = spread_fit(local, X, y, capacity=8000)
    assert (found.predict(new[0]) == new[1]).mean() > local.score(*new) - 0.003
    leaves = found.nodes["n_children"] == 0
    counts = np.zeros_like(found.totals)
    np.add.at(counts, (found.apply(X), y * 1), 1)
    assert (counts[leaves] == found.totals[leaves]).all()
    assert found.n_conditions <= options.get("max_conditions", 2 * local.model_.n_conditions)
    assert found.depth <= options.get("max_depth", 99)
    assert found.weights.min() >= options.get("min_samples_leaf", 1)
    assert found == spread_fit(local, X, y, capacity=8000, cuts=[11, 20_000, 25_000])


@pytest.mark.parametrize("longest", [3, 1])
def test_bct_takes_single_selectors_only_where_they_do_as_well(longest, monkeypatch):
    monkeypatch.setattr("hornbeam.cluster.polythetic.PILOT_FROM", 0)
    monkeypatch.setattr("hornbeam.cluster.polythetic._LARGE_TREE", 0 if longest == 1 else 100)
    monkeypatch.setattr("hornbeam.cluster.polythetic._SINGLES_ALLOWANCE", 2)
    found = spread_fit(hornbeam.BCTClassifier(), *rule_table(60_000, 0), capacity=10_000)
    assert (max(map(len, found.complexes)) == 1) == (longest == 1)


def test_bct_grades_a_rare_class_on_a_cluster_too():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((30_000, 2)), columns=list("ab"))
    y = rng.random(len(X)) < np.where(X.a > 0.8, 0.2, 0.01)
    found = spread_fit(hornbeam.BCTClassifier(), X, y, capacity=8000)
    assert "grades of risk" in found.notes[0]
    assert found.predict_proba(pd.DataFrame({"a": [0.9], "b": [0.5]}))[0, 1] > 0.15


@pytest.mark.parametrize("learner", ["gini", "regression"])
@pytest.mark.parametrize("capacity", [3000, 10**5])
def test_the_estimate_holds_out_the_same_rows(learner, capacity):
    X, y = rule_table(12_000, 0)
    tree = make_estimator(learner, max_depth=3)
    wanted = estimate(*tree._task(X, y * 1, None))
    found = fitting.estimate(tree._options(X, y), shards_of(tree, X, y * 1, None, capacity, [5000]))
    assert found[:4] == pytest.approx(wanted[:4])
    assert found.classes(tree.fit(X, y * 1).model_.schema) == wanted.classes(tree.model_.schema)


@pytest.mark.parametrize("learner", ["gini", "id3", "regression"])
def test_the_client_does_not_hold_every_value_when_all_cuts_tie(learner, monkeypatch):
    """In matched pairs, each value comes once with each class."""
    bound, held = narrowing.Narrowing.bound, []

    def watched(self):
        held.append(len(self.spans.owners))
        bound(self)

    monkeypatch.setattr(narrowing.Narrowing, "bound", watched)
    monkeypatch.setattr(narrowing, "_MOST_DIVIDED", 40)
    X = pd.DataFrame({"a": np.random.default_rng(0).normal(size=10_000).repeat(2)})
    y, tree = np.arange(len(X)) % 2, make_estimator(learner, max_depth=1)
    assert_same_tree(spread_fit(tree, X, y, capacity=100), tree.fit(X, y).model_)
    assert max(held) < 1000


@pytest.mark.parametrize("most", range(3, 12))
def test_rounding_does_not_choose_among_tests_that_tie_for_the_last_leaves(most):
    X, y = pd.DataFrame({"a": np.arange(24)}), np.arange(24) * 0.1 + 1 / 3
    tree = hornbeam.CARTRegressor(prune=False, max_leaf_nodes=most)
    assert_same_tree(spread_fit(tree, X, y, capacity=2), tree.fit(X, y).model_)
