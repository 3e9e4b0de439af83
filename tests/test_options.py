"""A shared option means the same in every learner that takes it."""

from functools import cache, partial

import numpy as np
import pytest
from sklearn.model_selection import KFold

import hornbeam
from hornbeam import CARTRegressor, CN2Classifier, ID3Classifier
from hornbeam.errors import OptionError
from hornbeam.model.conditions import n_conditions

LEARNERS = {
    "bct": hornbeam.BCTClassifier,
    "c45": hornbeam.C45Classifier,
    "cart": hornbeam.CARTClassifier,
    "regression": CARTRegressor,
    "id3": ID3Classifier,
    "cn2": CN2Classifier,
    "cn2-set": partial(CN2Classifier, ordered=False),
    "aq": hornbeam.AQClassifier,
    "find-s": hornbeam.FindS,
    "candidate-elimination": hornbeam.CandidateElimination,
}
CONCEPTS = {"find-s", "candidate-elimination"}
SIZED = set(LEARNERS) - CONCEPTS
RULES = {"cn2", "cn2-set", "aq"}
N_ROWS = 300


@cache
def table(*, noisy):
    rng = np.random.default_rng(0)
    X = {
        "x": rng.permutation(N_ROWS) / 10,
        "code": rng.integers(4, size=N_ROWS),
        "letter": rng.choice(list("abc"), N_ROWS),
        "z": rng.normal(size=N_ROWS).round(2),
    }
    y = (X["x"] > 10) & (X["code"] == 2)
    if noisy:
        y = (y | ((X["letter"] == "a") & (X["z"] > -0.3))) ^ (rng.random(N_ROWS) < 0.1)
    return X, y.astype(int)


def fit(name, **options):
    return LEARNERS[name](**options).fit(*table(noisy=name not in CONCEPTS)).model_


def answers(model):
    return model.predict(table(noisy=True)[0])


def categorical(name):
    few = {column: values[:20] for column, values in table(noisy=False)[0].items()}
    y = (few["code"] == 2).astype(int)

    def nominal(given):
        columns = LEARNERS[name](categorical=given).fit(few, y).model_.schema.columns
        return [column.name for column in columns if column.kind == "nominal"]

    assert nominal(None) == ["letter"]
    assert nominal(["code"]) == nominal("code") == nominal([1]) == ["code", "letter"]
    assert nominal("all") == ["x", "code", "letter", "z"]


def max_depth(name):
    assert [fit(name, max_depth=depth, prune=False).depth for depth in (0, 1, 3)] == [0, 1, 3]
    assert fit(name, max_depth=1).depth <= 1


def min_samples_leaf(name):
    for prune in (True, False):
        model = fit(name, min_samples_leaf=30, prune=prune)
        assert model == fit(name, min_samples_leaf=30 / N_ROWS, prune=prune)
        if name in RULES:  # the default takes whatever is left
            assert model.weights[: len(model.complexes)].min() >= 30
            continue
        for node in model.nodes[model.nodes["n_children"] > 0]:
            rows = np.sort(model.weights[node["first_child"] :][: node["n_children"]])
            # As published, C4.5 asks it of only two branches.
            assert rows[-2 if name == "c45" else 0] >= 30


def prune(name):
    # C4.5's two rows a leaf, and the imagined rows of CN2's m-estimate, would stop growth short.
    options = {"min_samples_leaf": 1} | ({"criterion": "entropy"} if "cn2" in name else {})
    full, pruned = (fit(name, prune=prune, **options) for prune in (False, True))
    if name == "id3":  # it has no pruning, and only drops tests that change no answer
        assert (answers(full) == answers(pruned)).all()
    else:
        assert full.n_conditions > pruned.n_conditions
    assert (answers(full) == table(noisy=True)[1]).all()


def cv(name):
    folds = KFold(3, shuffle=True, random_state=0)
    assert fit(name, cv=folds) == fit(name, cv=list(folds.split(range(N_ROWS))))
    assert fit(name, cv=3).n_rows == N_ROWS
    assert fit(name, cv=3, prune=False) == fit(name, prune=False)


