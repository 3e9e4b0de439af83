"""CN2's search, against worked numbers and against trying every complex."""

import itertools

import numpy as np
import pytest
from scipy.stats import chi2, entropy

from hornbeam import CN2Classifier, HornbeamError
from hornbeam.learn.tree.impurity import critical_value

PLAIN = {"criterion": "laplace", "value_sets": False}


def test_the_first_rule_for_tennis(tennis):
    model = CN2Classifier(**PLAIN).fit(*tennis).model_
    assert model.totals[0].tolist() == [0, 4]  # Laplace's estimate is 5/6
    assert str(model).splitlines()[1] == "if outlook = overcast -> yes (4 rows, 100% right)"


@pytest.mark.parametrize(("critical", "passes"), [(3.53466, True), (3.53467, False)])
def test_the_likelihood_ratio_of_overcast_is_3_534662(tennis, critical, passes):
    rules = CN2Classifier(**PLAIN, significance=chi2.sf(critical, 1), max_selectors=1).fit(*tennis)
    assert (rules.model_.totals[0].tolist() == [0, 4]) == passes


def test_entropy_is_tested_for_significance_unless_told_not_to(tennis):
    assert CN2Classifier(criterion="entropy").fit(*tennis).model_.complexes == ()
    assert CN2Classifier(criterion="entropy", significance=1).fit(*tennis).score(*tennis) == 1


@pytest.mark.parametrize("freedom", [1, 2, 25])
@pytest.mark.parametrize("level", [0.1, 0.01, 1e-9])
def test_critical_values(level, freedom):
    assert critical_value(level, freedom) == pytest.approx(chi2.isf(level, freedom))


def merit(criterion, counts, left, n_rows):
    best, m = counts.argmax(), 20 + np.sqrt(n_rows) / 2
    share = left[best] / left.sum()
    if counts[best] <= share * counts.sum() + 1e-9:
        return -np.inf
    return {
        "entropy": -entropy(counts, base=2),
        "laplace": (counts[best] + 1) / (counts.sum() + len(counts)),
        "m-estimate": (counts[best] + m * share) / (counts.sum() + m),
    }[criterion]


def every_selector(X):
    """Column 0 is nominal, and the others are numbers with gaps."""
    for values in itertools.product([False, True], repeat=4):
        yield np.array(values)[X[:, 0].astype(int)]
    for values in X[:, 1:].T:
        for cut, gap in itertools.product(np.unique(values[~np.isnan(values)]), [False, True]):
            passed = np.where(np.isnan(values), gap, values <= cut)
            yield from (passed, ~passed)


@pytest.mark.parametrize("criterion", ["entropy", "laplace", "m-estimate"])
@pytest.mark.parametrize("seed", range(3))
def test_each_rule_is_the_best_selector_for_the_rows_left(criterion, seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, [4, 6, 30], (60, 3)).astype(float), random.integers(0, 2, 60)
    X[random.random(60) < 0.15, 1] = np.nan
    options = {"criterion": criterion, "prune": False, "max_selectors": 1, "categorical": [0]}
    rules = CN2Classifier(**options).fit(X, y)
    first = rules.apply(X)
    assert first.max() > 2
    for at, counts in enumerate(rules.model_.totals[:-2]):
        rows, labels = X[first >= at], y[first >= at]
        covers = [np.bincount(labels[passed], minlength=2) for passed in every_selector(rows)]
        left = np.bincount(labels, minlength=2)
        best = max(merit(criterion, cover, left, len(y)) for cover in covers)
        assert merit(criterion, counts, left, len(y)) == pytest.approx(best, abs=1e-5)


def test_a_wider_star_finds_what_a_narrow_one_misses():
    X = np.array(list(itertools.product([0, 1], repeat=3)) * 5 + [[0, 1, 1], [1, 0, 1]])
    y = X[:, 0] ^ X[:, 1]
    narrow, wide = (
        CN2Classifier(**PLAIN, star_size=size, max_selectors=2).fit(X, y) for size in (1, 6)
    )
    assert narrow.score(X, y) < wide.score(X, y) == 1


@pytest.mark.parametrize("criterion", ["entropy", "laplace"])
def test_a_set_covers_each_class_and_counts_all_rows(tennis, criterion):
    rules = CN2Classifier(criterion=criterion, ordered=False, prune=False).fit(*tennis)
    assert rules.score(*tennis) == 1
    assert (rules.model_.totals[:-2].sum(axis=0) >= [5, 9]).all()


def test_value_sets_can_be_turned_off():
    X, y = [[value] for value in "pqrstu" * 9], list("aaabbb" * 9)
    assert CN2Classifier(criterion="laplace").fit(X, y).model_.n_conditions == 1
    complexes = CN2Classifier(**PLAIN).fit(X, y).model_.complexes
    assert {len(selector.levels) for (selector,) in complexes} == {1}


@pytest.mark.parametrize(
    "option",
    [{"criterion": "gini"}, {"star_size": 0}, {"significance": 2}, {"max_selectors": 0}],
)
def test_a_bad_option_is_named(tennis, option):
    with pytest.raises(HornbeamError, match=next(iter(option))):
        CN2Classifier(**option).fit(*tennis)
