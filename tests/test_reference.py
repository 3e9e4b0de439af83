"""The engine against the plain grower in `reference`, on seeded random tables."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import reference
from reference import DIVIDED, Node, Row, Split

from hornbeam import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

LEARNERS = ["id3", "c45", "gini", "entropy", "regression"]
WEIGHTS = ["none", "whole", "fractional"]


@dataclass
class Problem:
    X: pd.DataFrame
    y: np.ndarray
    weights: np.ndarray | None
    n_classes: int  # 0 in regression

    @property
    def levels(self):
        return [
            list(values.cat.categories) if values.dtype == "category" else None
            for _, values in self.X.items()
        ]

    def rows(self):
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        if (weights % 1).any():
            weights = weights / weights.mean()
        cells = self.X.astype(object).where(self.X.notna(), None).to_numpy().tolist()
        return list(map(Row, cells, self.y.tolist(), weights.tolist()))


def make_column(rng, kind, n_rows):
    """The values, and what each adds to the target."""
    if kind == "smooth":
        values = rng.normal(size=n_rows).round(3)
        return pd.Series(values), np.sin(2 * values)
    n_values = {"tied": 40, "crowded": 140}.get(kind) or rng.integers(2, 6)
    codes = rng.integers(n_values, size=n_rows)
    if kind == "tied":
        return pd.Series((codes - 10) / 10), np.sin(codes / 6)
    effect = rng.normal(size=n_values)[codes]
    if kind == "few":
        return pd.Series(codes * 1.5 - 3), effect
    n_declared = 150 if kind in ("sparse", "crowded") else n_values + rng.integers(2)
    used = rng.permutation(n_declared)[:n_values]
    levels = [f"v{level}" for level in range(n_declared)]
    return pd.Series(pd.Categorical.from_codes(used[codes], levels)), effect


def make_problem(rng, n_rows, kinds, n_classes, weights="none", gaps=True):
    columns, score = {}, rng.normal(size=n_rows) * 0.7
    for at, kind in enumerate(kinds):
        values, effect = make_column(rng, kind, n_rows)
        missing = rng.random(n_rows) < gaps * rng.choice([0, 0.1, 0.3])
        columns[f"{kind}{at}"] = values.mask(missing)
        score += np.where(missing, rng.normal(), effect)
    if n_classes:
        y = rng.permutation(n_classes)[score.argsort().argsort() * n_classes // n_rows]
    else:
        y = score.round(rng.choice([0, 1]))
    drawn = {"whole": rng.integers(1, 5, n_rows), "fractional": rng.uniform(0.05, 3, n_rows)}
    return Problem(pd.DataFrame(columns), y, drawn.get(weights), n_classes)


def small_problem(rng, learner, weights):
    kinds = rng.choice(["smooth", "tied", "few", "nominal", "nominal"], rng.integers(1, 6))
    n_classes = 0 if learner == "regression" else rng.choice([2, 2, 3, 4, 5])
    n_rows, gaps = rng.integers(10, 110), rng.random() < 0.7
    return make_problem(rng, n_rows, kinds, n_classes, weights, gaps)


def draw_options(rng, problem, learner):
    options = {"min_samples_leaf": int(rng.choice([1, 1, 2, 5]))}
    if problem.n_classes and rng.random() < 0.3:
        options["class_weight"] = dict(enumerate(rng.choice([0.5, 1, 3], problem.n_classes)))
    if learner == "c45":
        options["confidence"] = [0.25, 0.25, 0.25, 0.05, 0.5, None][rng.integers(6)]
        options["subtree_raising"] = bool(rng.random() < 0.8)
        options["prune"] = bool(rng.random() < 0.8)
    return options


def make_estimator(learner, **options):
    if learner == "id3":
        return ID3Classifier(**options)
    if learner == "c45":
        return C45Classifier(**options)
    if learner == "regression":
        return CARTRegressor(**{"prune": False} | options)
    return CARTClassifier(criterion=learner, **{"prune": False} | options)


def fit(problem, learner, **options):
    return make_estimator(learner, **options).fit(problem.X, problem.y, problem.weights)


def make_target(problem, learner, class_weight=None):
    if not problem.n_classes:
        return reference.Numbers()
    class_weights = list(class_weight.values()) if class_weight else [1] * problem.n_classes
    measure = reference.gini if learner == "gini" else reference.entropy
    return reference.Classes(problem.rows(), class_weights, measure)


def grow_reference(problem, learner, options, hint):
    get, rows = options.get, problem.rows()
    least = get("min_samples_leaf", 2 if learner == "c45" else 1)
    if least == 1 and learner != "c45":  # a row is a row, however light
        least = 0
    target = make_target(problem, learner, get("class_weight"))
    shared = (problem.levels, target, least, get("max_depth", math.inf))
    if learner == "id3":
        return reference.ID3(*shared, get("min_gain", 0), get("significance")).grow(rows)
    if learner == "c45":
        prune = get("prune", True)
        confidence = get("confidence", 0.25) if prune else None
        return reference.C45(*shared, confidence, get("subtree_raising", True), prune).fit(rows)
    return reference.CART(*shared).grow(rows, hint=hint)


def read_tree(model, at=0):
    """A model's tests in the reference's terms, without rows."""
    branches = model.branches(at)
    if not branches:
        return Node([])
    column = branches[0].column
    gap = next((branch for branch, selector in enumerate(branches) if selector.gap), DIVIDED)
    if branches[0].levels is None:
        split = Split(column, gap, cut=branches[0].at_most)
    else:
        names = model.schema.columns[column].levels
        sets = tuple(frozenset(names[level] for level in branch.levels) for branch in branches)
        split = Split(column, gap, sets=sets)
    first = model.nodes["first_child"][at]
    return Node([], split, [read_tree(model, first + branch) for branch in range(len(branches))])


def assert_same_tree(model, found, expected, target, at=0):
    tally = target.tally(expected.rows)
    if not model.schema.classes:
        tally = [tally[0], tally[1] / tally[0], target.impurity(tally)]
    assert math.dist(model.totals[at], tally) < 1e-7, f"node {at}"
    ours, theirs = found.split, expected.split
    message = f"node {at} has {ours}, not {theirs}"
    assert (ours is None) == (theirs is None), message
    if ours is None:
        return
    assert (ours.column, ours.sets, ours.gap) == (theirs.column, theirs.sets, theirs.gap), message
    if ours.cut != theirs.cut:
        assert abs(ours.cut - theirs.cut) <= theirs.leeway * (1 + 1e-9), message
    children = zip(found.children, expected.children, strict=True)
    for child, pair in enumerate(children, model.nodes["first_child"][at]):
        assert_same_tree(model, *pair, target, child)


def check(problem, learner, **options):
    """Compares the tests, the totals and the predictions. Returns the number of conditions."""
    model = fit(problem, learner, **options).model_
    found, target, rows = read_tree(model), make_target(problem, learner), problem.rows()
    expected = grow_reference(problem, learner, options, found)
    assert_same_tree(model, found, expected, target)
    if learner in ("id3", "c45"):
        rates = [reference.probabilities(expected, row, target) for row in rows[:100]]
        np.testing.assert_allclose(model.predict_proba(problem.X[:100]), rates, atol=1e-9)
    else:
        reached = np.bincount(model.apply(problem.X), [r.weight for r in rows], len(model.nodes))
        np.testing.assert_allclose(reached, model.weights * (model.nodes["n_children"] == 0))
    return model.n_conditions


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("seed", range(25))
def test_small_mixed_tables(learner, weights, seed):
    rng = np.random.default_rng([seed, LEARNERS.index(learner), WEIGHTS.index(weights)])
    problem = small_problem(rng, learner, weights)
    check(problem, learner, **draw_options(rng, problem, learner))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("seed", range(8))
def test_c45_pruning_of_large_trees(weights, seed):
    rng = np.random.default_rng([seed, WEIGHTS.index(weights)])
    kinds = ["nominal", "few", "nominal", "tied", "nominal", "few"]
    problem = make_problem(rng, 300, kinds, 2 + seed % 3, weights, gaps=seed % 4 > 0)
    assert check(problem, "c45") > 3


@pytest.mark.parametrize("stop", [{"min_gain": 0.15}, {"significance": 0.05}], ids=str)
@pytest.mark.parametrize("seed", range(10))
def test_id3_stops(stop, seed):
    problem = small_problem(np.random.default_rng(seed), "id3", WEIGHTS[seed % 3])
    check(problem, "id3", **stop)


# The engine counts a column in bins if it has few values (numbers: only from 1,024 rows), and
# sorts it otherwise. "sparse" declares too many levels to count, though few of them occur.
LAYOUTS = {
    "counted": (1100, ["few", "tied", "nominal", "few"]),
    "sorted": (500, ["smooth", "sparse", "tied", "smooth"]),
    "both": (1100, ["smooth", "few", "sparse", "nominal", "tied"]),
}
TASKS = [("regression", 0)] + [(learner, n) for learner in LEARNERS[:-1] for n in (2, 4)]


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(("learner", "n_classes"), TASKS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_counted_and_sorted_columns(layout, learner, n_classes, weights):
    rng = np.random.default_rng(list(f"{layout} {learner} {n_classes} {weights}".encode()))
    problem = make_problem(rng, *LAYOUTS[layout], n_classes, weights)
    assert check(problem, learner, max_depth=4, **draw_options(rng, problem, learner)) > 0


@pytest.mark.parametrize("learner", LEARNERS[:-1])
@pytest.mark.parametrize("n_rows", [31, 32, 33, 34, 63, 64, 65, 66, 97, 400])
@pytest.mark.parametrize("class_weight", [None, {0: 1, 1: 4}], ids=["plain", "class_weight"])
def test_two_unweighted_classes_scanned_in_blocks(learner, n_rows, class_weight):
    rng = np.random.default_rng(n_rows)
    problem = make_problem(rng, n_rows, ["smooth", "tied", "smooth"], 2, gaps=n_rows % 2)
    check(problem, learner, class_weight=class_weight, min_samples_leaf=1 + n_rows % 3)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("learner", LEARNERS)
def test_many_levels_that_all_occur(learner, weights):
    rng = np.random.default_rng([LEARNERS.index(learner), WEIGHTS.index(weights)])
    n_classes = {"regression": 0, "id3": 3, "c45": 3}.get(learner, 2)
    problem = make_problem(rng, 600, ["few", "crowded", "nominal"], n_classes, weights)
    assert check(problem, learner, max_depth=3) > 2


def test_columns_that_tie_give_way_to_the_first_whether_counted_or_sorted():
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=1100)
    counted = pd.Categorical.from_codes(codes, ["a", "b"])
    ways = [counted, counted.add_categories([f"v{at}" for at in range(200)]), codes * 1.0]
    y = codes ^ (rng.random(1100) < 0.1)
    for learner in LEARNERS:
        for first in range(3):
            X = pd.DataFrame(dict(zip("pqr", ways[first:] + ways[:first], strict=True)))
            assert make_estimator(learner).fit(X, y).model_.branches(0)[0].column == 0


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("learner", ["gini", "entropy", "regression"])
@pytest.mark.parametrize("seed", range(5))
def test_weakest_link_sequence(learner, weights, seed):
    rng = np.random.default_rng([seed, WEIGHTS.index(weights)])
    n_classes = 0 if learner == "regression" else 2 + seed % 3
    problem = make_problem(rng, 80, ["smooth", "nominal", "few"], n_classes, weights)
    rows, risk = problem.rows(), make_target(problem, learner).errors
    tree = read_tree(fit(problem, learner).model_).refilled(rows)
    total = reference.weight(rows)
    expected = [
        (alpha / total, len(tree.tests()), sum(risk(leaf.rows) for leaf in tree.leaves()) / total)
        for alpha in reference.weakest_links(tree, risk)
    ]
    sizing = {"sizing": "errors"} if n_classes else {}
    path = fit(problem, learner, prune=True, **sizing).pruning_path_
    found = np.column_stack([path.alphas, path.n_conditions, path.risks])
    np.testing.assert_allclose(found, expected, atol=1e-9)


def held_out_losses(tree, rows, n_classes):
    losses = []
    for leaf, held in zip(tree.leaves(), tree.refilled(rows).leaves(), strict=True):
        seen, targets = [row.target for row in leaf.rows], np.array([r.target for r in held.rows])
        if n_classes:
            losses.extend(targets != np.bincount(seen).argmax())
        else:
            losses.extend((targets - np.mean(seen)) ** 2)
    return losses


@pytest.mark.parametrize("learner", ["gini", "regression"])
@pytest.mark.parametrize("seed", range(4))
def test_cross_validated_losses_and_the_one_standard_error_rule(learner, seed):
    n_classes = 0 if learner == "regression" else 3
    problem = make_problem(np.random.default_rng(seed), 90, ["smooth", "nominal", "few"], n_classes)
    fold = np.arange(90) % 3
    cv = [(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(3)]
    sizing = {"sizing": "errors"} if n_classes else {}
    fitted = fit(problem, learner, prune=True, cv=cv, standard_errors=1, **sizing)
    path, rows, risk = fitted.pruning_path_, problem.rows(), make_target(problem, learner).errors
    points = [*np.sqrt(path.alphas[:-1] * path.alphas[1:]), math.inf]
    losses = [[] for _ in points]
    for train, test in cv:
        model = make_estimator(learner).fit(problem.X.iloc[train], problem.y[train]).model_
        tree = read_tree(model).refilled([rows[at] for at in train])
        ladder = [
            (alpha / len(train), held_out_losses(tree, [rows[at] for at in test], n_classes))
            for alpha in reference.weakest_links(tree, risk)
        ]
        for point, each in zip(points, losses, strict=True):
            each += [held for alpha, held in ladder if alpha <= point * (1 + 1e-9)][-1]
    means, errors = np.mean(losses, axis=1), np.std(losses, axis=1) / math.sqrt(90)
    np.testing.assert_allclose(path.losses, means, atol=1e-9)
    np.testing.assert_allclose(path.standard_errors, errors, atol=1e-9)
    good_enough = means <= means.min() + errors[means.argmin()]
    assert fitted.model_.n_conditions == path.n_conditions[good_enough].min()


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("n_rows", [70, 150, 600])  # the last is binned only when repeated
def test_whole_weights_are_repeated_rows(learner, prune, n_rows):
    rng = np.random.default_rng(n_rows)
    n_classes = 0 if learner == "regression" else 2 + (n_rows == 150)
    problem = make_problem(rng, n_rows, ["smooth", "nominal", "few", "tied"], n_classes)
    problem.weights = rng.integers(5, size=n_rows)
    rows = np.arange(n_rows).repeat(problem.weights)
    repeated = Problem(problem.X.iloc[rows], problem.y[rows], None, n_classes)
    one, other = (
        fit(each, learner, prune=prune, min_samples_leaf=3).model_ for each in (problem, repeated)
    )
    assert one.n_conditions > 0
    assert read_tree(one) == read_tree(other)
    np.testing.assert_allclose(one.totals, other.totals, atol=1e-9)


@pytest.mark.parametrize(
    ("learner", "n_classes", "weights", "options"),
    [
        ("id3", 3, "none", {"min_samples_leaf": 5}),
        ("id3", 2, "whole", {"significance": 0.01}),
        ("c45", 2, "none", {}),
        ("c45", 4, "fractional", {"prune": False, "min_samples_leaf": 20}),
        ("c45", 3, "none", {"subsets": True, "min_samples_leaf": 20}),
        ("gini", 2, "none", {}),
        ("gini", 2, "none", {"max_features": 1}),
        ("gini", 3, "whole", {"max_features": "sqrt"}),
        ("gini", 2, "none", {"prune": True, "cv": 3}),
        ("entropy", 5, "fractional", {"class_weight": "balanced"}),
        ("regression", 0, "none", {}),
        ("regression", 0, "fractional", {"max_features": 0.5}),
        ("regression", 0, "none", {"prune": True, "cv": 3, "min_samples_leaf": 5}),
    ],
    ids=str,
)
@pytest.mark.parametrize("n_rows", [13_000, 60_000], ids=["subtrees", "shared_nodes"])
def test_any_number_of_threads_gives_the_same_model(n_rows, learner, n_classes, weights, options):
    """Threads start at 100,000 cells, and share the columns of nodes from 200,000."""
    wide = "nominal" if learner in ("id3", "c45") else "crowded"
    kinds = ["smooth", "few", "nominal", "tied", wide, "smooth", "nominal", "smooth"]
    problem = make_problem(np.random.default_rng(n_classes), n_rows, kinds, n_classes, weights)
    problem.X["copy"] = problem.X["smooth0"]  # ties with a column that another thread may hold
    one, two, three = (fit(problem, learner, n_jobs=n, **options).model_ for n in (1, 2, 3))
    assert one.n_conditions > 10
    assert one == two
    assert one == three