def max_conditions(name):
    for prune in (True, False):
        sizes = [fit(name, max_conditions=most, prune=prune).n_conditions for most in (0, 4)]
        assert 0 == sizes[0] < sizes[1] <= 4


def max_selectors(name):
    for most in (1, 2):
        for prune in (True, False):
            complexes = fit(name, max_selectors=most, prune=prune).complexes
            assert max(map(n_conditions, complexes)) <= most


def leans_to_the_second_class(name, **stakes):
    small = {"min_samples_leaf": 20}
    plain, leaning = fit(name, **small), fit(name, **small, **stakes)
    assert answers(leaning).sum() > answers(plain).sum()
    assert leaning.overall.tolist() == np.bincount(table(noisy=True)[1]).tolist()


def class_weight(name):
    leans_to_the_second_class(name, class_weight={1: 20})
    weights = dict(enumerate(N_ROWS / (2 * np.bincount(table(noisy=True)[1]))))
    balanced = fit(name, class_weight="balanced")
    assert (answers(balanced) == answers(fit(name, class_weight=weights))).all()


def costs(name):
    leans_to_the_second_class(name, costs={1: {0: 20}})
    same = fit(name, class_weight={1: 3})  # with two classes
    assert (answers(fit(name, costs={1: {0: 3}})) == answers(same)).all()


def n_jobs(name):
    assert fit(name, n_jobs=1) == fit(name, n_jobs=2) == fit(name, n_jobs=-1) == fit(name)


def random_state(name):
    assert fit(name) == fit(name, random_state=0)
    for seed in (int, np.random.RandomState, np.random.default_rng):
        assert fit(name, random_state=seed(7)) == fit(name, random_state=seed(7))
    assert fit(name, random_state=None).n_rows == N_ROWS


def significance(name):
    # CN2's own pruning would hide the test.
    options = {"criterion": "laplace"} if name in RULES else {}
    strict, lax = (fit(name, significance=level, **options) for level in (1e-6, 0.5))
    assert 0 < strict.n_conditions < lax.n_conditions
    assert fit(name, significance=1e-6, prune=False) == fit(name, prune=False)


# Each option's check, the learners that take it, and values that they all refuse.
OPTIONS = {
    categorical: (set(LEARNERS), ["other", [9]]),
    max_depth: (SIZED - RULES, [-1, 1.5, True]),
    min_samples_leaf: (SIZED, [0, 1.5, None]),
    prune: (SIZED, ["yes", 2]),
    cv: ({"bct", "cart", "regression"}, [1, "3"]),
    max_conditions: (SIZED, [-1, 1.5]),
    max_selectors: ({"bct", *RULES}, [0, 1.5]),
    class_weight: (SIZED - {"regression"}, ["even", {1: -1}]),
    costs: (SIZED - {"regression"}, [{1: {5: 1}}, {1: {0: -1}}]),
    n_jobs: (SIZED, ["2", 1.5]),
    random_state: (SIZED, [-1, "seed"]),
    significance: ({"bct", "id3", "cn2", "cn2-set"}, [-0.1, 2]),
}


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("check", OPTIONS, ids=lambda check: check.__name__)
def test_an_option_means_the_same(check, name):
    option, (takers, refused) = check.__name__, OPTIONS[check]
    assert (option in LEARNERS[name]().get_params()) == (name in takers)
    if name in takers:
        check(name)
        for value in refused:
            with pytest.raises(OptionError, match=option.replace("_", ".").removesuffix("s")):
                fit(name, **{option: value})


@pytest.mark.parametrize("name", sorted(SIZED))
def test_none_is_the_default(name):
    taken = {"prune", "cv", "max_selectors"}.intersection(LEARNERS[name]().get_params())
    assert fit(name, **dict.fromkeys(taken)) == fit(name)
